package image

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/binlog/internal/wire"
	"daybook/internal/row"
)

// The fields of a table map's optional metadata that bear on values.
const (
	signednessField     = 1
	defaultCharsetField = 2
	columnCharsetField  = 3
	namesField          = 4
	setLabelsField      = 5
	enumLabelsField     = 6
	dimensionsField     = 13
)

// checkOptional compares whatever metadata the server adds. Each field lists only the columns that it applies to,
// and hidden columns come last, so they can be left unread.
func (m *TableMap) checkOptional(columns []row.Column, dialect Dialect) error {
	for in := (wire.Cursor{Rest: m.optional}); len(in.Rest) > 0; {
		which := in.Byte()
		field := wire.Cursor{Rest: in.PackedBytes()}
		var err error
		switch which {
		case signednessField:
			err = checkSigns(field.Rest, columns, true)
			if err != nil && dialect.Version[0] == 8 && dialect.Version[1] == 0 {
				err = checkSigns(field.Rest, columns, false) // early 8.0 gives YEAR no bit
			}
		case defaultCharsetField, columnCharsetField:
			err = m.checkCharsets(&field, which == defaultCharsetField, columns, dialect)
		case namesField:
			err = checkNames(&field, columns)
		case setLabelsField:
			err = checkLabels(&field, columns, row.Set)
		case enumLabelsField:
			err = checkLabels(&field, columns, row.Enum)
		case dimensionsField:
			err = checkDimensions(&field, columns)
		}
		if in.Err() != nil || field.Err() != nil {
			return fmt.Errorf("the table map's metadata: %w", wire.ErrMalformed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkSigns(bitmap []byte, columns []row.Column, withYears bool) error {
	bit := 0
	for i := range columns {
		c := &columns[i]
		kind := c.Type.Kind
		if kind == row.Int && (bit/8 >= len(bitmap) || (bitmap[bit/8]<<(bit%8)&0x80 != 0) != c.Type.Unsigned) {
			return differs(c, "whether it is unsigned")
		}
		if kind == row.Int || kind == row.Float || kind == row.Double || kind == row.Decimal || kind == row.Year && withYears {
			bit++
		}
	}
	return nil
}

// checkCharsets reads a collation for each string column, or else a default and the exceptions to it.
func (m *TableMap) checkCharsets(in *wire.Cursor, byDefault bool, columns []row.Column, dialect Dialect) error {
	var stringColumns []*row.Column
	for i := range columns {
		kind, code := columns[i].Type.Kind, m.shapes[i].code
		if kind == row.Text || kind == row.Binary && code != mysql.MYSQL_TYPE_GEOMETRY ||
			dialect.MariaDB && (kind == row.Binary || kind == row.JSON) {
			stringColumns = append(stringColumns, &columns[i])
		}
	}
	ids := make([]uint64, len(stringColumns))
	for i := range ids {
		if byDefault && i > 0 {
			ids[i] = ids[0]
		} else {
			ids[i] = in.Packed()
		}
	}
	for byDefault && len(ids) > 0 && len(in.Rest) > 0 {
		if i, id := in.Packed(), in.Packed(); i < uint64(len(ids)) {
			ids[i] = id
		}
	}
	for i, c := range stringColumns {
		want := c.Type.Charset
		if form, _ := stringShape(&c.Type); c.Type.Kind == row.Binary || form == uuidForm || form == inet4Form || form == inet6Form {
			want = "binary"
		}
		if collation, known := dialect.Collations[int(ids[i])]; known && want != "" && row.CharsetOf(collation) != want {
			return differs(c, "its character set")
		}
	}
	return nil
}

func checkNames(in *wire.Cursor, columns []row.Column) error {
	for i := range columns {
		if !strings.EqualFold(string(in.PackedBytes()), columns[i].Name) {
			return differs(&columns[i], "its name")
		}
	}
	return nil
}

func checkLabels(in *wire.Cursor, columns []row.Column, kind row.Kind) error {
	for i := range columns {
		t := &columns[i].Type
		if t.Kind != kind {
			continue
		}
		if in.Packed() != uint64(len(t.Labels)) {
			return differs(&columns[i], "the number of its labels")
		}
		for n, want := range t.Labels {
			label := in.PackedBytes()
			if row.KnownCharset(t.Charset) {
				label = row.AppendUTF8(nil, t.Charset, label)
			}
			if string(label) != want && !slices.Contains(t.UnsureLabels, n) {
				return differs(&columns[i], "its labels")
			}
		}
	}
	return nil
}

func checkDimensions(in *wire.Cursor, columns []row.Column) error {
	for i := range columns {
		if c := &columns[i]; c.Type.Name == "vector" && in.Packed() != uint64(c.Type.Length) {
			return differs(c, "its dimensions")
		}
	}
	return nil
}

package snapshot

import (
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/internal/row"
)

const binaryCollation = 63

// wireKinds gives the kind of each type that is not sent as a string of characters or bytes.
var wireKinds = map[byte]row.Kind{
	mysql.MYSQL_TYPE_TINY: row.Int, mysql.MYSQL_TYPE_SHORT: row.Int, mysql.MYSQL_TYPE_INT24: row.Int,
	mysql.MYSQL_TYPE_LONG: row.Int, mysql.MYSQL_TYPE_LONGLONG: row.Int, mysql.MYSQL_TYPE_YEAR: row.Year,
	mysql.MYSQL_TYPE_BIT: row.Bit, mysql.MYSQL_TYPE_FLOAT: row.Float, mysql.MYSQL_TYPE_DOUBLE: row.Double,
	mysql.MYSQL_TYPE_DATE: row.Date, mysql.MYSQL_TYPE_DATETIME: row.DateTime, mysql.MYSQL_TYPE_TIMESTAMP: row.Timestamp,
	mysql.MYSQL_TYPE_TIME: row.Time, mysql.MYSQL_TYPE_NEWDECIMAL: row.Decimal, mysql.MYSQL_TYPE_JSON: row.JSON,
	mysql.MYSQL_TYPE_GEOMETRY: row.Binary, mysql.MYSQL_TYPE_VECTOR: row.Binary,
}

// fixedBytes gives the size in a packet of each type that has no length before it.
var fixedBytes = map[byte]int{
	mysql.MYSQL_TYPE_TINY: 1, mysql.MYSQL_TYPE_SHORT: 2, mysql.MYSQL_TYPE_YEAR: 2, mysql.MYSQL_TYPE_INT24: 4,
	mysql.MYSQL_TYPE_LONG: 4, mysql.MYSQL_TYPE_FLOAT: 4, mysql.MYSQL_TYPE_LONGLONG: 8, mysql.MYSQL_TYPE_DOUBLE: 8,
}

func kindOf(f *mysql.Field) row.Kind {
	switch kind, known := wireKinds[f.Type]; {
	case known:
		return kind
	case f.Flag&mysql.ENUM_FLAG != 0:
		return row.Enum
	case f.Flag&mysql.SET_FLAG != 0:
		return row.Set
	case f.Charset == binaryCollation:
		return row.Binary
	}
	return row.Text
}

// match readies the decoder for a result. It refuses one whose values would not be what the columns say they are.
func (d *decoder) match(fields []mysql.Field) error {
	if len(fields) != len(d.targets) {
		return fmt.Errorf("the server sent %d columns instead of %d", len(fields), len(d.targets))
	}
	for i := range d.targets {
		target, field := &d.targets[i], &fields[i]
		if !d.agrees(&target.column.Type, field) {
			return fmt.Errorf("%w: column %s is no longer of the same type", ErrTableChanged, target.column.Name)
		}
		target.fixedBytes = fixedBytes[field.Type]
	}
	return nil
}

func (d *decoder) agrees(t *row.Type, f *mysql.Field) bool {
	if kindOf(f) != t.Kind {
		return false
	}
	unsigned := f.Flag&mysql.UNSIGNED_FLAG != 0
	switch t.Kind {
	case row.Int:
		width := fixedBytes[f.Type]
		if f.Type == mysql.MYSQL_TYPE_INT24 {
			width = 3
		}
		// The number of an ENUM or a SET comes in whatever width the server likes.
		return unsigned == t.Unsigned && (width == t.IntBytes() || len(f.OrgName) == 0)
	case row.Bit:
		return int(f.ColumnLength) == t.Length
	case row.DateTime, row.Timestamp, row.Time:
		return int(f.Decimal) == t.Scale
	case row.Decimal:
		digits := int(f.ColumnLength) - min(t.Scale, 1) // less the point
		if !unsigned {
			digits--
		}
		return int(f.Decimal) == t.Scale && digits == t.Length
	case row.Binary:
		return t.Name != "binary" || int(f.ColumnLength) == t.Length
	case row.Text, row.Enum, row.Set:
		printed := t.Name == "uuid" || t.Name == "inet4" || t.Name == "inet6"
		return printed || row.CharsetOf(d.collations[int(f.Charset)]) == t.Charset
	}
	return true
}

package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/mysql"

	"daybook/internal/row"
)

// maxVarcharBytes is the longest VARCHAR that no server silently turns into a TEXT.
const maxVarcharBytes = 65532

var (
	integerNames = map[byte]string{mysql.TypeTiny: "tinyint", mysql.TypeShort: "smallint", mysql.TypeInt24: "mediumint",
		mysql.TypeLong: "int", mysql.TypeLonglong: "bigint"}
	// The sizes of TEXT and BLOB, smallest first.
	blobCodes    = []byte{mysql.TypeTinyBlob, mysql.TypeBlob, mysql.TypeMediumBlob, mysql.TypeLongBlob}
	blobPrefixes = []string{"tiny", "", "medium", "long"}
)

func blobBytes(size int) int64 { return 1<<(8*(size+1)) - 1 }

// blobSizeFor gives the smallest size that holds this many bytes.
func blobSizeFor(bytes int64) int {
	size := 0
	for size < len(blobCodes)-1 && blobBytes(size) < bytes {
		size++
	}
	return size
}

// blobSize gives the size of a TEXT or BLOB, and -1 for any other type.
func blobSize(t *row.Type) int {
	return slices.IndexFunc(blobPrefixes, func(p string) bool { return t.Name == p+"text" || t.Name == p+"blob" })
}

func (s *session) columnType(spec *columnSpec, tableCollation string) row.Type {
	if spec.special != "" {
		return s.specialType(spec.special)
	}
	field := spec.field
	length, scale := max(field.GetFlen(), 0), max(field.GetDecimal(), 0)
	unsigned := mysql.HasUnsignedFlag(field.GetFlag())
	switch code := field.GetType(); code {
	case mysql.TypeTiny, mysql.TypeShort, mysql.TypeInt24, mysql.TypeLong, mysql.TypeLonglong:
		t := row.Type{Kind: row.Int, Name: integerNames[code], Unsigned: unsigned}
		// From 8.0.19 the catalogue shows the width of an unsigned TINYINT only with ZEROFILL.
		hidden := unsigned && !mysql.HasZerofillFlag(field.GetFlag()) && !s.dialect.MariaDB && s.version() >= 80019
		if code == mysql.TypeTiny && length == 1 && !hidden {
			t.Length = 1
		}
		return t
	case mysql.TypeNewDecimal:
		return row.Type{Kind: row.Decimal, Name: "decimal", Unsigned: unsigned, Length: cmp.Or(length, 10), Scale: scale}
	case mysql.TypeFloat:
		return row.Type{Kind: row.Float, Name: "float", Unsigned: unsigned, Length: length, Scale: scale}
	case mysql.TypeDouble:
		return row.Type{Kind: row.Double, Name: "double", Unsigned: unsigned, Length: length, Scale: scale}
	case mysql.TypeBit:
		return row.Type{Kind: row.Bit, Name: "bit", Length: max(length, 1)}
	case mysql.TypeYear:
		return row.Type{Kind: row.Year, Name: "year"}
	case mysql.TypeDate:
		return row.Type{Kind: row.Date, Name: "date"}
	case mysql.TypeDatetime:
		return row.Type{Kind: row.DateTime, Name: "datetime", Scale: scale}
	case mysql.TypeTimestamp:
		return row.Type{Kind: row.Timestamp, Name: "timestamp", Scale: scale}
	case mysql.TypeDuration:
		return row.Type{Kind: row.Time, Name: "time", Scale: scale}
	case mysql.TypeTiDBVectorFloat32:
		return row.Type{Kind: row.Binary, Name: "vector", Length: cmp.Or(length, 2048)}
	case mysql.TypeJSON:
		if s.dialect.MariaDB {
			s.require(spec.text == textChoice{})
			return row.Type{Kind: row.Text, Name: "longtext", Charset: "utf8mb4", Collation: "utf8mb4_bin"}
		}
		return row.Type{Kind: row.JSON, Name: "json"}
	}
	return s.stringType(spec, tableCollation)
}

func (s *session) specialType(name string) row.Type {
	switch name {
	case "uuid", "inet4", "inet6":
		return row.Type{Kind: row.Text, Name: name, Charset: "ascii", Collation: "ascii_general_ci"}
	case "geometrycollection", "geomcollection":
		name = "geomcollection"
		if s.dialect.MariaDB || s.version() < 80000 {
			name = "geometrycollection"
		}
	}
	return row.Type{Kind: row.Binary, Name: name}
}

func (s *session) columnCollation(spec *columnSpec, tableCollation string) string {
	code := spec.field.GetType()
	if spec.field.GetCharset() == "binary" && code != mysql.TypeEnum && code != mysql.TypeSet {
		return "binary"
	}
	s.require(spec.text.charset != "default")
	collation := s.collation(spec.text, tableCollation, "")
	if spec.binary && collation != "binary" {
		s.require(spec.text.collation == "" || strings.HasSuffix(collation, "_bin"))
		if spec.text.collation == "" {
			return row.CharsetOf(collation) + "_bin"
		}
	}
	return collation
}

func (s *session) stringType(spec *columnSpec, tableCollation string) row.Type {
	t := row.Type{Kind: row.Binary}
	names, charBytes := [3]string{"binary", "varbinary", "blob"}, 1
	if collation := s.columnCollation(spec, tableCollation); collation != "binary" {
		t = row.Type{Kind: row.Text, Charset: row.CharsetOf(collation), Collation: collation}
		names, charBytes = [3]string{"char", "varchar", "text"}, row.MaxCharBytes(t.Charset)
		s.require(row.KnownCharset(t.Charset))
	}
	switch code, length := spec.field.GetType(), spec.field.GetFlen(); code {
	case mysql.TypeString:
		t.Name, t.Length = names[0], length
		if length < 0 {
			t.Length = 1
		}
		s.require(length <= 255)
	case mysql.TypeVarchar:
		t.Name, t.Length = names[1], length
		s.require(length <= maxVarcharBytes/charBytes)
	case mysql.TypeEnum, mysql.TypeSet:
		t.Kind, t.Name = row.Enum, "enum"
		if code == mysql.TypeSet {
			t.Kind, t.Name = row.Set, "set"
		}
		s.label(&t, spec.labels)
	default:
		size := slices.Index(blobCodes, code)
		if length > 0 {
			size = blobSizeFor(int64(length) * int64(charBytes))
		}
		s.require(size >= 0 && length != 0) // servers differ on TEXT(0)
		t.Name = blobPrefixes[max(size, 0)] + names[2]
	}
	return t
}

func (s *session) label(t *row.Type, labels []literal) {
	if t.Charset == "" {
		t.Charset, t.Collation = "binary", "binary"
	}
	for _, l := range labels {
		text, ok := s.textOf(l, t.Charset)
		if t.Charset == "binary" {
			ok = ok && isASCII(text) && !strings.HasSuffix(text, " ")
		} else if ok {
			_, ok = s.encode(text, t.Charset)
		}
		s.require(ok)
		t.Labels = append(t.Labels, strings.TrimRight(text, " "))
	}
}

// converted gives a type after CONVERT TO CHARACTER SET.
func (s *session) converted(t row.Type, collation string) row.Type {
	size := blobSize(&t)
	if t.Charset == "" || t.Charset == "binary" || t.Kind == row.Text && size < 0 && !strings.HasSuffix(t.Name, "char") {
		return t
	}
	charset := row.CharsetOf(collation)
	from, to := row.MaxCharBytes(t.Charset), row.MaxCharBytes(charset)
	s.require(charset != "binary" && row.KnownCharset(charset) && t.Length*to <= maxVarcharBytes)
	if size >= 0 {
		t.Name = blobPrefixes[blobSizeFor(blobBytes(size)/int64(from)*int64(to))] + "text"
	}
	if t.Labels != nil && charset != t.Charset {
		// Some servers keep the labels' bytes, and others their characters.
		labels := strings.Join(t.Labels, "")
		before, _ := s.encode(labels, t.Charset)
		after, ok := s.encode(labels, charset)
		s.require(ok && string(before) == string(after) && t.UnsureLabels == nil)
	}
	t.Charset, t.Collation = charset, collation
	return t
}

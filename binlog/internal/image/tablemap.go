// Package image turns the row images of the log into column batches, once a table's definition has been checked
// against the table map that describes them.
package image

import (
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/binlog/internal/packed"
	"daybook/binlog/internal/wire"
	"daybook/internal/row"
)

// Column types that go-mysql does not name.
const (
	typedArray        = 20 // the hidden column of a multi-valued index
	compressedBlob    = 140
	compressedVarchar = 141
)

// maxColumns is above the servers' limit of 4,096.
const maxColumns = 1 << 13

// shape is what a table map says of a column's type.
type shape struct {
	code byte
	// length is the most bytes of a string, the bytes of a BLOB's length, of an ENUM or a SET, the bits of a BIT or
	// the digits of a DECIMAL.
	length int
	scale  int
}

// TableMap describes the rows events that follow it.
type TableMap struct {
	Name     row.TableName
	shapes   []shape
	nullable []byte
	optional []byte
	// unreadable is why the columns could not be parsed. That matters only if the table's rows are wanted.
	unreadable error
}

// ParseTableMap reads the body of a table map event, after its id and flags. The result aliases it.
func ParseTableMap(body []byte) (*TableMap, error) {
	in := wire.Cursor{Rest: body}
	m := &TableMap{}
	m.Name.Database = string(in.ShortBytes())
	in.Byte()
	m.Name.Table = string(in.ShortBytes())
	in.Byte()
	codes := in.PackedBytes()
	metadata := wire.Cursor{Rest: in.PackedBytes()}
	m.nullable = in.Bytes(bitmapBytes(len(codes)))
	m.optional = in.Rest
	if in.Err() != nil || len(codes) == 0 || len(codes) > maxColumns {
		return nil, wire.ErrMalformed
	}
	for i, code := range codes {
		s, ok := parseShape(code, &metadata)
		if !ok || metadata.Err() != nil {
			m.unreadable = fmt.Errorf("the log gives column %d a type that is not known (code %d)", i+1, code)
			break
		}
		m.shapes = append(m.shapes, s)
	}
	return m, nil
}

func bitmapBytes(bits int) int { return (bits + 7) / 8 }

func parseShape(code byte, metadata *wire.Cursor) (s shape, ok bool) {
	s.code = code
	switch code {
	case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
		metadata.Byte()
	case mysql.MYSQL_TYPE_TIME2, mysql.MYSQL_TYPE_DATETIME2, mysql.MYSQL_TYPE_TIMESTAMP2:
		s.scale = metadata.Int(1)
		return s, s.scale <= 6
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		s.length, s.scale = metadata.Int(1), metadata.Int(1)
		return s, s.length > 0 && s.scale <= s.length
	case mysql.MYSQL_TYPE_BIT:
		s.length = metadata.Int(1) + 8*metadata.Int(1)
		return s, s.length > 0 && s.length <= 64
	case mysql.MYSQL_TYPE_VARCHAR, compressedVarchar:
		s.length = metadata.Int(2)
		return s, true
	case mysql.MYSQL_TYPE_BLOB, compressedBlob, mysql.MYSQL_TYPE_GEOMETRY, mysql.MYSQL_TYPE_JSON, mysql.MYSQL_TYPE_VECTOR:
		s.length = metadata.Int(1)
		return s, s.length >= 1 && s.length <= 4
	case mysql.MYSQL_TYPE_STRING:
		// The first byte is the true type, but for two bits, which are the inverted top of the length.
		first := metadata.Byte()
		s.code, s.length = first|0x30, int(^first&0x30)<<4|metadata.Int(1)
		labelled := s.code == mysql.MYSQL_TYPE_ENUM || s.code == mysql.MYSQL_TYPE_SET
		return s, s.code == code || labelled && s.length >= 1 && s.length <= 8
	case typedArray:
		s.length = 4
		if element := metadata.Byte(); element == mysql.MYSQL_TYPE_VARCHAR {
			metadata.Bytes(3)
		} else if element != typedArray {
			parseShape(element, metadata)
		}
	}
	size, prefix := s.extent()
	return s, size+prefix > 0
}

// extent gives the size of a value, or else the size of the length that comes before it.
func (s shape) extent() (size, prefix int) {
	switch s.code {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_YEAR:
		return 1, 0
	case mysql.MYSQL_TYPE_SHORT:
		return 2, 0
	case mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_TIME:
		return 3, 0
	case mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_TIMESTAMP:
		return 4, 0
	case mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_DOUBLE, mysql.MYSQL_TYPE_DATETIME:
		return 8, 0
	case mysql.MYSQL_TYPE_TIME2:
		return 3 + packed.FractionBytes(s.scale), 0
	case mysql.MYSQL_TYPE_TIMESTAMP2:
		return 4 + packed.FractionBytes(s.scale), 0
	case mysql.MYSQL_TYPE_DATETIME2:
		return 5 + packed.FractionBytes(s.scale), 0
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return packed.DecimalBytes(s.length, s.scale), 0
	case mysql.MYSQL_TYPE_BIT:
		return bitmapBytes(s.length), 0
	case mysql.MYSQL_TYPE_ENUM, mysql.MYSQL_TYPE_SET:
		return s.length, 0
	case mysql.MYSQL_TYPE_STRING, mysql.MYSQL_TYPE_VARCHAR, compressedVarchar:
		if s.length > 255 {
			return 0, 2
		}
		return 0, 1
	case mysql.MYSQL_TYPE_BLOB, compressedBlob, mysql.MYSQL_TYPE_GEOMETRY, mysql.MYSQL_TYPE_JSON, mysql.MYSQL_TYPE_VECTOR, typedArray:
		return 0, s.length
	}
	return 0, 0
}

// Package jsonb prints MySQL's binary JSON byte for byte as SELECT does, and applies partial updates to it.
package jsonb

import "daybook/binlog/internal/wire"

const (
	smallObject = iota
	largeObject
	smallArray
	largeArray
	literal
	int16Type
	uint16Type
	int32Type
	uint32Type
	int64Type
	uint64Type
	doubleType
	stringType
	opaqueType = 15
)

// maxDepth is well above the 100 levels that the server allows.
const maxDepth = 256

// value is a stored value. Its data may run on past its end.
type value struct {
	kind byte
	data []byte
}

// root gives the value of a document. The server reads an empty one, which a lax INSERT stores, as null.
func root(document []byte) value {
	if len(document) == 0 {
		return value{literal, []byte{0}}
	}
	return value{document[0], document[1:]}
}

func (v value) isObject() bool { return v.kind == smallObject || v.kind == largeObject }
func (v value) isArray() bool  { return v.kind == smallArray || v.kind == largeArray }

// container is an object or an array: a count, a size, the keys' entries, the values' entries, then their data.
type container struct {
	data         []byte
	count        int
	width        int // of an offset
	valueEntries int
}

func (v value) open() (container, error) {
	c := container{width: 2}
	if v.kind == largeObject || v.kind == largeArray {
		c.width = 4
	}
	in := wire.Cursor{Rest: v.data}
	c.count = in.Int(c.width)
	size := in.Int(c.width)
	c.valueEntries = 2 * c.width
	if v.isObject() {
		c.valueEntries += c.count * (c.width + 2)
	}
	if size > len(v.data) || c.valueEntries+c.count*(c.width+1) > size {
		return container{}, wire.ErrMalformed
	}
	c.data = v.data[:size]
	return c, nil
}

func (c container) key(i int) ([]byte, error) {
	entry := wire.Cursor{Rest: c.data[2*c.width+i*(c.width+2):]}
	start, length := entry.Int(c.width), entry.Int(2)
	if start+length > len(c.data) {
		return nil, wire.ErrMalformed
	}
	return c.data[start : start+length], nil
}

// element gives a value without data where its offset is out of range; reading it then fails.
func (c container) element(i int) value {
	entry := c.data[c.valueEntries+i*(c.width+1):]
	kind, field := entry[0], entry[1:1+c.width]
	if kind >= literal && kind <= uint16Type || c.width == 4 && (kind == int32Type || kind == uint32Type) {
		return value{kind, field}
	}
	return value{kind, c.data[min(int(wire.Little(field)), len(c.data)):]}
}

// sized reads bytes whose length comes first, seven bits at a time.
func sized(in *wire.Cursor) []byte {
	length := 0
	for shift := 0; shift < 35; shift += 7 {
		b := in.Byte()
		if length |= int(b&0x7f) << shift; b < 0x80 {
			return in.Bytes(length)
		}
	}
	in.Fail()
	return nil
}

package envelope

import (
	"encoding/binary"
	"math"
	"strconv"

	"daybook/internal/row"
)

// MySQL stores a geometry as its SRID and then little-endian WKB, which starts with a byte order and a type.
const (
	sridBytes       = 4
	wkbHeaderBytes  = 5
	coordinateBytes = 16
)

// The types of WKB.
const (
	wkbPoint = iota + 1
	wkbLineString
	wkbPolygon
	wkbMultiPoint
	wkbMultiLineString
	wkbMultiPolygon
	wkbCollection
)

var wktNames = [...]string{wkbPoint: "POINT ", "LINESTRING ", "POLYGON ", "MULTIPOINT ", "MULTILINESTRING ",
	"MULTIPOLYGON ", "GEOMETRYCOLLECTION "}

func isGeometry(t *row.Type) bool {
	switch t.Name {
	case "geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon",
		"geometrycollection", "geomcollection":
		return true
	}
	return false
}

func doubleAt(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }

func appendWKBAndSRID(dst, stored []byte) []byte {
	start := min(len(stored), sridBytes)
	dst = append(appendBase64(append(dst, `"wkb":`...), stored[start:]), `,"srid":`...)
	if start < sridBytes || binary.LittleEndian.Uint32(stored) == 0 {
		return append(dst, "null"...)
	}
	return strconv.AppendUint(dst, uint64(binary.LittleEndian.Uint32(stored)), 10)
}

func spellGeometryStruct(dst []byte, v *row.Vector, i int) []byte {
	return append(appendWKBAndSRID(append(dst, '{'), v.Bytes(i)), `,"extensions":null}`...)
}

// spellPointStruct gives 0 for the coordinates of the empty value that a NOT NULL column can hold.
func spellPointStruct(dst []byte, v *row.Vector, i int) []byte {
	var x, y float64
	stored := v.Bytes(i)
	if at := sridBytes + wkbHeaderBytes; len(stored) >= at+coordinateBytes {
		x, y = doubleAt(stored[at:]), doubleAt(stored[at+8:])
	}
	dst = appendReal(append(appendReal(append(dst, `{"x":`...), x, 64), `,"y":`...), y, 64)
	return append(appendWKBAndSRID(append(dst, ','), stored), '}')
}

// spellWKT falls back on base64 for bytes that are no geometry.
func spellWKT(dst []byte, v *row.Vector, i int) []byte {
	stored := v.Bytes(i)
	reader := wkbReader{rest: stored}
	reader.take(sridBytes)
	text := reader.appendGeometry(append(dst, '"'), true)
	if reader.broken || len(reader.rest) > 0 {
		return appendBase64(dst, stored)
	}
	return append(text, '"')
}

type wkbReader struct {
	rest   []byte
	broken bool
}

var zeros [coordinateBytes]byte

func (r *wkbReader) take(n int) []byte {
	if len(r.rest) < n {
		r.broken = true
		return zeros[:n]
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *wkbReader) appendGeometry(dst []byte, named bool) []byte {
	header := r.take(wkbHeaderBytes)
	kind := binary.LittleEndian.Uint32(header[1:])
	if header[0] != 1 || kind < wkbPoint || kind > wkbCollection {
		r.broken = true
		return dst
	}
	if named {
		dst = append(dst, wktNames[kind]...)
	}
	if kind == wkbPoint {
		return append(r.appendCoordinate(append(dst, '(')), ')')
	}
	return r.appendParts(dst, kind)
}

func (r *wkbReader) appendParts(dst []byte, kind uint32) []byte {
	count := binary.LittleEndian.Uint32(r.take(4))
	if count == 0 {
		return append(dst, "EMPTY"...)
	}
	dst = append(dst, '(')
	for n := uint32(0); n < count && !r.broken; n++ {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		switch kind {
		case wkbLineString:
			dst = r.appendCoordinate(dst)
		case wkbPolygon:
			dst = r.appendParts(dst, wkbLineString)
		default:
			dst = r.appendGeometry(dst, kind == wkbCollection)
		}
	}
	return append(dst, ')')
}

func (r *wkbReader) appendCoordinate(dst []byte) []byte {
	pair := r.take(coordinateBytes)
	dst = append(strconv.AppendFloat(dst, doubleAt(pair), 'f', -1, 64), ' ')
	return strconv.AppendFloat(dst, doubleAt(pair[8:]), 'f', -1, 64)
}

func spellVector(dst []byte, v *row.Vector, i int) []byte {
	dst = append(dst, '[')
	for stored := v.Bytes(i); len(stored) >= 4; stored = stored[4:] {
		dst = append(appendReal(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(stored))), 32), ',')
	}
	return closeWith(dst, ']')
}

package jsonb

import (
	"bytes"
	"encoding/json"
	"strconv"

	"daybook/binlog/internal/wire"
)

// leg is one step of a path: to a member of an object, or to an element of an array.
type leg struct {
	isKey   bool
	key     []byte
	index   int
	fromEnd bool
}

// parsePath reads a path as the server logs it: without wildcards, and without spaces outside quotes.
func parsePath(path []byte) ([]leg, error) {
	rest, ok := bytes.CutPrefix(path, []byte("$"))
	var legs []leg
	for ok && len(rest) > 0 && len(legs) <= maxDepth {
		var next leg
		switch rest[0] {
		case '.':
			next, rest, ok = parseKey(rest[1:])
		case '[':
			next, rest, ok = parseIndex(rest[1:])
		default:
			ok = false
		}
		legs = append(legs, next)
	}
	if !ok || len(rest) > 0 {
		return nil, wire.ErrMalformed
	}
	return legs, nil
}

func parseKey(text []byte) (_ leg, rest []byte, ok bool) {
	if !bytes.HasPrefix(text, []byte(`"`)) {
		end := bytes.IndexAny(text, ".[")
		if end < 0 {
			end = len(text)
		}
		return leg{isKey: true, key: text[:end]}, text[end:], end > 0
	}
	var key string
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&key)
	return leg{isKey: true, key: []byte(key)}, text[decoder.InputOffset():], err == nil
}

func parseIndex(text []byte) (l leg, rest []byte, ok bool) {
	number, rest, ok := bytes.Cut(text, []byte("]"))
	if number, l.fromEnd = bytes.CutPrefix(number, []byte("last")); l.fromEnd {
		if len(number) == 0 {
			return l, rest, ok
		}
		number = bytes.TrimPrefix(number, []byte("-"))
	}
	index, err := strconv.ParseUint(string(number), 10, 32)
	l.index = int(index)
	return l, rest, ok && err == nil
}

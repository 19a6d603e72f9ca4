package text

import (
	"bytes"
	"cmp"
)

// SqoopEscaping holds Sqoop's flags of these names. An empty string is a flag that is not given.
type SqoopEscaping struct {
	// EnclosedBy encloses every field, and OptionallyEnclosedBy those that hold the delimiter or the line end.
	EnclosedBy, OptionallyEnclosedBy string
	EscapedBy                        string
	// Either of these takes \n, \r and \001 out of strings. The replacement stands in their place.
	DropHiveDelims        bool
	HiveDelimsReplacement string
}

const hiveDelimiters = "\n\r\x01"

func (s SqoopEscaping) guard(delimiter, lineEnd string) guard {
	quote := cmp.Or(s.EnclosedBy, s.OptionallyEnclosedBy)
	replaces := s.DropHiveDelims || s.HiveDelimsReplacement != ""
	// Within quotes the separators need no escape.
	escaped := []string{s.EscapedBy, delimiter, lineEnd}
	if quote != "" {
		escaped = []string{s.EscapedBy, quote}
	}

	g := guard{always: s.EnclosedBy != ""}
	if quote != "" || s.EscapedBy != "" {
		g.mark(delimiter, lineEnd, quote, s.EscapedBy)
	}
	if replaces {
		g.mark("\n", "\r", "\x01")
	}
	g.rewrite = func(dst, value []byte, isString bool) ([]byte, bool) {
		changed := replaces && isString && bytes.ContainsAny(value, hiveDelimiters)
		if changed {
			start := len(dst)
			dst = appendReplacing(dst, value, s.HiveDelimsReplacement)
			// The caller's value is a copy, so its memory can be used again.
			value, dst = append(value[:0], dst[start:]...), dst[:start]
		}
		around := s.EnclosedBy
		if around == "" && (bytes.Contains(value, []byte(delimiter)) || bytes.Contains(value, []byte(lineEnd))) {
			around = quote
		}
		return append(appendEscaping(append(dst, around...), value, s.EscapedBy, escaped), around...), changed
	}
	return g
}

func appendReplacing(dst, value []byte, replacement string) []byte {
	for at := bytes.IndexAny(value, hiveDelimiters); at >= 0; at = bytes.IndexAny(value, hiveDelimiters) {
		dst, value = append(append(dst, value[:at]...), replacement...), value[at+1:]
	}
	return append(dst, value...)
}

func appendEscaping(dst, value []byte, escape string, escaped []string) []byte {
	if escape == "" {
		return append(dst, value...)
	}
	for i, b := range value {
		// Each rule escapes what the earlier ones wrote, so a quote that is also the escape comes out four times.
		count := 0
		for _, s := range escaped {
			if b == s[0] && bytes.HasPrefix(value[i:], []byte(s)) {
				count = 2*count + 1
			}
		}
		for range count {
			dst = append(dst, escape...)
		}
		dst = append(dst, b)
	}
	return dst
}

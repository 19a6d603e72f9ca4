package row

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Widens reports whether an ALTER from one type to the other is certain to give what Convert gives, for every value
// and sql_mode. It is transitive: values may be converted straight from the first type of a chain to the last.
//
// Dates that do not exist, such as 2020-00-00, are outside the promise. Under a lax sql_mode, any ALTER that copies
// the table may turn them into the zero date, whether or not their type changes.
func Widens(from, to *Type) bool {
	if sameType(from, to) {
		return true
	}
	switch from.Kind {
	case Int, Decimal:
		return numberWidens(from, to)
	case Bit:
		return to.Kind == Bit && to.Length >= from.Length
	case Float, Double:
		return (to.Kind == from.Kind || to.Kind == Double) && to.Length == 0 && keepsSign(from, to)
	case Date:
		return to.Kind == DateTime
	case DateTime, Timestamp, Time:
		return to.Kind == from.Kind && to.Scale >= from.Scale
	case Text:
		return to.Kind == Text && textWidens(from, to)
	case Binary:
		return to.Kind == Binary && binaryWidens(from, to)
	case Enum, Set:
		return to.Kind == from.Kind && labelsWiden(from, to)
	default:
		return to.Kind == from.Kind
	}
}

func sameType(a, b *Type) bool {
	return a.Kind == b.Kind && a.Name == b.Name && a.Unsigned == b.Unsigned && a.Length == b.Length &&
		a.Scale == b.Scale && a.Charset == b.Charset && a.Collation == b.Collation && slices.Equal(a.Labels, b.Labels)
}

func keepsSign(from, to *Type) bool { return from.Unsigned || !to.Unsigned }

func numberWidens(from, to *Type) bool {
	switch {
	case !keepsSign(from, to):
		return false
	case to.Kind == Decimal:
		return to.Scale >= from.Scale && wholeDigits(to) >= wholeDigits(from)
	case to.Kind == Int && from.Kind == Int:
		return to.IntBytes() > from.IntBytes() || to.IntBytes() == from.IntBytes() && to.Unsigned == from.Unsigned
	}
	return false
}

// wholeDigits is the most digits that a number has before its point.
func wholeDigits(t *Type) int {
	switch {
	case t.Kind == Decimal:
		return t.Length - t.Scale
	case t.Unsigned:
		return [...]int{1: 3, 2: 5, 3: 8, 4: 10, 8: 20}[t.IntBytes()]
	}
	return [...]int{1: 3, 2: 5, 3: 7, 4: 10, 8: 19}[t.IntBytes()]
}

// blobBytes is the most bytes of each TEXT and BLOB type.
var blobBytes = map[string]int64{
	"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1, "longtext": 1<<32 - 1,
	"tinyblob": 1<<8 - 1, "blob": 1<<16 - 1, "mediumblob": 1<<24 - 1, "longblob": 1<<32 - 1,
}

// largestValue is the ceiling of max_allowed_packet, which bounds even a LONGTEXT.
const largestValue = 1 << 30

func textWidens(from, to *Type) bool {
	if !charsetWidens(from.Charset, to.Charset) {
		return false
	}
	// CHAR loses trailing spaces, and under PAD_CHAR_TO_FULL_LENGTH passes its padding on.
	if from.Name == "char" || to.Name == "char" {
		return from.Name == to.Name && to.Length >= from.Length
	}
	characters, size := int64(from.Length), int64(from.Length*MaxCharBytes(from.Charset))
	if from.Name != "varchar" {
		if size = min(blobBytes[from.Name], largestValue); size == 0 {
			return false
		}
		characters = size
	}
	if to.Name == "varchar" {
		return int64(to.Length) >= characters
	}
	if from.Charset != to.Charset && !IsUTF8(from.Charset) {
		size = characters * int64(max(3, MaxCharBytes(from.Charset)))
		size = min(size, 3*largestValue)
	}
	return blobBytes[to.Name] >= size
}

// charsetWidens leaves out ucs2, whose lone surrogates some servers convert and others drop.
func charsetWidens(from, to string) bool {
	return from == to || to == "utf8mb4" && KnownCharset(from) && from != "ucs2"
}

// binaryWidens leaves out a longer BINARY, whose padding a later VARBINARY would keep.
func binaryWidens(from, to *Type) bool {
	capacity := func(t *Type) int64 {
		if t.Name == "binary" || t.Name == "varbinary" {
			return int64(t.Length)
		}
		return blobBytes[t.Name]
	}
	return to.Name != "binary" && capacity(from) > 0 && capacity(to) >= capacity(from)
}

func labelsWiden(from, to *Type) bool {
	if !charsetWidens(from.Charset, to.Charset) || len(from.UnsureLabels) > 0 || !distinctLabels(from) || !distinctLabels(to) {
		return false
	}
	positions := make(map[string]int, len(to.Labels))
	for i, label := range to.Labels {
		positions[label] = i
	}
	last := -1
	for _, label := range from.Labels {
		at, kept := positions[label]
		if !kept || from.Kind == Set && (at < last || label == "") {
			return false
		}
		last = at
	}
	return true
}

// distinctLabels reports whether no two labels differ only in case or accents. A lax sql_mode allows such twins,
// and ALTER then turns the second into the first.
func distinctLabels(t *Type) bool {
	seen := make(map[string]bool, len(t.Labels))
	for _, label := range t.Labels {
		if !strings.HasSuffix(t.Collation, "_bin") {
			label = strings.Map(foldRune, norm.NFKD.String(label))
		}
		if seen[label] {
			return false
		}
		seen[label] = true
	}
	return true
}

func foldRune(r rune) rune {
	switch {
	case unicode.In(r, unicode.Mn, unicode.C):
		return -1
	case r > 0xFFFF: // the older collations give all of these one weight
		return unicode.ReplacementChar
	}
	return unicode.ToUpper(r)
}

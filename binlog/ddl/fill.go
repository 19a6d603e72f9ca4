package ddl

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"daybook/internal/row"
)

// Only spellings that need no rounding and mean the same in every sql_mode are evaluated.
var (
	plainNumber   = regexp.MustCompile(`^(-?)(\d*)(?:\.(\d*))?$`)
	printedNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})(\.\d{1,18})?$`)
	floatNumber   = regexp.MustCompile(`^-?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d+)?$`)
	plainDate     = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d?):(\d\d?)(?:\.(\d{1,6}))?)?$`)
	plainTime     = regexp.MustCompile(`^(-?)(\d{1,3}):(\d\d):(\d\d)(?:\.(\d{1,6}))?$`)
)

// fill gives what existing rows hold in a new column, where that is certain. Nil is NULL.
func (s *session) fill(spec *columnSpec, column *row.Column) (value *row.Constant, ok bool) {
	t, l := &column.Type, spec.defaultValue
	switch {
	case spec.generated, spec.autoIncrement, l.kind == computed:
		return nil, false
	case column.Nullable && (l.kind == noLiteral || l.kind == nullLiteral):
		return nil, true
	case spec.special != "", t.Kind == row.JSON, t.Name == "vector", l.kind == nullLiteral:
		return nil, false
	case l.kind == noLiteral:
		// Without explicit defaults, the first TIMESTAMP gets the current time.
		return implicitDefault(t), t.Kind != row.Timestamp || s.ExplicitDefaultsForTimestamp
	case s.dialect.MariaDB && s.mode(modeEmptyStringIsNull) && l.text == "":
		return nil, false
	case !s.dialect.MariaDB && blobSize(t) >= 0 && !l.parenthesized: // a lax server ignores this default
		return implicitDefault(t), !column.Nullable && l.text == ""
	}
	value = &row.Constant{Type: *t}
	switch t.Kind {
	case row.Text:
		value.Bytes, ok = s.textDefault(l, t)
	case row.Binary:
		value.Bytes, ok = s.binaryDefault(l, t)
	case row.Enum, row.Set:
		value.Bytes, ok = s.labelDefault(l, t)
	case row.Bit:
		value.Int, ok = bitDefault(l)
	default:
		text := l.text
		if l.kind != numberLiteral {
			if text, ok = s.textOf(l, "ascii"); !ok || l.kind == bytesLiteral {
				return nil, false
			}
		}
		ok = s.scalarDefault(value, text, l.kind == numberLiteral)
	}
	return value, ok
}

func implicitDefault(t *row.Type) *row.Constant {
	value := &row.Constant{Type: *t}
	switch {
	case t.Kind == row.Enum:
		value.Bytes = []byte(t.Labels[0])
	case t.Kind == row.Decimal:
		setDecimal(value, "0")
	case t.Name == "binary":
		value.Bytes = make([]byte, t.Length)
	}
	return value
}

func printsAsWritten(l literal) bool {
	return l.kind == numberLiteral && printedNumber.MatchString(l.text)
}

func (s *session) textDefault(l literal, t *row.Type) ([]byte, bool) {
	text, ok := s.textOf(l, t.Charset)
	if printsAsWritten(l) {
		text, ok = l.text, true
	}
	if t.Name == "char" {
		text = strings.TrimRight(text, " ")
	}
	stored, encoded := s.encode(text, t.Charset)
	if size := blobSize(t); size >= 0 {
		return stored, ok && encoded && int64(len(stored)) <= blobBytes(size)
	}
	return stored, ok && encoded && utf8.RuneCountInString(text) <= t.Length
}

func (s *session) binaryDefault(l literal, t *row.Type) ([]byte, bool) {
	ok := printsAsWritten(l) || l.kind == bytesLiteral || l.kind == stringLiteral && s.keepsLiterals(l.text)
	stored := []byte(l.text)
	if size := blobSize(t); size >= 0 {
		return stored, ok && int64(len(stored)) <= blobBytes(size)
	}
	if t.Name == "binary" && len(stored) < t.Length {
		stored = append(stored, make([]byte, t.Length-len(stored))...)
	}
	return stored, ok && len(stored) <= t.Length
}

func (s *session) labelDefault(l literal, t *row.Type) ([]byte, bool) {
	text, ok := s.textOf(l, t.Charset)
	chosen := []string{text}
	if t.Kind == row.Set {
		if text == "" {
			return nil, ok
		}
		chosen = strings.Split(text, ",")
	}
	for _, label := range chosen {
		i := slices.Index(t.Labels, label)
		// A lax server accepts labels that the collation holds equal, and picks the first.
		ok = ok && i >= 0 && (s.mode(modeStrict) || !slices.ContainsFunc(t.Labels[:i], func(earlier string) bool {
			return strings.EqualFold(earlier, label) || !isASCII(earlier+label)
		}))
	}
	var labels []string
	for _, label := range t.Labels {
		if slices.Contains(chosen, label) && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return []byte(strings.Join(labels, ",")), ok
}

func bitDefault(l literal) (int64, bool) {
	if l.kind == numberLiteral {
		n, err := strconv.ParseUint(l.text, 10, 64)
		return int64(n), err == nil
	}
	var n int64
	for _, b := range []byte(l.text) {
		n = n<<8 | int64(b)
	}
	return n, l.kind == bytesLiteral && len(l.text) <= 8
}

// scalarDefault sets a number, date or time. The server has already refused one that is out of range.
func (s *session) scalarDefault(value *row.Constant, text string, isNumber bool) (ok bool) {
	switch t := &value.Type; t.Kind {
	case row.Int, row.Year:
		sign, whole, _, exact := splitNumber(text, 0)
		n, err := strconv.ParseUint(whole, 10, 64)
		if value.Int = int64(n); sign != "" {
			value.Int = -value.Int
		}
		return exact && err == nil && (t.Kind == row.Int || n > 1900 || n == 0 && (isNumber || text == "0000"))
	case row.Decimal:
		return setDecimal(value, text)
	case row.Float, row.Double:
		return setFloat(value, text)
	case row.Time:
		m := plainTime.FindStringSubmatch(text)
		if m == nil {
			return false
		}
		micro, exact := micros(m[5], t.Scale)
		if value.Int = int64((number(m[2])*60+number(m[3]))*60+number(m[4]))*1e6 + int64(micro); m[1] != "" {
			value.Int = -value.Int
		}
		return exact
	}
	return isNumber && text == "0" || s.setDate(value, text)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func micros(fraction string, scale int) (n int, exact bool) {
	return number((fraction + "000000")[:6]), len(strings.TrimRight(fraction, "0")) <= scale
}

// splitNumber gives the parts of a number that has no more than scale digits after the point. Zero has no sign.
func splitNumber(text string, scale int) (sign, whole, fraction string, ok bool) {
	m := plainNumber.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return "", "", "", false
	}
	whole, fraction = strings.TrimLeft(m[2], "0"), strings.TrimRight(m[3], "0")
	if whole+fraction != "" {
		sign = m[1]
	}
	return sign, cmp.Or(whole, "0"), fraction, len(fraction) <= scale
}

func setDecimal(value *row.Constant, text string) bool {
	scale := value.Type.Scale
	sign, whole, fraction, ok := splitNumber(text, scale)
	if !ok || scale > 65 {
		return false
	}
	fraction += strings.Repeat("0", scale-len(fraction))
	if !value.Type.HeldAsInt() {
		value.Bytes = []byte(strings.TrimSuffix(sign+whole+"."+fraction, "."))
		return true
	}
	n, err := strconv.ParseInt(sign+whole+fraction, 10, 64)
	value.Int = n
	return err == nil
}

func setFloat(value *row.Constant, text string) bool {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !floatNumber.MatchString(text) || f == 0 && math.Signbit(f) {
		return false
	}
	if t := &value.Type; t.Length > 0 { // the server rounds the fraction in binary; exact only where that changes nothing
		unit, whole := math.Pow10(t.Scale), math.Floor(f)
		rounded := whole + math.RoundToEven((f-whole)*unit)/unit
		if rounded != f && (t.Kind == row.Double || float32(rounded) != float32(f)) {
			return false
		}
	}
	if value.Int = int64(math.Float64bits(f)); value.Type.Kind == row.Float {
		value.Int = int64(math.Float32bits(float32(f)))
	}
	return true
}

func (s *session) setDate(value *row.Constant, text string) bool {
	m := plainDate.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	micro, exact := micros(m[7], value.Type.Scale)
	civil := row.Civil{Year: number(m[1]), Month: number(m[2]), Day: number(m[3]),
		Hour: number(m[4]), Minute: number(m[5]), Second: number(m[6]), Micro: micro}
	switch {
	case !exact, value.Type.Kind == row.Date && civil.Hour+civil.Minute+civil.Second > 0:
		return false
	case value.Type.Kind != row.Timestamp, civil == row.Civil{}:
		value.Int = civil.Pack()
		return true
	}
	// A named zone's rules are the server's own, so only a fixed offset is certain.
	offset, err := time.Parse("-07:00", strings.Replace(s.TimeZone, "UTC", "+00:00", 1))
	_, seconds := offset.Zone()
	value.Int = civil.In(time.FixedZone("", seconds)).UnixMicro()
	return err == nil && civil.Valid()
}

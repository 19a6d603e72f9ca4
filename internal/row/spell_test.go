package row

import (
	"math"
	"testing"
)

func (s *session) testSpelling(t *testing.T) {
	for _, typ := range sampleTypes() {
		s.fill(t, typ, sampleValues(typ, 2000))
		v, printed := s.read(t, typ)
		wrong := 0
		for i, want := range printed {
			if got := string(AppendText(nil, typ, v, i)); got != want && wrong < 5 {
				wrong++
				t.Errorf("%s: got %q, want %q", definition(typ), got, want)
			}
		}
	}
}

func parsed(t testing.TB, typ *Type, texts ...string) *Vector {
	t.Helper()
	v := new(Vector)
	v.Reset(typ)
	for _, text := range texts {
		if err := v.AppendParsed(typ, []byte(text)); err != nil {
			t.Fatalf("%s %q: %v", typ.Name, text, err)
		}
	}
	return v
}

var (
	unsignedBigInt = &Type{Kind: Int, Name: "bigint", Unsigned: true}
	heldValues     = []struct {
		typ  *Type
		text string
		held int64
	}{
		{&BigIntType, "-9223372036854775808", math.MinInt64},
		{unsignedBigInt, "18446744073709551615", -1},
		{unsignedBigInt, "0000000000000000000000042", 42},
		{scaled(Decimal, 10, 2), "00000012.30", 1230},
		{scaled(Decimal, 10, 2), "-0.05", -5},
		{scaled(Bit, 9, 0), "\x01\x02", 258},
		{scaled(Float, 0, 0), "0.10000000149011612", 0x3DCCCCCD},
		{scaled(Double, 0, 0), "1e-7", int64(math.Float64bits(1e-7))},
		{scaled(Time, 0, 1), "-100:00:00.5", -360000_500000},
		{scaled(Timestamp, 0, 3), "2001-09-09 01:46:40.250", 1e15 + 250000},
		{scaled(Timestamp, 0, 0), "0000-00-00 00:00:00", 0},
		{scaled(DateTime, 0, 0), "2021-02-31 23:59:58", Civil{2021, 2, 31, 23, 59, 58, 0}.Pack()},
	}
)

func TestParsedValuesAreHeldAsDocumented(t *testing.T) {
	for _, c := range heldValues {
		if got := parsed(t, c.typ, c.text).Ints[0]; got != c.held {
			t.Errorf("%s %q is held as %d, want %d", c.typ.Name, c.text, got, c.held)
		}
	}
	if got := string(parsed(t, scaled(Decimal, 22, 4), "000000000000000012.5000").Bytes(0)); got != "12.5000" {
		t.Errorf("a wide ZEROFILL decimal is held as %s", got)
	}
}

func TestParseRefusesWhatTheTypeCannotHold(t *testing.T) {
	for typ, texts := range map[*Type][]string{
		&BigIntType:             {"", "-", "9223372036854775808", "1.0", "1 "},
		unsignedBigInt:          {"-1", "18446744073709551616"},
		scaled(Decimal, 4, 2):   {"100.00", "1.001", ".", "1.2.3", "1e2"},
		scaled(Decimal, 20, 0):  {"0.5", "x"},
		scaled(Float, 0, 0):     {"1e39", "NaN"},
		scaled(Year, 0, 0):      {"1900"},
		scaled(DateTime, 0, 0):  {"2020-13-01", "2020-01-01 24:00:00", "2020-01-01 00:00", "20x0-01-01"},
		scaled(Timestamp, 0, 0): {"2021-02-31 00:00:00"},
		scaled(Time, 0, 0):      {"839:00:00", "1:60:00", "12", "1:00:00.1234567"},
	} {
		for _, text := range texts {
			if v := parsed(t, typ); v.AppendParsed(typ, []byte(text)) == nil || v.Len() > 0 || len(v.Data) > 0 {
				t.Errorf("%s took %q", definition(typ), text)
			}
		}
	}
}

func TestParsingAndSpellingDoNotAllocate(t *testing.T) {
	buffer := make([]byte, 0, 64)
	for _, c := range heldValues {
		v, text := parsed(t, c.typ, c.text), []byte(c.text)
		if n := testing.AllocsPerRun(10, func() {
			v.Truncate(0)
			_ = v.AppendParsed(c.typ, text)
			buffer = AppendText(buffer[:0], c.typ, v, 0)
		}); n > 0 {
			t.Errorf("%s allocates %v times", c.typ.Name, n)
		}
	}
}

// FuzzAppendParsed checks that whatever is accepted can be spelled, and that the spelling is stable.
func FuzzAppendParsed(f *testing.F) {
	for _, c := range heldValues {
		f.Add([]byte(c.text))
	}
	types := sampleTypes()
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, typ := range types {
			v := parsed(t, typ)
			if v.AppendParsed(typ, text) != nil {
				continue
			}
			first := string(AppendText(nil, typ, v, 0))
			if typ.Kind == Bit || typ.Kind == Text || typ.Kind == Float || typ.Kind == Time && typ.Scale < 6 {
				continue // these are not spelled as they are given
			}
			if second := string(AppendText(nil, typ, parsed(t, typ, first), 0)); second != first {
				t.Errorf("%s %q is spelled %q, then %q", definition(typ), text, first, second)
			}
		}
	})
}

func BenchmarkAppendParsed(b *testing.B) {
	for _, c := range heldValues {
		b.Run(c.typ.Name, func(b *testing.B) {
			v, text := parsed(b, c.typ), []byte(c.text)
			for b.Loop() {
				v.Truncate(0)
				_ = v.AppendParsed(c.typ, text)
			}
		})
	}
}

package row

import (
	"bytes"
	"slices"
	"testing"
)

func sameValue(a, b *Vector, i int) bool {
	if a.IsInt != b.IsInt || a.Nulls[i] != b.Nulls[i] {
		return false
	}
	if a.IsInt {
		return a.Ints[i] == b.Ints[i]
	}
	return bytes.Equal(a.Bytes(i), b.Bytes(i))
}

func zeroedImpossibleDate(t *Type, got, want *Vector, i int) bool {
	return (t.Kind == Date || t.Kind == DateTime) && !Unpack(got.Ints[i]).Valid() && want.Ints[i] == 0
}

// testWidening runs each ALTER that Widens vouches for. A strict mode may refuse one, but none may differ.
func (s *session) testWidening(t *testing.T) {
	modes := []string{"", "TRADITIONAL", "NO_ZERO_DATE,NO_ZERO_IN_DATE,PAD_CHAR_TO_FULL_LENGTH"}
	for _, from := range sampleTypes() {
		values := sampleValues(from, 20)
		for _, to := range sampleTypes() {
			if !Widens(from, to) {
				continue
			}
			for _, mode := range modes {
				s.fill(t, from, values)
				before, old := s.read(t, from)
				err := s.try("SET sql_mode = '" + mode + "'; ALTER TABLE t MODIFY c " + definition(to))
				if err != nil && mode == "TRADITIONAL" {
					continue
				} else if err != nil {
					t.Fatal(err)
				}
				s.exec(t, "SET sql_mode = '"+laxMode+"'")
				want, printed := s.read(t, to)
				got := Convert(from, to, before, new(Vector))
				for i := range printed {
					if !sameValue(got, want, i) && !zeroedImpossibleDate(to, got, want, i) {
						t.Errorf("%s to %s under %q: %q became %q, not %q", definition(from), definition(to), mode,
							old[i], printed[i], AppendText(nil, to, got, i))
						break
					}
				}
			}
		}
	}
}

func TestWideningIsTransitive(t *testing.T) {
	types := sampleTypes()
	for _, a := range types {
		for _, b := range types {
			if !Widens(a, b) {
				continue
			}
			for _, c := range types {
				if Widens(b, c) && !Widens(a, c) {
					t.Errorf("%s widens to %s and on to %s, but not at once", definition(a), definition(b), definition(c))
				}
			}
		}
	}
}

func TestUsualAltersWiden(t *testing.T) {
	const mb4 = "utf8mb4_general_ci"
	for _, pair := range [][2]*Type{
		{{Kind: Int, Name: "int", Unsigned: true}, &BigIntType},
		{&BigIntType, scaled(Decimal, 21, 2)},
		{scaled(Decimal, 10, 2), scaled(Decimal, 30, 4)},
		{scaled(Float, 0, 0), scaled(Double, 0, 0)},
		{scaled(Date, 0, 0), scaled(DateTime, 0, 0)},
		{scaled(DateTime, 0, 0), scaled(DateTime, 0, 3)},
		{scaled(Bit, 1, 0), scaled(Bit, 8, 0)},
		{textType("varchar", 20, "latin1_bin"), textType("varchar", 20, mb4)},
		{textType("varchar", 500, mb4), textType("text", 0, mb4)},
		{textType("text", 0, "utf8_bin"), textType("text", 0, mb4)},
		{textType("longtext", 0, "latin1_bin"), textType("longtext", 0, mb4)},
		{{Kind: Binary, Name: "varbinary", Length: 16}, &BytesType},
		{labelType(Enum, mb4, "新", "旧"), labelType(Enum, mb4, "旧", "paid", "新")},
		{labelType(Set, mb4, "a", "c"), labelType(Set, mb4, "a", "b", "c")},
	} {
		if !Widens(pair[0], pair[1]) || Widens(pair[1], pair[0]) {
			t.Errorf("%s must widen to %s, and not back", definition(pair[0]), definition(pair[1]))
		}
	}
}

func TestConvertGivesNullWhereAValueDoesNotFit(t *testing.T) {
	for _, c := range []struct {
		from, to   *Type
		fits, over string
	}{
		{&BigIntType, &Type{Kind: Int, Name: "tinyint"}, "-128", "128"},
		{&BigIntType, unsignedBigInt, "7", "-1"},
		{&StringType, scaled(Date, 0, 0), "2020-06-14", "soon"},
		{&StringType, textType("text", 0, "latin1_bin"), "plain", "中"},
		{&BytesType, &StringType, "é", "\xff"},
		{scaled(Decimal, 30, 2), scaled(Decimal, 4, 2), "-99.99", "100.00"},
	} {
		got := Convert(c.from, c.to, parsed(t, c.from, c.fits, c.over), new(Vector))
		if text := string(AppendText(nil, c.to, got, 0)); text != c.fits || !slices.Equal(got.Nulls, []bool{false, true}) {
			t.Errorf("%s to %s gave %q and nulls %v", c.from.Name, c.to.Name, text, got.Nulls)
		}
	}
}

func TestAppendConstant(t *testing.T) {
	to := scaled(Decimal, 30, 2)
	v := parsed(t, to)
	v.AppendConstant(to, &Constant{Type: BigIntType, Int: -7}, 2)
	v.AppendConstant(to, nil, 1)
	if string(v.Data) != "-7.00-7.00" || !slices.Equal(v.Nulls, []bool{false, false, true}) {
		t.Errorf("got %q with nulls %v", v.Data, v.Nulls)
	}
}

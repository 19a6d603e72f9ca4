package pqfile

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"daybook/internal/row"
	"daybook/test/helpers/pqtest"
	"daybook/test/helpers/seed"
)

func TestOtherReadersReadTheState(t *testing.T) {
	random := seed.Rand(t)
	b := randomBatch(random, 20_000)
	for range 8 {
		b.AppendRange(randomBatch(random, 4001), 0, 4001)
	}
	file, _ := writeState(t, testColumns, b)
	types := []string{"INT64", "BYTE_ARRAY String", "INT64 Int(bitWidth=64, isSigned=false)", "BYTE_ARRAY", "INT64 Decimal(precision=18, scale=2)"}
	for c, got := range pqtest.Read(t, file) {
		v, want := &b.Columns[c], make([]string, b.Len())
		for i := range want {
			switch {
			case v.Nulls[i]:
				want[i] = pqtest.Null
			case v.IsInt:
				want[i] = fmt.Sprint(v.Ints[i])
			default:
				want[i] = string(v.Bytes(i))
			}
		}
		if got.Name != testColumns[c].Name || got.Type != types[c] || !slices.Equal(got.Values, want) {
			t.Errorf("column %d, %s %s, is not what was written", c, got.Name, got.Type)
		}
	}
}

func TestStateCallsOnlyValidTextAString(t *testing.T) {
	for _, values := range [][]string{{"ok", "\xed\xa0\x80"}, {"\xc3", "\xa9"}} {
		b := row.NewBatch(testColumns[1:2])
		for _, value := range values {
			b.Columns[0].AppendBytes([]byte(value))
		}
		file, _ := writeState(t, testColumns[1:2], b)
		if got := pqtest.Read(t, file)[0]; got.Type != "BYTE_ARRAY" || !slices.Equal(got.Values, values) {
			t.Errorf("%q came back as %s %q", values, got.Type, got.Values)
		}
	}
}

func TestDecimalBytes(t *testing.T) {
	for digits := 1; digits <= 38; digits++ {
		limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
		if want := limit.BitLen()/8 + 1; DecimalBytes(digits) != want {
			t.Errorf("%d digits take %d bytes, not %d", digits, want, DecimalBytes(digits))
		}
	}
}

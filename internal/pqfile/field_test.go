package pqfile

import (
	"testing"
	"unicode/utf8"

	"daybook/internal/row"
	"daybook/test/helpers/seed"
)

func TestValidUTF8AgreesWithTheStandardLibrary(t *testing.T) {
	whole := []string{"a", "é", "王", "😀", "\uFFFD", "0123456789abcdef0123456789abcdef"}
	broken := []string{"\x80", "\xe7\x8e", "\x8b", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"}
	random := seed.Rand(t)
	verdicts := map[bool]int{}
	for range 20000 {
		var v row.Vector
		rows := 1 + random.IntN(6)
		first := random.IntN(rows)
		end, want := first+random.IntN(rows-first+1), true
		for i := range rows {
			for range random.IntN(8) {
				pieces := whole
				if random.IntN(10) == 0 {
					pieces = broken
				}
				v.Data = append(v.Data, pieces[random.IntN(len(pieces))]...)
			}
			v.EndBytes()
			want = want && (i < first || i >= end || utf8.Valid(v.Bytes(i)))
		}
		if got := ValidUTF8(&v, first, end); got != want {
			t.Fatalf("rows %d to %d of %q, which end at %v: got %t", first, end, v.Data, v.Ends, got)
		}
		verdicts[want]++
	}
	if verdicts[true] < 1000 || verdicts[false] < 1000 {
		t.Errorf("the cases are one-sided: %v", verdicts)
	}
}

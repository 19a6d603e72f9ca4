package expr

import (
	"bytes"
	"math/big"
	"strconv"
)

// MySQL's limits. It computes in words of nine digits, and has nine words for both sides of the point together.
const (
	maxDigits     = 65
	maxScale      = 30
	wordDigits    = 9
	maxWords      = 9
	longestScale  = 4 * wordDigits // the whole words that hold maxScale
	quotientScale = 4              // div_precision_increment
)

var powersOfTen = func() (powers [4 * maxWords * wordDigits]big.Int) {
	powers[0].SetInt64(1)
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], big.NewInt(10))
	}
	return powers
}()

// decimal is digits / 10^scale. Its operations reuse the receiver's memory, which must not be an operand.
type decimal struct {
	digits big.Int
	scale  int

	left, right, rest big.Int
}

type rounding uint8

const (
	halfAway rounding = iota
	towardZero
	down
	up
)

func words(digits int) int { return (digits + wordDigits - 1) / wordDigits }

func (d *decimal) setInt(n int64, unsigned bool) {
	if d.scale = 0; unsigned {
		d.digits.SetUint64(uint64(n))
	} else {
		d.digits.SetInt64(n)
	}
}

// setText reads digits with an optional minus and point.
func (d *decimal) setText(text []byte) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	d.digits.SetInt64(0)
	d.scale = len(fraction)
	for _, part := range [...][]byte{whole, fraction} {
		for len(part) > 0 {
			count, chunk := min(len(part), 18), int64(0)
			for _, digit := range part[:count] {
				chunk = chunk*10 + int64(digit-'0')
			}
			d.digits.Add(d.left.Mul(&d.digits, &powersOfTen[count]), d.right.SetInt64(chunk))
			part = part[count:]
		}
	}
	if negative {
		d.digits.Neg(&d.digits)
	}
}

func (d *decimal) append(dst []byte) []byte {
	if d.digits.Sign() < 0 {
		dst = append(dst, '-')
	}
	var buffer [maxWords * wordDigits]byte
	digits := buffer[:0]
	d.left.Abs(&d.digits)
	var chunks [2 * maxWords]uint64
	count := 0
	for ; !d.left.IsUint64(); count++ {
		d.left.QuoRem(&d.left, &powersOfTen[18], &d.rest)
		chunks[count] = d.rest.Uint64()
	}
	digits = strconv.AppendUint(digits, d.left.Uint64(), 10)
	for count--; count >= 0; count-- {
		// Adding 10^18 keeps the chunk's leading zeros, behind a 1 that is then dropped.
		end := len(digits)
		digits = strconv.AppendUint(digits, chunks[count]+1e18, 10)
		digits = append(digits[:end], digits[end+1:]...)
	}
	whole := max(len(digits)-d.scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if d.scale > 0 {
		dst = append(dst, '.')
	}
	for range d.scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// fits reports whether it has at most so many digits in all.
func (d *decimal) fits(digits int) bool { return d.digits.CmpAbs(&powersOfTen[digits]) < 0 }

// fitsWords reports whether MySQL can hold it without dropping digits.
func (d *decimal) fitsWords() bool {
	return words(d.scale) <= maxWords && d.fits((maxWords-words(d.scale))*wordDigits+d.scale)
}

// align gives the digits of x and y at the larger of their scales, which d takes.
func (d *decimal) align(x, y *decimal) (left, right *big.Int) {
	switch d.scale = max(x.scale, y.scale); {
	case x.scale < y.scale:
		return d.left.Mul(&x.digits, &powersOfTen[y.scale-x.scale]), &y.digits
	case x.scale > y.scale:
		return &x.digits, d.right.Mul(&y.digits, &powersOfTen[x.scale-y.scale])
	}
	return &x.digits, &y.digits
}

// round sets d to x with so many digits after the point. Fewer than none rounds to tens, hundreds and so on.
func (d *decimal) round(x *decimal, scale int, mode rounding) {
	d.scale = max(scale, 0)
	if scale >= x.scale {
		d.digits.Mul(&x.digits, &powersOfTen[scale-x.scale])
		return
	}
	unit := &powersOfTen[x.scale-scale]
	d.left.QuoRem(&x.digits, unit, &d.rest)
	sign := d.rest.Sign()
	if mode == halfAway && d.rest.Lsh(&d.rest, 1).CmpAbs(unit) >= 0 || mode == down && sign < 0 || mode == up && sign > 0 {
		d.left.Add(&d.left, d.right.SetInt64(int64(sign)))
	}
	d.digits.Mul(&d.left, &powersOfTen[d.scale-scale])
}

// divide cuts the quotient off after a whole number of words, as MySQL does. That is why 1/3*3 shows as 1.0000.
func (d *decimal) divide(x, y *decimal) {
	if x.digits.Sign() == 0 {
		d.setInt(0, false)
		return
	}
	scale := max(words(x.scale)+words(y.scale), words(x.scale+y.scale+quotientScale)) * wordDigits
	d.left.Mul(&x.digits, &powersOfTen[scale+y.scale-x.scale])
	d.digits.QuoRem(&d.left, &y.digits, &d.rest)
	for d.scale = scale; d.scale > longestScale && !d.fitsWords(); d.scale -= wordDigits {
		d.digits.QuoRem(&d.digits, &powersOfTen[wordDigits], &d.rest)
	}
}

// multiply cuts off what is beyond four words after the point, which only the hidden digits of quotients reach.
func (d *decimal) multiply(x, y *decimal) {
	d.digits.Mul(&x.digits, &y.digits)
	if d.scale = x.scale + y.scale; d.scale > longestScale {
		d.digits.QuoRem(&d.digits, &powersOfTen[d.scale-longestScale], &d.rest)
		d.scale = longestScale
	}
}

package types

import (
	"cmp"
	"math/bits"

	"github.com/holiman/uint256"
)

// Int128 is a signed integer in two's complement, laid out as Arrow's Decimal128 is.
type Int128 struct {
	Low  uint64
	High int64
}

// Int128Of widens an integer.
func Int128Of(n int64) Int128 { return Int128{Low: uint64(n), High: n >> 63} }

// Int64 returns the integer, if it fits.
func (n Int128) Int64() (small int64, fits bool) { return int64(n.Low), n.High == int64(n.Low)>>63 }

// Cmp orders two integers.
func (n Int128) Cmp(m Int128) int {
	if n.High != m.High {
		return cmp.Compare(n.High, m.High)
	}
	return cmp.Compare(n.Low, m.Low)
}

func (n Int128) negated() Int128 {
	low, borrow := bits.Sub64(0, n.Low, 0)
	return Int128{Low: low, High: -n.High - int64(borrow)}
}

func (n Int128) abs() Int128 {
	if n.High < 0 {
		return n.negated()
	}
	return n
}

// Decimal returns n × 10^-scale.
func (n Int128) Decimal(scale int) Decimal {
	size := n.abs()
	if small, fits := n.Int64(); fits {
		return NewDecimal(small, scale)
	}
	return new(twoWords).set(uint64(size.High), size.Low, n.High < 0, scale)
}

// Trim drops the zeros at the end of the fraction of n × 10^-scale.
func (n Int128) Trim(scale int) (digits Int128, newScale int) {
	size := n.abs()
	for zeros := 16; zeros > 0; zeros /= 2 {
		divisor := uint64(Pow10[zeros])
		// A multiple of 10^zeros is one of 2^zeros, which is quicker to rule out.
		for zeros <= scale && bits.TrailingZeros64(size.Low) >= zeros {
			low, rest := bits.Div64(uint64(size.High)%divisor, size.Low, divisor)
			if rest != 0 {
				break
			}
			size = Int128{Low: low, High: int64(uint64(size.High) / divisor)}
			scale = scale - zeros
		}
	}
	if n.High < 0 {
		return size.negated(), scale
	}
	return size, scale
}

// MaxInt128Digits is the most digits that Arrow's Decimal128 and Iceberg's decimal may have.
const MaxInt128Digits = 38

// Int128 returns the digits as an integer; ok is false unless the value is finite and has at most MaxInt128Digits.
func (d Decimal) Int128() (n Int128, ok bool) {
	if d.large == nil {
		return Int128Of(d.small), d.class == finite
	}
	if d.large.CmpAbs(bigPowers[MaxInt128Digits]) >= 0 {
		return n, false
	}
	var words [2]uint64
	for i, word := range d.large.Bits() {
		words[i*bits.UintSize/64] |= uint64(word) << (i * bits.UintSize % 64)
	}
	n = Int128{Low: words[0], High: int64(words[1])}
	if d.large.Sign() < 0 {
		return n.negated(), true
	}
	return n, true
}

// CompareScaled orders a × 10^-scaleA and b × 10^-scaleB. It does not allocate unless the scales are far apart.
func CompareScaled(a Int128, scaleA int, b Int128, scaleB int) int {
	shift := scaleB - scaleA
	switch {
	case shift == 0 || a.High < 0 != (b.High < 0):
		return a.Cmp(b)
	case shift < 0:
		return -CompareScaled(b, scaleB, a, scaleA)
	case shift > MaxInt128Digits:
		return a.Decimal(scaleA).Cmp(b.Decimal(scaleB))
	}
	sizeA, sizeB := a.abs(), b.abs()
	x := uint256.Int{sizeA.Low, uint64(sizeA.High)}
	y := uint256.Int{sizeB.Low, uint64(sizeB.High)}
	order := x.Mul(&x, &mediumPowers[shift]).Cmp(&y)
	if a.High < 0 {
		return -order
	}
	return order
}

// DecimalArena makes many long Decimals with few allocations. The zero value is ready.
type DecimalArena struct{ free []twoWords }

// Decimal is n.Decimal.
func (a *DecimalArena) Decimal(n Int128, scale int) Decimal {
	const perAllocation = 64
	if small, fits := n.Int64(); fits {
		return NewDecimal(small, scale)
	}
	if len(a.free) == 0 {
		a.free = make([]twoWords, perAllocation)
	}
	room := &a.free[0]
	a.free = a.free[1:]
	size := n.abs()
	return room.set(uint64(size.High), size.Low, n.High < 0, scale)
}

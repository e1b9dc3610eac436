package types

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/holiman/uint256"
)

// An average or a quotient has 16 digits after the point, and so seldom fits an int64. Arithmetic on
// such medium numbers is done in 256 bits, where math/big would allocate for each step.

// mediumBits leaves room for a sum, and for doubling a remainder.
const mediumBits = 254

var mediumPowers = func() (powers [77]uint256.Int) {
	for i := range powers {
		powers[i].SetFromBig(bigPowers[i])
	}
	return powers
}()

// medium returns the magnitude of d's digits times 10^shift, if d is finite and that fits.
func (d Decimal) medium(shift int) (n uint256.Int, ok bool) {
	switch {
	case d.class != finite || shift >= len(mediumPowers):
		return n, false
	case d.large == nil:
		n.SetUint64(magnitude(d.small))
	case n.SetFromBig(d.large):
		return n, false
	case d.large.Sign() < 0:
		n.Neg(&n)
	}
	if n.BitLen()+mediumPowers[shift].BitLen() > mediumBits {
		return n, false
	}
	if shift > 0 {
		n.Mul(&n, &mediumPowers[shift])
	}
	return n, true
}

func alignedMedium(d, e Decimal, scale int32) (a, b uint256.Int, ok bool) {
	a, ok = d.medium(int(scale - d.scale))
	if ok {
		b, ok = e.medium(int(scale - e.scale))
	}
	return a, b, ok
}

func mediumSum(a uint256.Int, aNegative bool, b uint256.Int, bNegative bool, scale int) Decimal {
	switch {
	case aNegative == bNegative:
		return fromMedium(*a.Add(&a, &b), aNegative, scale)
	case a.Lt(&b):
		return fromMedium(*b.Sub(&b, &a), bNegative, scale)
	}
	return fromMedium(*a.Sub(&a, &b), aNegative, scale)
}

// mediumQuotient rounds halves up.
func mediumQuotient(dividend, divisor *uint256.Int) (quotient uint256.Int) {
	var rest uint256.Int
	quotient.DivMod(dividend, divisor, &rest)
	if !rest.Add(&rest, &rest).Lt(divisor) {
		quotient.AddUint64(&quotient, 1)
	}
	return quotient
}

// mediumRoot rounds down. Newton's steps descend from a float's root, which leaves only two or three.
func mediumRoot(n *uint256.Int) (root uint256.Int) {
	const mantissaBits = 53
	if n.IsZero() {
		return root
	}
	if n.BitLen() <= shortRootBits {
		return *root.SetUint64(shortRoot(n[1], n[0]))
	}
	fraction, exponent := math.Frexp(math.Sqrt(n.Float64())*(1+1e-14) + 1)
	root.SetUint64(uint64(math.Ldexp(fraction, min(exponent, mantissaBits)))).Lsh(&root, uint(max(exponent-mantissaBits, 0)))
	for next := root; ; root = next {
		if !next.Div(n, &root).Add(&next, &root).Rsh(&next, 1).Lt(&root) {
			return root
		}
	}
}

// shortRootBits leaves shortRoot room for a sum of two roots.
const shortRootBits = 124

// shortRoot is mediumRoot for a number of two words. One step from a float's root gives the answer or one more.
func shortRoot(high, low uint64) uint64 {
	root := uint64(math.Sqrt(float64(high)*0x1p64 + float64(low)))
	quotient, _ := bits.Div64(high, low, root)
	root = (root + quotient) / 2
	if upper, lower := bits.Mul64(root, root); upper > high || upper == high && lower > low {
		root--
	}
	return root
}

func fromMedium(n uint256.Int, negative bool, scale int) Decimal {
	if n[2]|n[3] == 0 {
		return fromWords(n[1], n[0], negative, scale)
	}
	large := n.ToBig()
	if negative {
		large.Neg(large)
	}
	return NewBigDecimal(large, scale)
}

// fromWords makes a value of a 128-bit magnitude, with at most one allocation.
func fromWords(high, low uint64, negative bool, scale int) Decimal {
	if high == 0 && low <= math.MaxInt64 {
		if negative {
			low = -low
		}
		return NewDecimal(int64(low), scale)
	}
	return new(twoWords).set(high, low, negative, scale)
}

// twoWords is a big integer together with room for 128 bits.
type twoWords struct {
	big.Int
	words [128 / bits.UintSize]big.Word
}

func (n *twoWords) set(high, low uint64, negative bool, scale int) Decimal {
	for i := range n.words {
		n.words[i] = big.Word([]uint64{low, high}[i*bits.UintSize/64] >> (i * bits.UintSize % 64))
	}
	n.SetBits(n.words[:])
	if negative {
		n.Neg(&n.Int)
	}
	return NewBigDecimal(&n.Int, scale)
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

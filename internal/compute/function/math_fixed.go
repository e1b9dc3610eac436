package function

import (
	"math"
	"math/big"
	"math/bits"
	"sync"

	"github.com/holiman/uint256"

	"github.com/pggateway/pggateway/internal/base/types"
)

// The logarithms and powers of ordinary numerics are computed in two's complement with 120 bits after the point, which
// allocates nothing. That leaves more than 20 bits to spare in a result of mostFixedDigits. A result that lies so near a
// half that they could decide its rounding is left to math/big.
const (
	fixedBits       = 120
	mostFixedDigits = 22
	// mostFixedScale is the most for which a fixed number times 10^scale still fits.
	mostFixedScale = 36
	// mostFixedExponent bounds the exponent of a power, which magnifies the error in its base's logarithm.
	mostFixedExponent = 1000
	// shortSeries is the number of terms that a series needs for an argument of about 2^-20.
	shortSeries = 6
)

// stage has the tables that take a few leading bits out of an argument. Each is indexed by j, the argument × 2^bits.
type stage struct {
	bits uint
	// factors are 1 / (1 - j/2^bits) rounded down, and logarithms are theirs.
	factors, logarithms [136]uint256.Int
	// exponentials are those of j/2^bits.
	exponentials [136]uint256.Int
}

type fixedTables struct {
	one, ln2, ln10 uint256.Int
	powersOfTen    [mostFixedScale + 1]uint256.Int
	// These are the coefficients of the series for -ln(1-z) and exp(z), as far as an argument of 1/2 and 1 needs.
	inverses          [fixedBits]uint256.Int
	inverseFactorials [36]uint256.Int
	stages            [3]stage
}

var fixed = sync.OnceValue(func() *fixedTables {
	t := new(fixedTables)
	t.one.Lsh(uint256.NewInt(1), fixedBits)
	for n, constant := range map[int64]*uint256.Int{2: &t.ln2, 10: &t.ln10} {
		f := bigLn(nil, types.NewDecimal(n, 0), 2*fixedBits)
		whole, _ := new(big.Float).SetMantExp(f, fixedBits).Int(nil)
		constant.SetFromBig(whole)
	}
	for n := range t.powersOfTen {
		t.powersOfTen[n].SetFromBig(types.BigPow10(n))
	}
	for n := 1; n < len(t.inverses); n++ {
		t.inverses[n].Div(&t.one, uint256.NewInt(uint64(n)))
	}
	t.inverseFactorials[0] = t.one
	for n := 1; n < len(t.inverseFactorials); n++ {
		t.inverseFactorials[n].Div(&t.inverseFactorials[n-1], uint256.NewInt(uint64(n)))
	}
	for i, stageBits := range []uint{7, 13, 20} {
		t.stages[i].fill(t, stageBits)
	}
	return t
})

func (s *stage) fill(t *fixedTables, stageBits uint) {
	s.bits = stageBits
	for j := range min(uint64(len(s.factors)), 1<<stageBits) {
		var z uint256.Int
		s.exponentials[j] = series(t.inverseFactorials[:], z.Lsh(z.SetUint64(j), fixedBits-stageBits))
		if j > 1<<stageBits/2 {
			continue
		}
		s.logarithms[j] = series(t.inverses[:], &z)
		s.factors[j].Lsh(&t.one, fixedBits).Div(&s.factors[j], z.Sub(&t.one, &z))
	}
}

// index returns j for an argument from 0 up to 1.
func (s *stage) index(z *uint256.Int) uint64 { return z[1] >> (fixedBits - 64 - s.bits) }

// multiplyFixed sets a to a × b. Neither is negative, and both fit two words.
func multiplyFixed(a, b *uint256.Int) {
	// The product of the low words matters only in its upper half.
	carried, _ := bits.Mul64(a[0], b[0])
	high, middle := bits.Mul64(a[1], b[1])
	upperA, lowerA := bits.Mul64(a[1], b[0])
	upperB, lowerB := bits.Mul64(a[0], b[1])
	low, carry := bits.Add64(carried, lowerA, 0)
	middle, carry = bits.Add64(middle, upperA, carry)
	high += carry
	low, carry = bits.Add64(low, lowerB, 0)
	middle, carry = bits.Add64(middle, upperB, carry)
	high += carry
	const shift = fixedBits - 64
	a[0] = low>>shift | middle<<(64-shift)
	a[1] = middle>>shift | high<<(64-shift)
}

func series(coefficients []uint256.Int, z *uint256.Int) (sum uint256.Int) {
	last := len(coefficients) - 1
	sum = coefficients[last]
	for i := last - 1; i >= 0; i-- {
		multiplyFixed(&sum, z)
		sum.Add(&sum, &coefficients[i])
	}
	return sum
}

// fixedLn takes a positive d, whose digits are y × 2^k with y from 1/2 up to 1. Each stage multiplies y by a factor that
// brings it nearer to 1, and takes that factor's logarithm off the sum. A short series gives the logarithm of what is left.
func fixedLn(d types.Decimal) (sum uint256.Int, ok bool) {
	digits, small := d.Unscaled()
	if !small || d.Scale() > mostFixedScale {
		return sum, false
	}
	t := fixed()
	k := bits.Len64(uint64(digits))
	var y, z uint256.Int
	sum.Mul(z.SetUint64(uint64(k)), &t.ln2)
	sum.Sub(&sum, z.Mul(z.SetUint64(uint64(d.Scale())), &t.ln10))
	y.Lsh(y.SetUint64(uint64(digits)), uint(fixedBits-k))
	for i := range t.stages {
		s := &t.stages[i]
		j := s.index(z.Sub(&t.one, &y))
		multiplyFixed(&y, &s.factors[j])
		sum.Sub(&sum, &s.logarithms[j])
	}
	rest := series(t.inverses[:shortSeries], z.Sub(&t.one, &y))
	return *sum.Sub(&sum, &rest), true
}

// fixedExp returns exp(x × factor) at a scale, given the place of its first digit. It writes the argument as k ln 2 + z,
// and each stage takes some leading bits out of z.
func fixedExp(x *uint256.Int, factor types.Decimal, weight, scale int) (_ types.Decimal, ok bool) {
	digits, small := factor.Unscaled()
	if !small || scale > mostFixedScale || weight+scale > mostFixedDigits || math.Abs(factor.Float64()) > mostFixedExponent {
		return types.Decimal{}, false
	}
	t := fixed()
	var z, term uint256.Int
	z.Mul(x, setSigned(&term, digits)).SDiv(&z, &t.powersOfTen[factor.Scale()])
	rough := int64(term.SRsh(&z, fixedBits-32).Uint64())
	// The margin keeps the rest from being negative.
	k := int64(math.Floor(float64(rough)*0x1p-32/math.Ln2 - 0.01))
	z.Sub(&z, term.Mul(setSigned(&term, k), &t.ln2))
	product := t.one
	for i := range t.stages {
		s := &t.stages[i]
		j := s.index(&z)
		multiplyFixed(&product, &s.exponentials[j])
		z[1] -= j << (fixedBits - 64 - s.bits)
	}
	rest := series(t.inverseFactorials[:shortSeries], &z)
	multiplyFixed(&product, &rest)
	return fromFixed(&product, uint(fixedBits-k), scale)
}

func setSigned(n *uint256.Int, value int64) *uint256.Int {
	sign := uint64(value >> 63)
	*n = uint256.Int{uint64(value), sign, sign, sign}
	return n
}

// fromFixed rounds a number with some bits after the point to a scale. It overwrites the number.
func fromFixed(n *uint256.Int, fractionBits uint, scale int) (_ types.Decimal, ok bool) {
	const guardBits = 20
	n.Mul(n, &fixed().powersOfTen[scale]).SRsh(n, fractionBits-guardBits)
	n.AddUint64(n, 1<<(guardBits-1))
	if (n[0]+1)%(1<<guardBits) <= 1 {
		return types.Decimal{}, false
	}
	n.SRsh(n, guardBits)
	return types.Int128{Low: n[0], High: int64(n[1])}.Decimal(scale), true
}

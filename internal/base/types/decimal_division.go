package types

import (
	"math"
	"math/big"
	"math/bits"
)

// Div returns d / e, at the scale that PostgreSQL chooses.
func (d Decimal) Div(e Decimal) (Decimal, error) {
	switch {
	case d.IsNaN() || e.IsNaN() || d.class != finite && e.class != finite:
		return DecimalNaN(), nil
	case e.Sign() == 0:
		return Decimal{}, ErrDivisionByZero
	case d.class != finite:
		return DecimalInf(d.Sign() * e.Sign()), nil
	case e.class != finite:
		return Decimal{}, nil
	}
	return d.DivAt(e, DivisionScale(d, e)), nil
}

// DivisionScale returns the scale of d / e: enough for 16 significant digits, judged as PostgreSQL
// judges it, from the leading base-10000 digits.
func DivisionScale(d, e Decimal) int {
	weightD, leadD := d.Weight()
	weightE, leadE := e.Weight()
	return quotientScale(weightD-weightE, leadD, leadE, max(d.Scale(), e.Scale()))
}

func quotientScale(weight, dividendLead, divisorLead, least int) int {
	if dividendLead <= divisorLead {
		weight--
	}
	return min(max(MinSignificantDigits-4*weight, least), MaxDisplayScale)
}

// DivideScaled is Div for a × 10^-aScale and b × 10^-bScale, where b is not 0. ok is false if the quotient's digits
// might not fit, and Div must be used.
func DivideScaled(a int64, aScale int, b int64, bScale int) (digits Int128, scale int, ok bool) {
	// 2^126 is just below 10^38.
	const highLimit = 1 << 62
	weightA, leadA := smallWeight(magnitude(a), aScale)
	weightB, leadB := smallWeight(magnitude(b), bScale)
	scale = quotientScale(weightA-weightB, leadA, leadB, max(aScale, bScale))
	high, low, fits := smallQuotient(magnitude(a), magnitude(b), scale-aScale+bScale)
	digits = Int128{Low: low, High: int64(high)}
	if a^b < 0 {
		digits = digits.negated()
	}
	return digits, scale, fits && high < highLimit
}

// smallWeight is Weight for n × 10^-scale.
func smallWeight(n uint64, scale int) (weight, lead int) {
	if n == 0 {
		return 0, 0
	}
	// 1233/4096 is just above the logarithm of 2, so count starts at the digits of n or one less.
	count := bits.Len64(n) * 1233 >> 12
	if count < len(Pow10) && n >= uint64(Pow10[count]) {
		count++
	}
	exponent := count - scale - 1
	switch extra := count - exponent&3 - 1; {
	case extra <= 0:
		return exponent >> 2, int(n) * int(Pow10[-extra])
	case n <= math.MaxUint32: // On many processors this division is three times as fast.
		return exponent >> 2, int(uint32(n) / uint32(Pow10[extra]))
	default:
		return exponent >> 2, int(n / uint64(Pow10[extra]))
	}
}

// smallQuotient returns n × 10^shift / divisor with halves rounded up, if the dividend is whole and
// fits 128 bits.
func smallQuotient(n, divisor uint64, shift int) (high, low uint64, fits bool) {
	upper, lower, fits := shifted(n, shift)
	if !fits || shift < 0 {
		return 0, 0, false
	}
	if upper >= divisor {
		high, upper = upper/divisor, upper%divisor
	}
	low, rest := bits.Div64(upper, lower, divisor)
	_, below := bits.Sub64(rest, divisor-rest, 0)
	low, carry := bits.Add64(low, 1-below, 0)
	return high + carry, low, true
}

// Weight returns the position and value of a finite d's first digit in base 10000.
func (d Decimal) Weight() (weight, lead int) {
	if d.large == nil {
		return smallWeight(magnitude(d.small), d.Scale())
	}
	if n, ok := d.medium(0); ok {
		last := int(n.Log10())
		exponent := last - d.Scale()
		return exponent >> 2, int(n.Div(&n, &mediumPowers[last-exponent&3]).Uint64())
	}
	digits := d.appendDigits(nil)
	exponent := len(digits) - d.Scale() - 1
	for i := 0; i <= exponent&3; i++ {
		lead *= 10
		if i < len(digits) {
			lead += int(digits[i] - '0')
		}
	}
	return exponent >> 2, lead
}

// DivAt returns d / e rounded to the scale. Both are finite and e is not zero.
func (d Decimal) DivAt(e Decimal, scale int) Decimal {
	shift := scale - d.Scale() + e.Scale()
	if d.large == nil && e.large == nil {
		if high, low, fits := smallQuotient(magnitude(d.small), magnitude(e.small), shift); fits {
			return fromWords(high, low, d.small^e.small < 0, scale)
		}
	}
	if dividend, ok := d.medium(max(shift, 0)); ok {
		if divisor, ok := e.medium(max(-shift, 0)); ok {
			return fromMedium(mediumQuotient(&dividend, &divisor), d.Sign()*e.Sign() < 0, scale)
		}
	}
	dividend := d.Big()
	divisor := e.Big()
	if shift >= 0 {
		dividend = new(big.Int).Mul(dividend, BigPow10(shift))
	} else {
		divisor = new(big.Int).Mul(divisor, BigPow10(-shift))
	}
	return NewBigDecimal(roundedQuotient(dividend, divisor), scale)
}

// shifted returns n × 10^digits, if that fits 128 bits.
func shifted(n uint64, digits int) (high, low uint64, fits bool) {
	for low = n; digits > 0; digits -= len(Pow10) - 1 {
		factor := uint64(Pow10[min(digits, len(Pow10)-1)])
		over, upper := bits.Mul64(high, factor)
		high, low = bits.Mul64(low, factor)
		high += upper
		if over != 0 || high < upper {
			return 0, 0, false
		}
	}
	return high, low, true
}

// roundedQuotient rounds halves away from zero.
func roundedQuotient(dividend, divisor *big.Int) *big.Int {
	q, r := new(big.Int).QuoRem(dividend, divisor, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(divisor) >= 0 {
		q.Add(q, r.SetInt64(int64(dividend.Sign()*divisor.Sign())))
	}
	return q
}

// Mod returns the remainder of d / e, which has d's sign.
func (d Decimal) Mod(e Decimal) (Decimal, error) {
	switch {
	case d.IsNaN() || e.IsNaN():
		return DecimalNaN(), nil
	case e.Sign() == 0:
		return Decimal{}, ErrDivisionByZero
	case d.class != finite:
		return DecimalNaN(), nil
	case e.class != finite:
		return d, nil
	}
	a, b, scale, ok := aligned(d, e)
	if ok {
		return Decimal{small: a % b, scale: scale}, nil
	}
	return NewBigDecimal(new(big.Int).Rem(d.bigAt(scale), e.bigAt(scale)), int(scale)), nil
}

// RootAt returns the square root of a finite d that is not negative, rounded to the scale.
func (d Decimal) RootAt(scale int) Decimal {
	if shift := 2*(scale+1) - d.Scale(); shift >= 0 && scale >= 0 {
		if n, ok := d.medium(shift); ok {
			root := mediumRoot(&n)
			return fromMedium(mediumQuotient(&root, &mediumPowers[1]), false, scale)
		}
	}
	return NewBigDecimal(new(big.Int).Sqrt(d.Trunc(2*(scale+1)).Big()), scale+1).Round(scale)
}

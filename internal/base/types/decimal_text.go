package types

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// appendDigits appends the digits of a finite value, with no sign or point.
func (d Decimal) appendDigits(dst []byte) []byte {
	if d.large == nil {
		return strconv.AppendUint(dst, magnitude(d.small), 10)
	}
	// An average or a quotient has two words, and so two runs of 18 digits. math/big would allocate for it.
	const runDigits, mostBits = 18, 120
	if d.large.BitLen() <= mostBits {
		n, _ := d.medium(0)
		upper, lower := bits.Div64(n[1], n[0], uint64(Pow10[runDigits]))
		return appendPadded(appendPadded(dst, upper, 1), lower, runDigits)
	}
	return append(dst, strings.TrimPrefix(d.large.String(), "-")...)
}

// Append appends d as PostgreSQL prints it.
func (d Decimal) Append(dst []byte) []byte {
	switch {
	case d.class == notANumber:
		return append(dst, "NaN"...)
	case d.class == positiveInfinity:
		return append(dst, "Infinity"...)
	case d.class == negativeInfinity:
		return append(dst, "-Infinity"...)
	case d.large == nil:
		return AppendScaled(dst, d.small, d.Scale())
	}
	var digits [40]byte
	return appendWithPoint(dst, d.Sign() < 0, d.appendDigits(digits[:0]), d.Scale())
}

func appendWithPoint(dst []byte, negative bool, digits []byte, scale int) []byte {
	if negative {
		dst = append(dst, '-')
	}
	whole := len(digits) - scale
	switch {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// Float64 returns the nearest float64, which is an infinity past that type's range.
func (d Decimal) Float64() float64 {
	if d.isSmall() {
		return ScaledToFloat(d.small, d.Scale())
	}
	f, _ := strconv.ParseFloat(d.String(), 64) // A range error comes with the infinity.
	return f
}

// ScaledToFloat returns the float64 nearest to unscaled × 10^-scale.
func ScaledToFloat(unscaled int64, scale int) float64 {
	if scale == 0 || magnitude(unscaled) <= 1<<53 && scale < len(Pow10) {
		return float64(unscaled) / float64(Pow10[scale])
	}
	var buf [48]byte
	f, _ := strconv.ParseFloat(string(AppendScaled(buf[:0], unscaled, scale)), 64) // It cannot overflow.
	return f
}

// DecimalFromFloat converts as PostgreSQL's cast does, keeping 15 digits of a double or 6 of a real.
func DecimalFromFloat(f float64, digits int) Decimal {
	switch {
	case math.IsNaN(f):
		return DecimalNaN()
	case math.IsInf(f, 0):
		return DecimalInf(int(math.Copysign(1, f)))
	}
	var room [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(room[:0], math.Abs(f), 'e', digits-1, 64), []byte("e"))
	var unscaled int64
	for _, digit := range mantissa {
		if digit != '.' {
			unscaled = 10*unscaled + int64(digit-'0')
		}
	}
	power, _ := strconv.Atoi(string(exponent)) // It is a small integer.
	scale := digits - 1 - power
	for ; scale > 0 && unscaled%10 == 0; scale-- {
		unscaled /= 10
	}
	if f < 0 {
		unscaled = -unscaled
	}
	return NewDecimal(unscaled, scale)
}

// ParseDecimal reads a numeric as PostgreSQL does.
func ParseDecimal(text string) (Decimal, error) {
	s, negative := cutSign(trimSpace(text))
	if s == "" {
		return Decimal{}, errSyntax(Numeric, text)
	}
	var d Decimal
	var err error
	switch base := integerBase(s); {
	case strings.EqualFold(trimSpace(text), "nan"):
		return DecimalNaN(), nil
	case strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity"):
		d = DecimalInf(1)
	case base != 10:
		if len(s) > 4*MaxDecimalDigits {
			return Decimal{}, ErrDecimalOverflow
		}
		n, ok := new(big.Int).SetString(s, 0)
		if !ok {
			return Decimal{}, errSyntax(Numeric, text)
		}
		d, err = NewBigDecimal(n, 0).InRange()
	default:
		d, err = parseUnsignedDecimal(s, text)
	}
	if negative {
		d = d.Neg()
	}
	return d, err
}

func parseUnsignedDecimal(s, text string) (Decimal, error) {
	var buf [40]byte
	digits := buf[:0]
	scale := 0
	seenDigit := false
	seenPoint := false
scan:
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case isDigit(c):
			seenDigit = true
			if c != '0' || len(digits) > 0 {
				digits = append(digits, c)
			}
			if seenPoint {
				scale++
			}
		case c == '.' && !seenPoint:
			seenPoint = true
		case c == '_' && i > 0 && isDigit(s[i-1]) && i+1 < len(s) && isDigit(s[i+1]):
		case c|0x20 == 'e':
			exponent, err := strconv.ParseInt(withoutDigitSeparators(s[i+1:]), 10, 32)
			if err != nil && exponent == 0 {
				return Decimal{}, errSyntax(Numeric, text)
			}
			scale -= int(exponent)
			break scan
		default:
			return Decimal{}, errSyntax(Numeric, text)
		}
	}
	switch {
	case !seenDigit:
		return Decimal{}, errSyntax(Numeric, text)
	case scale > MaxDecimalScale || len(digits) > 0 && len(digits)-scale > MaxDecimalDigits:
		return Decimal{}, ErrDecimalOverflow
	case len(digits) == 0:
		return NewDecimal(0, max(scale, 0)), nil
	case len(digits) < len(Pow10):
		var n int64
		for _, c := range digits {
			n = n*10 + int64(c-'0')
		}
		return NewDecimal(n, scale), nil
	}
	n, _ := new(big.Int).SetString(string(digits), 10) // They are all digits.
	return NewBigDecimal(n, scale), nil
}

// withoutDigitSeparators drops each underscore that stands between two digits.
func withoutDigitSeparators(s string) string {
	if !strings.Contains(s, "_") {
		return s
	}
	var kept []byte
	for i, c := range []byte(s) {
		if c != '_' || i == 0 || i == len(s)-1 || !isDigit(s[i-1]) || !isDigit(s[i+1]) {
			kept = append(kept, c)
		}
	}
	return string(kept)
}

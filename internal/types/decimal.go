package types

import "math/big"

// Decimal is a value of type numeric: an integer of any size, and the count of its digits that
// stand after the point. The zero value is 0.
type Decimal struct {
	small int64
	// large holds the integer when it does not fit small. It is never modified.
	large *big.Int
	scale int32
}

// NewDecimal returns unscaled × 10^-scale.
func NewDecimal(unscaled int64, scale int) Decimal {
	return Decimal{small: unscaled, scale: int32(scale)}
}

// NewBigDecimal returns unscaled × 10^-scale, and keeps unscaled.
func NewBigDecimal(unscaled *big.Int, scale int) Decimal {
	if unscaled.IsInt64() {
		return NewDecimal(unscaled.Int64(), scale)
	}
	return Decimal{large: unscaled, scale: int32(scale)}
}

// Scale returns the number of digits shown after the point.
func (d Decimal) Scale() int { return int(d.scale) }

// Unscaled returns the digits as an integer; ok is false unless the value is finite and they fit.
func (d Decimal) Unscaled() (unscaled int64, ok bool) { return d.small, d.large == nil }

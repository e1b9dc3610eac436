package vector

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Under LayoutDecimal, a value is a header of 4 bytes and then its digits. The header is the view's prefix.
//
//	| scale, 3 bytes | form, 1 byte | digits |
//
// The forms:
const (
	// form64 has 8 bytes of digits, and so fills its view. The empty view reads as a 0 of this form.
	form64 = iota
	// form128 has a types.Int128.
	form128
	// formPositive and formNegative have the magnitude, most significant byte first.
	formPositive
	formNegative
	formNaN
	formInfinity
	formNegativeInfinity
)

const decimalHeaderBytes = 4

func (w View) form() int { return int(w.Head >> 56) }

func (w View) scale() int { return int(w.Head >> 32 & (1<<24 - 1)) }

func inlineDecimal(form, scale int, digits int64) View {
	return View{MaxInline | uint64(scale|form<<24)<<32, uint64(digits)}
}

func (v *Vector) encodeDecimal(d types.Decimal) View {
	if digits, small := d.Unscaled(); small {
		return inlineDecimal(form64, d.Scale(), digits)
	}
	if digits, fits := d.Int128(); fits {
		return v.encodeLong(digits, d.Scale())
	}
	switch {
	case d.IsNaN():
		return inlineDecimal(formNaN, 0, 0)
	case !d.IsFinite() && d.Sign() > 0:
		return inlineDecimal(formInfinity, 0, 0)
	case !d.IsFinite():
		return inlineDecimal(formNegativeInfinity, 0, 0)
	}
	form := formPositive
	if d.Sign() < 0 {
		form = formNegative
	}
	header := binary.LittleEndian.AppendUint32(nil, uint32(d.Scale()|form<<24))
	return v.keep(append(header, d.Big().Bytes()...))
}

func (v *Vector) encodeLong(digits types.Int128, scale int) View {
	if small, fits := digits.Int64(); fits {
		return inlineDecimal(form64, scale, small)
	}
	var encoded [decimalHeaderBytes + 16]byte
	binary.LittleEndian.PutUint32(encoded[:], uint32(scale|form128<<24))
	binary.LittleEndian.PutUint64(encoded[decimalHeaderBytes:], digits.Low)
	binary.LittleEndian.PutUint64(encoded[decimalHeaderBytes+8:], uint64(digits.High))
	return v.keep(encoded[:])
}

// SetDecimal writes row i of a numeric vector that Reset prepared.
func (v *Vector) SetDecimal(i int, d types.Decimal) { v.Views[i] = v.encodeDecimal(d) }

// SetLong is SetDecimal for digits × 10^-scale.
func (v *Vector) SetLong(i int, digits types.Int128, scale int) {
	v.Views[i] = v.encodeLong(digits, scale)
}

// Long returns row i of a numeric vector in any layout, as digits × 10^-scale. ok is false if the value is not finite, or
// has more than 38 digits.
func (v *Vector) Long(i int) (digits types.Int128, scale int, ok bool) {
	switch v.Layout {
	case types.LayoutScaled:
		return types.Int128Of(v.Ints[i]), v.Scale, true
	case types.LayoutLong:
		return v.Wides[i], v.Scale, true
	}
	w := &v.Views[i]
	if w.form() != form128 {
		return types.Int128Of(int64(w.Tail)), w.scale(), w.form() == form64
	}
	encoded := bytesOf(v.text(w))[decimalHeaderBytes:]
	return types.Int128{Low: binary.LittleEndian.Uint64(encoded), High: int64(binary.LittleEndian.Uint64(encoded[8:]))}, w.scale(), true
}

// Decimal returns row i of a numeric vector in any layout.
func (v *Vector) Decimal(i int) types.Decimal {
	if v.Layout == types.LayoutScaled {
		return types.NewDecimal(v.Ints[i], v.Scale)
	}
	if digits, scale, ok := v.Long(i); ok {
		return digits.Decimal(scale)
	}
	w := &v.Views[i]
	switch w.form() {
	case formNaN:
		return types.DecimalNaN()
	case formInfinity:
		return types.DecimalInf(1)
	case formNegativeInfinity:
		return types.DecimalInf(-1)
	}
	digits := new(big.Int).SetBytes(bytesOf(v.text(w))[decimalHeaderBytes:])
	if w.form() == formNegative {
		digits.Neg(digits)
	}
	return types.NewBigDecimal(digits, w.scale())
}

// CopyDecimal writes row j of src, a numeric vector in any layout, to row i of one that Reset prepared.
func (v *Vector) CopyDecimal(i int, src *Vector, j int) {
	if digits, scale, ok := src.Long(j); ok {
		v.SetLong(i, digits, scale)
	} else {
		v.SetBytes(i, bytesOf(src.String(j)))
	}
}

// Narrow gives numerics the most compact layout that holds them, at any depth: 64 or 128 bits if all have one scale.
func (v *Vector) Narrow() {
	switch v.Layout {
	case types.LayoutDecimal:
		v.narrowDecimals()
	case types.LayoutList, types.LayoutStruct:
		for i, child := range v.Children {
			if i < len(v.own.Children) && child == v.own.Children[i] {
				child.Narrow()
			}
		}
	}
}

func (v *Vector) narrowDecimals() {
	scale, widest := -1, form64
	for i, w := range v.Views[:v.Len] {
		if v.IsNull(i) {
			continue
		}
		if w.form() > form128 || scale >= 0 && w.scale() != scale {
			return
		}
		scale, widest = w.scale(), max(widest, w.form())
	}
	if widest == form64 {
		v.Ints = resize(&v.own.Ints, v.Len)
		for i, w := range v.Views[:v.Len] {
			v.Ints[i] = int64(w.Tail)
		}
		for i := range v.Valid.Zeros(v.Len) {
			v.Ints[i] = 0
		}
		v.Layout, v.Scale = types.LayoutScaled, max(scale, 0)
		return
	}
	v.Wides = resize(&v.own.Wides, v.Len)
	for i := range v.Wides {
		v.Wides[i], _, _ = v.Long(i)
	}
	v.Layout, v.Scale = types.LayoutLong, scale
}

// AtOneScale returns a vector that compares as v does: scaled integers in scratch, if v holds numerics of several
// scales that all fit at the largest, and else v.
func (v *Vector) AtOneScale(scratch *Vector) *Vector {
	if v.Layout != types.LayoutDecimal {
		return v
	}
	views, scale := v.Views[:v.Len], 0
	for i, w := range views {
		if v.IsNull(i) {
			continue
		}
		if w.form() != form64 {
			return v
		}
		scale = max(scale, w.scale())
	}
	scratch.ResetScaled(v.Type, scale, v.Len)
	scratch.Valid = v.Valid
	for i, w := range views {
		if !v.IsNull(i) {
			var fits bool
			scratch.Ints[i], fits = types.NewDecimal(int64(w.Tail), w.scale()).UnscaledAt(scale)
			if !fits {
				return v
			}
		}
	}
	return scratch
}

// AtScale returns a scaled vector's integers at a scale no smaller than its own, if they fit.
func (v *Vector) AtScale(scale int, scratch *Vector) (ints []int64, fits bool) {
	if scale == v.Scale {
		return v.Ints[:v.Len], true
	}
	if scale-v.Scale >= len(types.Pow10) {
		return nil, false
	}
	factor := types.Pow10[scale-v.Scale]
	limit := math.MaxInt64 / factor
	scratch.ResetScaled(v.Type, scale, v.Len)
	for i, unscaled := range v.Ints[:v.Len] {
		if (unscaled > limit || unscaled < -limit) && !v.IsNull(i) {
			return nil, false
		}
		scratch.Ints[i] = unscaled * factor
	}
	return scratch.Ints, true
}

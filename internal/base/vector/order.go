package vector

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/types"
)

// CompareRows is types.Compare of row i of a and row j of b, neither NULL, without boxing them.
func CompareRows(a *Vector, i int, b *Vector, j int) int {
	switch a.Layout {
	case types.LayoutInt:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case types.LayoutFloat:
		return cmp.Compare(OrderedFloat(a.Floats[i]), OrderedFloat(b.Floats[j]))
	case types.LayoutBool:
		return cmp.Compare(a.Bools.Bit(i), b.Bools.Bit(j))
	case types.LayoutScaled, types.LayoutLong, types.LayoutDecimal:
		return compareNumerics(a, i, b, j)
	case types.LayoutString:
		if a.Type.BytewiseOrder() {
			return CompareStrings(a, i, b, j)
		}
		return types.CompareStrings(a.Type, a.String(i), b.String(j))
	case types.LayoutDuration:
		return a.Duration(i).Cmp(b.Duration(j))
	case types.LayoutList:
		if b.Layout == types.LayoutList {
			return compareLists(a, i, b, j)
		}
	case types.LayoutStruct:
		if b.Layout == types.LayoutStruct {
			return compareStructs(a, i, b, j)
		}
	}
	return types.Compare(a.Type, a.Value(i), b.Value(j))
}

func compareNumerics(a *Vector, i int, b *Vector, j int) int {
	if a.Layout == types.LayoutScaled && b.Layout == types.LayoutScaled && a.Scale == b.Scale {
		return cmp.Compare(a.Ints[i], b.Ints[j])
	}
	x, scaleX, fitsX := a.Long(i)
	y, scaleY, fitsY := b.Long(j)
	if fitsX && fitsY {
		return types.CompareScaled(x, scaleX, y, scaleY)
	}
	return a.Decimal(i).Cmp(b.Decimal(j))
}

// compareMembers orders two elements or fields, of which a NULL sorts last.
func compareMembers(a *Vector, i int, b *Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return int(types.BoolToInt(aNull) - types.BoolToInt(bNull))
	}
	return CompareRows(a, i, b, j)
}

func compareLists(a *Vector, i int, b *Vector, j int) int {
	x, y := int(a.Offsets[i]), int(b.Offsets[j])
	for k := range int(min(a.Sizes[i], b.Sizes[j])) {
		if order := compareMembers(a.Children[0], x+k, b.Children[0], y+k); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.Sizes[i], b.Sizes[j])
}

func compareStructs(a *Vector, i int, b *Vector, j int) int {
	for k := range min(len(a.Children), len(b.Children)) {
		if order := compareMembers(a.Children[k], i, b.Children[k], j); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a.Children), len(b.Children))
}

// AppendKey is types.AppendKey of row i, which is not NULL, without boxing it.
func (v *Vector) AppendKey(dst []byte, i int) []byte {
	switch v.Layout {
	case types.LayoutBool:
		return append(dst, byte(v.Bools.Bit(i)))
	case types.LayoutInt:
		return types.AppendIntKey(dst, v.Ints[i])
	case types.LayoutFloat:
		return binary.BigEndian.AppendUint64(dst, types.FloatKey(v.Floats[i]))
	case types.LayoutString:
		return types.AppendStringKey(dst, v.Type, v.String(i))
	case types.LayoutScaled, types.LayoutLong, types.LayoutDecimal:
		return v.Decimal(i).AppendKey(dst)
	case types.LayoutDuration:
		return v.Duration(i).AppendKey(dst)
	case types.LayoutList:
		from, to := v.Elements(i)
		for element := from; element < to; element++ {
			dst = v.Children[0].appendMemberKey(dst, element)
		}
		return types.EndListKey(dst, to-from)
	case types.LayoutStruct:
		for _, child := range v.Children {
			dst = child.appendMemberKey(dst, i)
		}
		return append(dst, types.KeyEnd)
	}
	return types.AppendKey(dst, v.Type, v.Value(i))
}

func (v *Vector) appendMemberKey(dst []byte, i int) []byte {
	if v.IsNull(i) {
		return append(dst, types.KeyNull)
	}
	return v.AppendKey(append(dst, types.KeyMember), i)
}

// Bounds returns the least and the greatest of the integers that are not NULL. If there are none, the
// least is the greater. valid may be nil.
func Bounds(ints []int64, valid Bitmap) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	if valid != nil {
		for w, word := range valid[:Words(len(ints))] {
			block := ints[64*w:]
			for word &= lowBits(len(block)); word != 0; word &= word - 1 {
				value := block[bits.TrailingZeros64(word)]
				low = min(low, value)
				high = max(high, value)
			}
		}
		return low, high
	}
	// Taking two values at a time halves the chain of dependent instructions.
	for ; len(ints) >= 2; ints = ints[2:] {
		low = min(low, min(ints[0], ints[1]))
		high = max(high, max(ints[0], ints[1]))
	}
	for _, last := range ints {
		low = min(low, last)
		high = max(high, last)
	}
	return low, high
}

// OrderedFloat maps a float to an integer with SQL's order: NaN last, and both zeros alike.
func OrderedFloat(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	word := int64(math.Float64bits(f))
	if word < 0 {
		return math.MinInt64 - word
	}
	return word
}

// OrderedInts returns integers that compare as the rows do, using scratch if need be. It returns
// nil for a layout that has none.
func (v *Vector) OrderedInts(scratch *Vector) []int64 {
	switch v.Layout {
	case types.LayoutInt, types.LayoutScaled:
		return v.Ints[:v.Len]
	case types.LayoutFloat:
		scratch.Reset(types.Int8, v.Len)
		for i, f := range v.Floats[:v.Len] {
			scratch.Ints[i] = OrderedFloat(f)
		}
	case types.LayoutBool:
		scratch.Reset(types.Int8, v.Len)
		for i := range scratch.Ints {
			scratch.Ints[i] = int64(v.Bools.Bit(i))
		}
	default:
		return nil
	}
	return scratch.Ints
}

package vector

import (
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Unpacked is scratch space for one vector's rows as plain Go values, for kernels that are written for one value at a
// time. Integers and floats need none. The zero value is ready.
type Unpacked struct {
	bools     []bool
	strings   []string
	decimals  []types.Decimal
	durations []types.Duration
	boxed     []any
	// shortStrings holds copies of the strings that lie in their views. Its bytes are never reused.
	shortStrings []byte
	longDecimals types.DecimalArena
}

func sized[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, n)
	}
	return (*buffer)[:n]
}

// Room returns a slice of Ts with a place for each row of v, to be filled and then given to Store.
func Room[T any](v *Vector, scratch *Unpacked) (values []T) {
	switch p := any(&values).(type) {
	case *[]int64:
		*p = v.Ints[:v.Len]
	case *[]float64:
		*p = v.Floats[:v.Len]
	case *[]bool:
		*p = sized(&scratch.bools, v.Len)
	case *[]string:
		*p = sized(&scratch.strings, v.Len)
	case *[]types.Decimal:
		*p = sized(&scratch.decimals, v.Len)
	case *[]types.Duration:
		*p = sized(&scratch.durations, v.Len)
	case *[]any:
		*p = sized(&scratch.boxed, v.Len)
	}
	return values
}

// Unpack returns the rows of v as Ts. The slice is borrowed, but the values in it can be kept.
func Unpack[T any](v *Vector, scratch *Unpacked) []T {
	values := Room[T](v, scratch)
	different := values
	if v.Const {
		different = values[:min(len(values), 1)]
	}
	switch p := any(&different).(type) {
	case *[]int64, *[]float64:
		return values
	case *[]bool:
		v.Bools.Unpack(*p)
	case *[]string:
		scratch.unpackStrings(v, *p)
	case *[]types.Decimal:
		scratch.unpackDecimals(v, *p)
	case *[]types.Duration:
		for i := range *p {
			(*p)[i] = v.Duration(i)
		}
	case *[]any:
		for i := range *p {
			(*p)[i] = v.Value(i)
		}
	}
	for done := len(different); done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
	return values
}

func (u *Unpacked) unpackStrings(v *Vector, values []string) {
	if v.Dict != nil {
		for i, code := range v.Codes[:len(values)] {
			values[i] = v.Dict.text(&v.Dict.Views[code])
		}
		return
	}
	const mostShortBytes = 16 << 10
	views, free := v.Views[:len(values)], u.shortStrings
	for i := range views {
		w := &views[i]
		if !w.IsInline() {
			values[i] = v.text(w)
			continue
		}
		if len(free) < MaxInline {
			free = make([]byte, min(MaxInline*(len(views)-i), mostShortBytes))
		}
		*(*[MaxInline]byte)(free) = *(*[MaxInline]byte)(unsafe.Add(unsafe.Pointer(w), 4))
		values[i] = stringOf(free[:w.Len()])
		free = free[w.Len():]
	}
	u.shortStrings = free
}

func (u *Unpacked) unpackDecimals(v *Vector, values []types.Decimal) {
	if v.Layout == types.LayoutScaled {
		for i, digits := range v.Ints[:len(values)] {
			values[i] = types.NewDecimal(digits, v.Scale)
		}
		return
	}
	for i := range values {
		if digits, scale, ok := v.Long(i); ok {
			values[i] = u.longDecimals.Decimal(digits, scale)
		} else {
			values[i] = v.Decimal(i)
		}
	}
}

// Store writes what Room returned to the rows of v that are not NULL. Reset has prepared v. A string that is a part of
// the same row of source, which may be nil, is not copied.
func Store[T any](v *Vector, values []T, source *Vector) {
	switch p := any(&values).(type) {
	case *[]bool:
		v.Bools.Pack(*p)
	case *[]string:
		v.storeStrings(*p, source)
	case *[]types.Decimal:
		for i, d := range *p {
			if !v.IsNull(i) {
				v.SetDecimal(i, d)
			}
		}
	case *[]types.Duration:
		for i, d := range *p {
			if !v.IsNull(i) {
				v.SetDuration(i, d)
			}
		}
	case *[]any:
		for i, value := range *p {
			if !v.IsNull(i) {
				v.Set(i, value)
			}
		}
	}
	v.Narrow()
}

func (v *Vector) storeStrings(values []string, source *Vector) {
	mayShare := source != nil && source.Layout == types.LayoutString && len(source.Buffers) > 0
	if mayShare {
		v.ShareBuffers(source)
	}
	for i, s := range values {
		switch {
		case v.IsNull(i):
		case mayShare:
			v.SetPart(i, s, source)
		default:
			v.SetString(i, s)
		}
	}
}

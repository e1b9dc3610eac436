package vector

import "github.com/pggateway/pggateway/internal/base/types"

// Size estimates the bytes that a copy of the rows takes. It leaves out the strings of a dictionary.
func (v *Vector) Size() int64 { return int64(v.sizeOf(0, v.Len)) }

func (v *Vector) sizeOf(from, to int) int {
	size := (to - from) * v.width()
	switch {
	case v.HasViews() && v.Dict == nil && len(v.Buffers) > 0:
		size += textBytes(v.Views[from:to])
	case v.Layout == types.LayoutList:
		for i := from; i < to; i++ {
			size += v.Children[0].sizeOf(v.Elements(i))
		}
	case v.Layout == types.LayoutStruct:
		for _, child := range v.Children {
			size += child.sizeOf(from, to)
		}
	}
	return size
}

// width is the bytes that each row takes in the vector's own arrays, rounded up.
func (v *Vector) width() int {
	switch v.Layout {
	case types.LayoutBool, types.LayoutStruct:
		return 1
	case types.LayoutInt, types.LayoutScaled, types.LayoutFloat, types.LayoutList:
		return 8
	}
	return 16
}

// textBytes counts the bytes of the strings that lie in buffers.
func textBytes(views []View) (bytes int) {
	for _, w := range views {
		if !w.IsInline() {
			bytes += w.Len()
		}
	}
	return bytes
}

// ValueSize estimates the bytes that a boxed value takes.
func ValueSize(value any) int {
	size := 32
	var parts []any
	switch value := value.(type) {
	case string:
		size += len(value)
	case types.Array:
		parts = value.Elements
	case types.Row:
		parts = value
	}
	for _, part := range parts {
		size += ValueSize(part)
	}
	return size
}

package spill

import (
	"encoding/binary"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// A batch is its length and then its vectors. A vector is its layout, its scale, its validity if it has one, and then:
//
//	fixed width    the values, as they lie in memory
//	views          the bytes that they need in buffers, and each string after its length
//	list           each row's size, and the child of just those elements
//	struct         the count of children, and each child
//
// A child starts with the number that the File has given its type, and its length.

func bytesOf[S ~[]T, T any](values S) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// fixedWidth returns the memory of a vector's values, under a layout that has nothing else.
func fixedWidth(v *vector.Vector) []byte {
	switch v.Layout {
	case types.LayoutBool:
		return bytesOf(v.Bools[:vector.Words(v.Len)])
	case types.LayoutFloat:
		return bytesOf(v.Floats[:v.Len])
	case types.LayoutLong, types.LayoutDuration:
		return bytesOf(v.Wides[:v.Len])
	}
	return bytesOf(v.Ints[:v.Len])
}

type encoder struct {
	file *File
	data []byte
}

func (e *encoder) int(values ...int) {
	for _, value := range values {
		e.data = binary.AppendUvarint(e.data, uint64(value))
	}
}

func (e *encoder) batch(b *vector.Batch) {
	e.int(b.Len)
	for _, v := range b.Columns {
		e.vector(v)
	}
}

func (e *encoder) vector(v *vector.Vector) {
	valid := v.Valid[:min(len(v.Valid), vector.Words(v.Len))]
	e.int(int(v.Layout), v.Scale, len(valid))
	e.data = append(e.data, bytesOf(valid)...)
	switch {
	case v.HasViews():
		e.views(v)
	case v.Layout == types.LayoutList:
		for i := range v.Len {
			e.int(v.ListLen(i))
		}
		e.child(v.AllElements(new(vector.Vector)))
	case v.Layout == types.LayoutStruct:
		e.int(len(v.Children))
		for _, child := range v.Children {
			e.child(child)
		}
	default:
		e.data = append(e.data, fixedWidth(v)...)
	}
}

func (e *encoder) views(v *vector.Vector) {
	long := 0
	for i := range v.Len {
		if n := len(v.String(i)); n > vector.MaxInline {
			long += n
		}
	}
	e.int(long)
	for i := range v.Len {
		s := v.String(i)
		e.data = append(binary.AppendUvarint(e.data, uint64(len(s))), s...)
	}
}

func (e *encoder) child(v *vector.Vector) {
	e.int(e.file.numberOf(v.Type), v.Len)
	e.vector(v)
}

type decoder struct {
	file *File
	data []byte
}

func (d *decoder) int() int {
	value, n := binary.Uvarint(d.data)
	d.data = d.data[n:]
	return int(value)
}

func (d *decoder) fill(dst []byte) { d.data = d.data[copy(dst, d.data):] }

func (d *decoder) batch(into *vector.Batch) {
	into.Len = d.int()
	for _, v := range into.Columns {
		d.vector(v, v.Type, into.Len)
	}
}

func (d *decoder) vector(v *vector.Vector, t types.Type, n int) {
	layout := types.Layout(d.int())
	v.ResetAs(t, layout, d.int(), n)
	if d.int() > 0 {
		d.fill(bytesOf(v.WritableValid()))
	}
	switch {
	case v.HasViews():
		v.ReserveText(d.int())
		for i := range n {
			length := d.int()
			v.SetBytes(i, d.data[:length])
			d.data = d.data[length:]
		}
	case layout == types.LayoutList:
		next := int32(0)
		for i := range n {
			v.Offsets[i], v.Sizes[i] = next, int32(d.int())
			next += v.Sizes[i]
		}
		d.children(v, 1)
	case layout == types.LayoutStruct:
		d.children(v, d.int())
	default:
		d.fill(fixedWidth(v))
	}
}

func (d *decoder) children(v *vector.Vector, count int) {
	for _, child := range v.OwnChildren(count) {
		t := d.file.typeOf(d.int())
		d.vector(child, t, d.int())
	}
}

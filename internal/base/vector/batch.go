package vector

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
)

// A producer aims for batches of DefaultBatchSize rows, and gives fewer where a copy of those would take more than about
// BatchBytes. Consumers accept any batch.
const (
	DefaultBatchSize = 2048
	BatchBytes       = 1 << 20
)

// Batch is some rows, column by column. It may have rows but no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// NewBatch returns an empty batch with a vector of each type.
func NewBatch(columns []types.Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i] = New(t)
	}
	return b
}

// Size estimates the bytes that a copy of the rows takes.
func (b *Batch) Size() int64 {
	var size int64
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

// RowsThatFit estimates how many of the rows a copy of BatchBytes could hold. It is at least 1.
func (b *Batch) RowsThatFit() int { return max(BatchBytes/max(b.RowBytes(), 1), 1) }

// RowBytes estimates, from a sample, the bytes that a copy of one row takes.
func (b *Batch) RowBytes() (bytes int) {
	const samples = 32
	step, sampled := b.Len/samples+1, 0
	for _, v := range b.Columns {
		if !v.Type.IsNested() && len(v.entries().Buffers) == 0 {
			bytes += v.width()
			continue
		}
		for i := 0; i < b.Len; i += step {
			sampled += v.sizeOf(i, i+1)
			if v.Dict != nil {
				sampled += len(v.String(i))
			}
		}
	}
	return bytes + sampled/max((b.Len+step-1)/step, 1)
}

// Gather makes b the given rows of src, another batch with as many columns.
func (b *Batch) Gather(src *Batch, rows []uint32) {
	b.Len = len(rows)
	for i, column := range b.Columns {
		column.Gather(src.Columns[i], rows)
	}
}

// Slice makes b show rows [from, to) of src, without copying them.
func (b *Batch) Slice(src *Batch, from, to int) {
	b.Len = to - from
	for i, column := range b.Columns {
		column.Slice(src.Columns[i], from, to)
	}
}

// Append adds the given rows of src, or all of them when rows is nil.
func (b *Batch) Append(src *Batch, rows []uint32) {
	b.Len += countRows(src.Len, rows)
	for i, column := range b.Columns {
		column.Append(src.Columns[i], rows)
	}
}

// Retain is Append by Vector.Retain, and returns the bytes added.
func (b *Batch) Retain(src *Batch, rows []uint32) int64 {
	b.Len += countRows(src.Len, rows)
	var size int64
	for i, column := range b.Columns {
		size += column.Retain(src.Columns[i], rows)
	}
	return size
}

// Clone returns a copy that outlives a borrowed batch, and its size in bytes. Dictionary-coded strings stay coded.
func (b *Batch) Clone() (clone *Batch, size int64) {
	clone = &Batch{Len: b.Len, Columns: make([]*Vector, len(b.Columns))}
	for i, src := range b.Columns {
		v := New(src.Type)
		clone.Columns[i] = v
		if src.Dict != nil {
			v.Gather(src, AllRows(b.Len))
			// Concat may have to write the views out.
			size += v.Size() + v.dictionaryShare()
			continue
		}
		if src.HasViews() && len(src.Buffers) > 0 {
			v.ReserveText(textBytes(src.Views[:src.Len]))
		}
		size += v.Retain(src, nil)
	}
	return clone, size
}

// dictionaryShare estimates how many bytes of its dictionary to charge to a vector that has fewer rows than the
// dictionary has entries.
func (v *Vector) dictionaryShare() (bytes int64) {
	const step = 64
	for i := 0; i < v.Len && v.Dict.Len > v.Len; i += step {
		bytes += int64(len(v.String(i)) * min(step, v.Len-i))
	}
	return bytes / 2
}

// Reserve gives an empty batch room for n rows.
func (b *Batch) Reserve(n int) {
	for _, column := range b.Columns {
		layout := column.Layout
		if layout == types.LayoutDecimal {
			layout = types.LayoutScaled
		}
		column.reset(column.Type, layout, 0, n)
	}
	b.Clear()
}

// Clear empties the batch and keeps its arrays.
func (b *Batch) Clear() {
	b.Len = 0
	for _, column := range b.Columns {
		column.Reset(column.Type, 0)
	}
}

// Recycle recycles each column.
func (b *Batch) Recycle() {
	for _, column := range b.Columns {
		column.Recycle()
	}
}

var identity = Sequence(nil, 0, 1<<16)

// AllRows returns 0, 1, ... n-1, which the caller must not modify.
func AllRows(n int) []uint32 {
	if n <= len(identity) {
		return identity[:n:n]
	}
	return Sequence(nil, 0, n)
}

// Sequence appends from, from+1, ... to-1.
func Sequence(dst []uint32, from, to int) []uint32 {
	dst = slices.Grow(dst, to-from)
	for i := from; i < to; i++ {
		dst = append(dst, uint32(i))
	}
	return dst
}

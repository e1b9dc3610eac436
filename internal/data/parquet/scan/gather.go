package scan

import (
	"context"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// gather fills a slot's vector with a batch's rows.
func (r *Reader) gather(ctx context.Context, slot int, b batch) error {
	input := &r.group.file.Inputs[slot]
	out := r.all.Columns[slot]
	t := r.plan.columns[slot].T
	switch input.kind {
	case constantInput:
		out.Fill(t, input.value, b.count)
		return nil
	case positionInput:
		out.Reset(t, b.count)
		first := r.group.file.Footer.RowGroups[r.group.index].FirstRow + int64(r.start+b.from)
		kernel.Widen(out.Ints, kernel.View[int32](r.positionsOf(piece{from: b.from, to: b.to, count: b.count})), first)
		return nil
	case nestedInput:
		return r.gatherNested(ctx, slot, b)
	case inheritedInput:
		return r.gatherInherited(ctx, slot, b)
	}
	return r.gatherStored(ctx, slot, b)
}

func (r *Reader) gatherInherited(ctx context.Context, slot int, b batch) error {
	rule := r.group.file.Inputs[slot].inherited
	out := r.all.Columns[slot]
	out.Fill(types.Int8, nil, b.count)
	if rule.stored {
		if err := r.gatherStored(ctx, slot, b); err != nil {
			return err
		}
	}
	first := r.group.file.Footer.RowGroups[r.group.index].FirstRow + int64(r.start+b.from)
	out.Ints = slices.Clone(out.Ints)
	for i, row := range r.positionsOf(piece{from: b.from, to: b.to, count: b.count}) {
		if out.IsNull(i) {
			out.Ints[i] = rule.first + rule.step*(first+int64(row))
		}
	}
	out.Valid = nil
	out.Const = false
	return nil
}

func (r *Reader) gatherStored(ctx context.Context, slot int, b batch) error {
	out := r.all.Columns[slot]
	t := r.plan.columns[slot].T
	pieces, err := r.cut(ctx, slot, b.from, b.to)
	if err != nil {
		return err
	}
	first := pieces[0].page
	alike := !slices.ContainsFunc(pieces, func(p piece) bool { return p.page.Width == 0 || p.page.Dict != first.Dict })
	switch {
	case !alike && t.Layout() == types.LayoutString:
		r.gatherStrings(out, t, pieces)
	case !alike:
		r.gatherOthers(out, t, pieces)
	case t.Layout() == types.LayoutBool:
		out.Reset(t, b.count)
		r.bools = slices.Grow(r.bools[:0], b.count+kernel.Slack)[:b.count+kernel.Slack]
		kernel.KeepRange(kernel.Fill(out.Bools, b.count), gatherCodes(r, r.bools, pieces), 1, 1)
	case first.Dict != nil:
		out.ResetCodes(t, first.Dict, b.count+kernel.Slack)
		out.Len, out.Codes = b.count, gatherCodes(r, out.Codes, pieces)
	case t.Layout() == types.LayoutFloat:
		out.Reset(t, b.count+kernel.Slack)
		out.Len, out.Floats = b.count, kernel.View[float64](r.gatherInts(kernel.View[int64](out.Floats), pieces))
	default:
		_, scale, _ := t.PrecisionScale()
		if t.Kind == types.KindNumeric {
			out.ResetScaled(t, scale, b.count+kernel.Slack)
		} else {
			out.Reset(t, b.count+kernel.Slack)
		}
		out.Len, out.Ints = b.count, r.gatherInts(out.Ints, pieces)
	}
	r.gatherNulls(out, pieces)
	out.Narrow()
	return nil
}

// whole reports whether every row of the piece is selected.
func (p piece) whole() bool { return p.count == p.to-p.from }

// rowsOf returns a piece's part of one of its page's arrays.
func rowsOf[T any](p piece, values []T) []T { return values[p.offset : p.offset+p.to-p.from] }

// positionsOf lists the selected rows of a piece, counting from its start.
func (r *Reader) positionsOf(p piece) []uint32 {
	if p.whole() {
		return vector.AllRows(p.count)
	}
	r.positions = slices.Grow(r.positions[:0], p.count+kernel.Slack)[:p.count+kernel.Slack]
	return r.positions[:kernel.Positions(r.positions, r.bits(p))]
}

// gatherInts is like gatherCodes, but avoids the copy if one page's memory already holds exactly the result.
func (r *Reader) gatherInts(dst []int64, pieces []piece) []int64 {
	if p := pieces[0]; len(pieces) == 1 && p.whole() && p.page.Width == 8 && p.page.Base == 0 {
		return slices.Clip(rowsOf(p, kernel.View[int64](p.page.Codes)))
	}
	return gatherCodes(r, dst, pieces)
}

func gatherCodes[W kernel.Wide](r *Reader, dst []W, pieces []piece) []W {
	n := 0
	for _, p := range pieces {
		switch p.page.Width {
		case 1:
			gatherPiece[uint8](r, dst[n:], p)
		case 2:
			gatherPiece[uint16](r, dst[n:], p)
		case 4:
			gatherPiece[int32](r, dst[n:], p)
		default:
			gatherPiece[int64](r, dst[n:], p)
		}
		n += p.count
	}
	return dst[:n]
}

func gatherPiece[T kernel.Code, W kernel.Wide](r *Reader, dst []W, p piece) {
	codes := rowsOf(p, kernel.View[T](p.page.Codes))
	if p.whole() {
		kernel.Widen(dst, codes, W(p.page.Base))
	} else {
		kernel.Compress(dst, codes, r.bits(p), p.count, W(p.page.Base))
	}
}

func (r *Reader) gatherStrings(out *vector.Vector, t types.Type, pieces []piece) {
	out.Reset(t, 0)
	for _, p := range pieces {
		page := p.page
		if page.Dict != nil {
			r.slice.ResetCodes(t, page.Dict, p.count+kernel.Slack)
			r.slice.Len, r.slice.Codes = p.count, gatherCodes(r, r.slice.Codes, []piece{p})
			out.Append(&r.slice, nil)
		} else {
			out.Grow(p.count)
			out.SetRanges(out.Len-p.count, page.Text, page.Offsets[p.offset:], page.Gap, r.positionsOf(p))
		}
	}
}

// gatherOthers gathers intervals, and decimals that have no fixed scale or may be too long for an int64.
func (r *Reader) gatherOthers(out *vector.Vector, t types.Type, pieces []piece) {
	out.Reset(t, 0)
	_, scale, _ := t.PrecisionScale()
	for _, p := range pieces {
		if values := p.page.Values; values != nil {
			r.slice.Slice(values, p.offset, p.offset+p.to-p.from)
			out.Append(&r.slice, r.positionsOf(p))
		} else {
			r.slice.ResetScaled(t, scale, p.count+kernel.Slack)
			r.slice.Len, r.slice.Ints = p.count, gatherCodes(r, r.slice.Ints, []piece{p})
			out.Append(&r.slice, nil)
		}
	}
}

func (r *Reader) gatherNulls(out *vector.Vector, pieces []piece) {
	n := 0
	for _, p := range pieces {
		switch {
		case p.page.Valid == nil:
		case p.whole() && len(pieces) == 1 && p.offset%64 == 0:
			out.Valid = p.page.Valid[p.offset/64:][:vector.Words(p.count)]
		case p.whole():
			out.WritableValid().Deposit(p.validity(r.valid[:]), n, n+p.count)
		default:
			r.gatherSelectedNulls(out, n, p)
		}
		n += p.count
	}
}

// gatherSelectedNulls marks the NULLs among a piece's selected rows, which start at row n of out. Usually they are few,
// so it visits only those, and finds each one's place by counting the selected rows before it.
func (r *Reader) gatherSelectedNulls(out *vector.Vector, n int, p piece) {
	selected := r.bits(p)
	var valid vector.Bitmap
	for i, word := range r.selectedNulls(p, selected) {
		if word != 0 && valid == nil {
			valid = out.WritableValid()
		}
		for ; word != 0; word &= word - 1 {
			valid.Clear(n + bits.OnesCount64(selected[i]&(word&-word-1)))
		}
		n += bits.OnesCount64(selected[i])
	}
}

func (r *Reader) gatherNested(ctx context.Context, slot int, b batch) (err error) {
	c := &r.cursors[slot]
	input := &r.group.file.Inputs[slot]
	if c.nested == nil {
		if c.nested, err = r.openNested(input); err != nil {
			return err
		}
		c.whole = new(vector.Vector)
	}
	if err := c.nested.Read(ctx, r.start+b.from, r.positionsOf(piece{from: b.from, to: b.to, count: b.count}), c.whole); err != nil {
		return err
	}
	r.all.Columns[slot].Member(r.plan.columns[slot].T, c.whole, input.path...)
	return nil
}

func (r *Reader) openNested(input *Input) (*parquet.Nested, error) {
	nested, err := r.group.file.Footer.Nested(input.node, input.field)
	if err != nil {
		return nil, err
	}
	nested.Group = r.group.index
	nested.Caches = r.plan.caches
	nested.Source = &r.source
	nested.Decoder = &r.decoder
	nested.Counted = func(bytes int64) {
		r.plan.Metrics.Add(profile.PagesRead, 1)
		r.plan.Metrics.Add(profile.BytesRead, bytes)
	}
	return nested, nil
}

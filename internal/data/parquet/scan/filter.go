package scan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// filter is one reader's use of a condition.
type filter struct {
	*condition
	// index is the condition's place in the plan, or -1 for a boundary's.
	index int
	// optional marks a condition that an operator above applies anyway.
	optional bool
	program  *eval.Program

	// seen and passed count the rows tested and kept, with more weight on recent windows.
	seen, passed float64
	// onCodes says that the filter last ran directly on a page's codes, which is nearly free.
	onCodes bool
	// rest is the number of windows for which an optional filter is skipped, because it rejected too few rows.
	rest int

	// table is the result for each value of a dictionary, or of a page whose codes are bytes.
	table table
}

type table struct {
	dictionary *vector.Vector
	base       int64
	built      bool
	// failed says that the condition raised an error for some value. The table is then unusable, but the query must not
	// fail, since that value may occur in no row.
	failed  bool
	members kernel.Members
	// size counts the members, and last is the highest.
	size      int
	last      int64
	nullsPass bool
}

const (
	// An optional filter that passes more than this is not worth its cost.
	uselessPassRate = 0.75
	restWindows     = 16
	// A dictionary is evaluated whole if there are at least so many rows to test for each entry.
	rowsPerEntry = 0.25
	byteValues   = 256
)

// priority is the work that the filter does for each row that it rejects.
func (f *filter) priority() float64 {
	cost := f.cost
	if f.onCodes {
		cost = spanCost
	}
	return cost / (1.001 - (f.passed+1)/(f.seen+2))
}

// filter clears the bits of the rows that fail a condition. Conditions that cannot fail go first,
// the cheapest and most selective at the front, and the others after them in their given order.
func (r *Reader) filter(ctx context.Context) error {
	slices.SortFunc(r.filters, func(a, b *filter) int {
		switch {
		case a.ordered && b.ordered:
			return a.index - b.index
		case a.ordered:
			return 1
		case b.ordered:
			return -1
		}
		return cmp.Compare(a.priority(), b.priority())
	})
	if err := r.applyBoundary(ctx, false); err != nil {
		return err
	}
	count := kernel.Count(r.selected)
	for _, f := range r.filters {
		if count == 0 {
			return nil
		}
		if r.group.proven[f.index] {
			continue
		}
		if f.rest > 0 {
			f.rest--
			continue
		}
		if err := r.apply(ctx, f); err != nil {
			return err
		}
		before := count
		count = kernel.Count(r.selected)
		f.seen = f.seen*0.75 + float64(before)
		f.passed = f.passed*0.75 + float64(count)
		if f.optional && !f.onCodes && f.seen > shortWindow && f.passed > uselessPassRate*f.seen {
			f.rest = max(f.rest, restWindows)
		}
	}
	if r.plan.TopK == nil || count == 0 {
		return nil
	}
	for _, f := range r.boundary.wanted {
		if err := r.apply(ctx, f); err != nil {
			return err
		}
		count = kernel.Count(r.selected)
	}
	if err := r.tighten(ctx, count); err != nil {
		return err
	}
	return r.applyBoundary(ctx, true)
}

// apply runs a filter over the window: on each page's codes if it can, and else on vectors.
func (r *Reader) apply(ctx context.Context, f *filter) error {
	f.onCodes = true
	if len(f.slots) != 1 || f.volatile || r.group.file.Inputs[f.slots[0]].kind != storedInput {
		f.onCodes = false
		return r.evaluate(ctx, f, 0, r.rows)
	}
	pieces, err := r.cut(ctx, f.slots[0], 0, r.rows)
	if err != nil {
		return err
	}
	var left []piece
	for _, p := range pieces {
		if r.applyToCodes(f, p) {
			continue
		}
		f.onCodes = false
		if f.bitmap != nil {
			r.applyBitmap(f, p)
		} else {
			left = append(left, p)
		}
	}
	for len(left) > 0 {
		run := left[0]
		for left = left[1:]; len(left) > 0 && left[0].from == run.to; left = left[1:] {
			run.to = left[0].to
		}
		if err := r.evaluate(ctx, f, run.from, run.to); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) applyToCodes(f *filter, p piece) bool {
	page, s := p.page, f.span
	bySpan := s != nil && (page.Width > 0 || s.everything() || s.nothing())
	if !bySpan && !r.buildTable(f, p) {
		return false
	}
	bits := r.bits(p)
	nullsPass := bySpan && s.nullsPass || !bySpan && f.table.nullsPass
	var nulls vector.Bitmap
	if nullsPass {
		nulls = r.selectedNulls(p, bits)
	}
	r.dropNulls(p, bits)
	switch {
	case bySpan && s.everything(), !bySpan && f.table.size == f.table.entries():
	case bySpan && s.nothing(), !bySpan && f.table.size == 0:
		clear(bits)
	case page.Width == 1:
		keep[uint8](bits, p, f, bySpan, 0, math.MaxUint8)
	case page.Width == 2:
		keep[uint16](bits, p, f, bySpan, 0, math.MaxUint16)
	case page.Width == 4:
		keep[int32](bits, p, f, bySpan, math.MinInt32, math.MaxInt32)
	default:
		keep[int64](bits, p, f, bySpan, math.MinInt64, math.MaxInt64)
	}
	for i, word := range nulls {
		bits[i] |= word
	}
	r.store(p, bits)
	return true
}

// validity returns the part of its page's validity that a piece covers, or nil. It may use scratch.
func (p piece) validity(scratch vector.Bitmap) vector.Bitmap {
	if p.page.Valid == nil || p.offset%64 == 0 {
		return p.page.Valid[min(p.offset/64, len(p.page.Valid)):]
	}
	return p.page.Valid.Extract(scratch, p.offset, p.offset+p.to-p.from)
}

// selectedNulls returns those of a piece's selected rows that are NULL, or nil if its page has none. It is valid until
// the next call.
func (r *Reader) selectedNulls(p piece, selected vector.Bitmap) vector.Bitmap {
	valid := p.validity(r.valid[:])
	if valid == nil {
		return nil
	}
	nulls := r.spare[:len(selected)]
	for i, word := range selected {
		nulls[i] = word &^ valid[i]
	}
	return nulls
}

func (r *Reader) dropNulls(p piece, selected vector.Bitmap) {
	if valid := p.validity(r.valid[:]); valid != nil {
		for i := range selected {
			selected[i] &= valid[i]
		}
	}
}

func (r *Reader) applyBitmap(f *filter, p piece) {
	bits := r.bits(p)
	page := p.page
	offset := p.page.Base - f.first
	r.dropNulls(p, bits)
	switch page.Width {
	case 1:
		kernel.KeepInBitmap(bits, rowsOf(p, page.Codes), offset, f.bitmap)
	case 2:
		kernel.KeepInBitmap(bits, rowsOf(p, kernel.View[uint16](page.Codes)), offset, f.bitmap)
	case 4:
		kernel.KeepInBitmap(bits, rowsOf(p, kernel.View[int32](page.Codes)), offset, f.bitmap)
	default:
		kernel.KeepInBitmap(bits, rowsOf(p, kernel.View[int64](page.Codes)), offset, f.bitmap)
	}
	r.store(p, bits)
}

// keep tests a piece's codes, which lie from least to most.
func keep[T kernel.Code](bits vector.Bitmap, p piece, f *filter, bySpan bool, least, most int64) {
	codes := rowsOf(p, kernel.View[T](p.page.Codes))
	var low, high int64
	switch {
	case bySpan:
		low = subtractClamped(f.span.low, p.page.Base)
		high = subtractClamped(f.span.high, p.page.Base)
	case f.table.size == 1:
		low, high = f.table.last, f.table.last
	default:
		kernel.KeepMembers(bits, codes, &f.table.members)
		return
	}
	if low > most || high < least {
		clear(bits)
	} else {
		kernel.KeepRange(bits, codes, T(max(low, least)), T(min(high, most)))
	}
}

func subtractClamped(a, b int64) int64 {
	switch difference := a - b; {
	case b > 0 && difference > a:
		return math.MinInt64
	case b < 0 && difference < a:
		return math.MaxInt64
	default:
		return difference
	}
}

func (t *table) entries() int {
	if t.dictionary != nil {
		return t.dictionary.Len
	}
	return byteValues
}

// buildTable evaluates a condition once for each value that a page's codes could stand for, if there are few such
// values compared with the page's rows. It reports whether the resulting table can be used.
func (r *Reader) buildTable(f *filter, p piece) bool {
	page := p.page
	t := &f.table
	slot := f.slots[0]
	columnType := r.plan.columns[slot].T
	if page.Dict == nil && (page.Width != 1 || columnType.Layout() == types.LayoutFloat) {
		return false
	}
	if t.built && t.dictionary == page.Dict && t.base == page.Base {
		return !t.failed
	}
	if page.Dict != nil && float64(p.count) < rowsPerEntry*float64(page.Dict.Len) || page.Dict == nil && p.count < 4*byteValues {
		return false
	}
	*t = table{dictionary: page.Dict, base: page.Base, built: true, members: t.members}
	t.members.Reset(t.entries())
	values := r.all.Columns[slot]
	for from := 0; from < t.entries(); from += r.all.Len {
		if page.Dict != nil {
			values.Slice(page.Dict, from, min(from+vector.DefaultBatchSize, page.Dict.Len))
			values.Type = columnType
		} else {
			fillWithByteValues(values, columnType, page.Base)
		}
		passed, err := r.pass(f, values.Len)
		t.failed = t.failed || err != nil
		for _, i := range passed {
			t.members.Add(from + int(i))
			t.size = t.size + 1
			t.last = int64(from) + int64(i)
		}
	}
	values.Fill(columnType, nil, 1)
	passed, err := r.pass(f, 1)
	t.failed = t.failed || err != nil
	t.nullsPass = len(passed) > 0
	return !t.failed
}

func fillWithByteValues(v *vector.Vector, t types.Type, base int64) {
	_, scale, _ := t.PrecisionScale()
	if t.Kind == types.KindNumeric {
		v.ResetScaled(t, scale, byteValues)
	} else {
		v.Reset(t, byteValues)
	}
	for i := range byteValues {
		if t.Kind == types.KindBool {
			v.Bools.Put(i, base+int64(i) != 0)
		} else {
			v.Ints[i] = base + int64(i)
		}
	}
}

// pass returns which of the first n rows of the reader's vectors pass a filter.
func (r *Reader) pass(f *filter, n int) ([]uint32, error) {
	if f.program == nil {
		f.program = eval.Compile(f.expr, r.plan.columns, r.plan.Env)
	}
	r.all.Len, r.passed = n, slices.Grow(r.passed[:0], n)
	return f.program.Select(&r.all, nil, r.passed)
}

// evaluate runs a filter on vectors of the selected rows from from up to to.
func (r *Reader) evaluate(ctx context.Context, f *filter, from, to int) error {
	for b := r.batchAt(from); b.count > 0 && b.from < to; b = r.batchAt(b.to) {
		p := piece{from: b.from, to: min(b.to, to), count: b.count}
		if p.to < b.to {
			b.to, b.count = p.to, kernel.Count(r.bits(p))
			if b.count == 0 {
				break
			}
			p.count = b.count
		}
		for _, slot := range f.slots {
			if err := r.gather(ctx, slot, b); err != nil {
				return err
			}
		}
		passed, err := r.pass(f, b.count)
		if err != nil && f.optional {
			// An optional filter must not raise the error: those rows may never reach the operator that owns the
			// condition.
			f.rest = math.MaxInt
			return nil
		}
		if err != nil {
			return err
		}
		if len(passed) < b.count {
			r.keepOnly(p, passed)
		}
	}
	return nil
}

// keepOnly narrows a piece's selection. passed holds indexes into its selected rows, and not into all its rows.
func (r *Reader) keepOnly(p piece, passed []uint32) {
	positions := r.positionsOf(p)
	bits := r.bits(p)
	if n := p.to - p.from; len(passed)*16 < n {
		clear(bits)
		for _, i := range passed {
			bits[positions[i]/64] |= 1 << (positions[i] % 64)
		}
	} else {
		// Setting bytes and packing them avoids a chain of writes to each word.
		r.flags = append(r.flags[:0], make([]uint8, n)...)
		flags := r.flags
		for _, i := range passed {
			flags[positions[i]] = 1
		}
		kernel.KeepRange(bits, flags, 1, 1)
	}
	r.store(p, bits)
}

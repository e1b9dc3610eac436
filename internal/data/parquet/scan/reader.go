package scan

import (
	"context"
	"sync"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// Reader turns windows into batches, for one goroutine.
type Reader struct {
	plan *Plan
	*workspace

	group   *RowGroup
	handle  storage.File
	source  parquet.Source
	cursors []cursor
	// fetched is what the reader last fetched for itself.
	fetched *storage.Fetch

	// Bit i of selected stands for row start+i of the row group. Those before next have been returned.
	selected          vector.Bitmap
	start, rows, next int
	// owed is the number of rows that the window spans, pruned ones included. Once the window has been read, they are
	// reported to the row group as finished.
	owed int

	filters  []*filter
	boundary boundaryFilters
	// all has a vector for every slot, and out the first of them.
	all, out vector.Batch
}

// workspace is the buffers that outlive a Reader.
type workspace struct {
	decoder parquet.Decoder
	// window backs Reader.selected; the others hold parts of it for a moment.
	window, part, spare, valid [longWindow / 64]uint64
	positions, passed          []uint32
	flags                      []uint8
	pieces                     []piece
	keys                       []int64
	bools                      []int32
	slice                      vector.Vector
	vectors                    []*vector.Vector
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// NewReader returns a reader that has no window yet. It must be closed.
func (p *Plan) NewReader() *Reader { return &Reader{plan: p} }

// prepare allocates the reader's buffers. It waits for the first window, because under a boundary most readers get
// none.
func (r *Reader) prepare() {
	p := r.plan
	r.workspace = workspaces.Get().(*workspace)
	r.cursors = make([]cursor, len(p.columns))
	for i, t := range expr.Types(p.columns) {
		if i == len(r.vectors) {
			r.vectors = append(r.vectors, vector.New(t))
		}
		r.vectors[i].Reset(t, 0)
	}
	r.all.Columns = r.vectors[:len(p.columns)]
	r.out.Columns = r.vectors[:p.Output:p.Output]
	for i := range p.conditions {
		r.filters = append(r.filters, &filter{condition: &p.conditions[i], index: i, optional: i >= p.required})
	}
}

// Close releases the reader's file and buffers. The last batch is no longer valid.
func (r *Reader) Close() {
	r.handle.Close()
	if r.workspace == nil {
		return
	}
	for i := range r.cursors {
		r.cursors[i].reset()
	}
	workspaces.Put(r.workspace)
	r.workspace = nil
}

// Start filters a window that was cut from a morsel.
func (r *Reader) Start(ctx context.Context, window Morsel) (err error) {
	if r.workspace == nil {
		r.prepare()
	}
	g := window.group
	if g != r.group {
		r.enter(g)
	}
	r.owed = window.Rows()
	r.start = window.to
	r.rows = 0
	r.next = 0
	r.selected = nil
	spans := g.spansFrom(window.from)
	if len(spans) == 0 || spans[0].from >= window.to {
		return nil
	}
	r.start = max(window.from, spans[0].from)
	r.rows = window.to - r.start
	r.selected = r.window[:(r.rows+63)/64]
	clear(r.selected)
	for ; len(spans) > 0 && spans[0].from < window.to; spans = spans[1:] {
		r.selected.Fill(max(spans[0].from-r.start, 0), min(spans[0].to-r.start, r.rows), true)
	}
	r.plan.Metrics.Add(profile.RowsRead, int64(kernel.Count(r.selected)))
	if !g.counted.Swap(true) {
		r.plan.Metrics.Add(profile.RowGroupsRead, 1)
	}
	if deleted := vector.Bitmap(g.file.Deleted); deleted != nil {
		first := int(g.file.Footer.RowGroups[g.index].FirstRow) + r.start
		for i, word := range deleted.Extract(r.part[:], first, first+r.rows) {
			r.selected[i] &^= word
		}
	}
	for i := range r.cursors {
		r.cursors[i].dropOutside(r.start, window.to)
	}
	if r.handle.Remote() && !g.hasBytes {
		if err := r.fetch(ctx, rowSpan{r.start, window.to}); err != nil {
			return err
		}
	}
	return r.filter(ctx)
}

func (r *Reader) enter(g *RowGroup) {
	if r.group == nil || g.file != r.group.file {
		r.handle.Close()
		r.handle = g.file.Storage
	}
	r.boundary.enter(r.group, g)
	r.group = g
	r.fetched.Release()
	r.source = parquet.Source{File: &r.handle, Fetched: g.extents}
	for i := range r.cursors {
		r.cursors[i].reset()
	}
}

// Next returns the window's next batch, or nil when there is none.
func (r *Reader) Next(ctx context.Context) (*vector.Batch, error) {
	if r.plan.TopK != nil && r.next < r.rows && r.plan.Cutoff() != r.boundary.cutoff {
		r.selected.Fill(0, r.next, false)
		if err := r.applyBoundary(ctx, true); err != nil {
			return nil, err
		}
	}
	b := r.batchAt(r.next)
	r.next = b.to
	if b.count == 0 {
		r.group.finish(r.owed)
		r.owed = 0
		return nil, nil
	}
	for slot := range r.out.Columns {
		if err := r.gather(ctx, slot, b); err != nil {
			return nil, err
		}
	}
	r.out.Len = b.count
	return &r.out, nil
}

// batch is the selected rows among some of a window's.
type batch struct{ from, to, count int }

// batchAt returns the first batch at or after a row of the window. It is empty if there is none.
func (r *Reader) batchAt(row int) batch {
	from := firstWord(r.selected, row)
	to, count := take(r.selected, from, r.group.batchRows)
	return batch{from: from, to: min(to, r.rows), count: count}
}

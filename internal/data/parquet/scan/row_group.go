package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// RowGroup is a row group that its statistics could not rule out. Its morsels' readers share it.
type RowGroup struct {
	// Rank is the best key that it could hold.
	Rank prune.Rank

	file  *File
	index int
	rows  int
	// batchRows and window are the plan's, or less if the rows are very wide.
	batchRows, window int
	zone              prune.Zone
	// proven marks the conditions that every row passes.
	proven []bool
	// spans are the rows that the page indexes left, in order.
	spans  []rowSpan
	chunks []chunk

	// hasBytes says that no reader need make a request: what it reads is in extents or in a cache. fetched counts the extents
	// against the query's memory until no row is unread.
	hasBytes bool
	extents  []storage.Extent
	fetched  *storage.Fetch
	unread   atomic.Int64
	counted  atomic.Bool
	// sharedKeys are the values that all the rows have in a boundary's leading keys, as a day's file has one ts::date.
	sharedKeys []any
	// wanted are conditions that the rows pass for which a boundary's own condition still asks.
	wanted []condition
	// rivals counts the pages of a boundary's first key that are likely to be read, however good the rows of the best one.
	rivals int
	// queued counts its morsels in a Queue.
	queued int
}

type rowSpan struct{ from, to int }

// chunk is what a row group's readers share of one column.
type chunk struct {
	mu         sync.Mutex
	list       *parquet.PageList
	dictionary *parquet.Dictionary
	// counted marks the pages that the counters include.
	counted []bool
}

// RowGroups returns those of a file's row groups that may hold a row that passes. outer is what
// the table knows of the file.
func (p *Pruner) RowGroups(file *File, outer prune.Zone) []*RowGroup {
	if g := p.standIn(file, outer); g != nil {
		return []*RowGroup{g}
	}
	var groups []*RowGroup
	var guarantees []prune.Guarantee
	plan := p.plan
	for index, stored := range file.Footer.RowGroups {
		g := &RowGroup{file: file, index: index, rows: stored.Rows, zone: plan.NewZone(), proven: make([]bool, len(plan.conditions))}
		for _, slot := range plan.Judged {
			switch input := &file.Inputs[slot]; input.kind {
			case storedInput:
				g.zone[slot] = input.column.Bounds(index).Within(plan.columns[slot].T, outer[slot])
			case constantInput:
				g.zone[slot] = prune.Only(input.value)
			case positionInput:
				g.zone[slot] = prune.Bounds{Min: stored.FirstRow, Max: stored.FirstRow + int64(stored.Rows) - 1, NoNulls: true}
			}
		}
		fate := p.test(g.zone, nil, g.proven)
		if fate.Pruned() {
			plan.CountPruned(RowGroups, fate, 1)
			continue
		}
		if file.Deleted == nil && len(file.Footer.RowGroups) > 1 {
			guarantees = p.Vouch(guarantees, g.zone, fate, int64(stored.Rows))
		}
		g.Rank = p.Rank(g.zone)
		groups = append(groups, g)
	}
	plan.Seed(guarantees)
	return groups
}

// Open returns the morsels of a row group that its bloom filters and page indexes leave. Under a
// boundary there is one for each page of the first key; otherwise there is at most one.
func (p *Pruner) Open(ctx context.Context, g *RowGroup) ([]Morsel, error) {
	handle := g.file.Storage
	defer handle.Close()
	g.chunks = make([]chunk, len(g.file.Inputs))
	if err := g.fitBatches(p.plan); err != nil {
		return nil, err
	}
	if fate, err := p.testBloomFilters(ctx, g, &handle); err != nil || fate.Pruned() {
		p.plan.CountPruned(RowGroups, fate, 1)
		return nil, err
	}
	g.wanted = p.stillWanted(g.zone)
	g.sharedKeys = p.sharedKeys(g.zone)
	morsels, err := p.prunePages(ctx, g, &handle)
	if err != nil || len(morsels) == 0 {
		return nil, err
	}
	for _, m := range morsels {
		g.unread.Add(int64(m.Rows()))
	}
	if handle.Remote() {
		err = g.fetchAhead(ctx, p.plan, &handle)
	}
	return morsels, err
}

// fitBatches bounds the bytes of a batch and of a window, going by the row group's average row. Strings and nested values
// count, and other values only if there are very many columns.
func (g *RowGroup) fitBatches(plan *Plan) error {
	const batchesPerWindow = longWindow / vector.DefaultBatchSize
	const freeColumns, valueBytes = 128, 8
	bytes := int64(valueBytes * max(len(g.file.Inputs)-freeColumns, 0) * g.rows)
	for i := range g.file.Inputs {
		switch input := &g.file.Inputs[i]; {
		case input.kind == storedInput && input.column.Type.Layout() == types.LayoutString:
			bytes += input.column.DecodedBytes(g.index)
		case input.kind == nestedInput:
			nested, err := g.file.Footer.Nested(input.node, input.field)
			if err != nil {
				return err
			}
			bytes += nested.DecodedBytes(g.index)
		}
	}
	fitting := max(int(vector.BatchBytes*int64(g.rows)/max(bytes, 1)), 1)
	g.batchRows = min(plan.BatchSize, fitting)
	g.window = plan.window
	for g.window > batchesPerWindow*fitting {
		g.window /= 2
	}
	return nil
}

func (p *Pruner) testBloomFilters(ctx context.Context, g *RowGroup, handle *storage.File) (Fate, error) {
	var asked []int
	for i, c := range p.plan.conditions {
		for _, slot := range c.slots {
			input := &g.file.Inputs[slot]
			if !g.proven[i] && p.plan.prunesBy(i) && input.kind == storedInput && input.column.HasBloomFilter(g.index) &&
				asksForValues(c.expr, p.plan.columns[slot]) {
				asked = union(asked, []int{slot})
			}
		}
	}
	if asked == nil {
		return Partial, nil
	}
	for _, slot := range asked {
		filter, err := g.file.Inputs[slot].column.BloomFilter(ctx, p.plan.caches.Metadata, handle, g.index)
		if err != nil {
			return Partial, err
		}
		g.zone[slot].Members = filter
	}
	return p.test(g.zone, g.proven, nil), nil
}

// asksForValues reports whether a condition tests a column for equality with constants, which a bloom filter can
// answer.
func asksForValues(e expr.Expr, column *expr.Column) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.In:
			return expr.Equal(e.Arg, column)
		case *expr.Compare:
			return e.Op == function.Equal && expr.Columns(e).Len() == 1 && expr.Columns(e).Has(column.ID)
		}
		return false
	})
}

// indexedColumn walks the pages of a column that has a page index.
type indexedColumn struct {
	slot   int
	pages  []parquet.PageLocation
	bounds []prune.Bounds
	at     int
	// needed says that some row of the current page has survived pruning.
	needed bool
}

func (p *Pruner) indexedColumns(ctx context.Context, g *RowGroup, handle *storage.File) ([]indexedColumn, error) {
	plan := p.plan
	slots := slices.Clone(plan.keySlots)
	for i := range plan.conditions {
		if !g.proven[i] && plan.prunesBy(i) {
			slots = union(slots, plan.conditions[i].slots)
		}
	}
	var columns []indexedColumn
	for _, slot := range slots {
		input := &g.file.Inputs[slot]
		if input.kind != storedInput || !input.column.Chunk(g.index).HasColumnIndex() {
			continue
		}
		list, err := g.pageList(ctx, plan, &parquet.Source{File: handle}, slot)
		if err != nil {
			return nil, err
		}
		bounds, err := input.column.PageBounds(ctx, plan.caches.Metadata, handle, g.index, len(list.Pages))
		if err != nil {
			return nil, err
		}
		columns = append(columns, indexedColumn{slot: slot, pages: list.Pages, bounds: bounds})
	}
	return columns, nil
}

// prunePages judges each run of rows in which no indexed column starts a new page.
//
//	a: |-----|-----|-----|
//	b: |--------|--------|
//	   |  1  |2 |3 |  4  |
func (p *Pruner) prunePages(ctx context.Context, g *RowGroup, handle *storage.File) ([]Morsel, error) {
	plan := p.plan
	columns, err := p.indexedColumns(ctx, g, handle)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		g.spans = []rowSpan{{0, g.rows}}
		return []Morsel{{Rank: g.Rank, group: g, rowSpan: g.spans[0]}}, nil
	}
	byPage := plan.hasBoundary() && len(plan.keySlots) > 0 && columns[0].slot == plan.keySlots[0]
	zone := slices.Clone(g.zone)
	var morsels []Morsel
	var best bestPage
	for from := 0; from < g.rows; {
		to := g.rows
		for i := range columns {
			c := &columns[i]
			for c.pages[c.at].To <= from {
				c.at = c.at + 1
				c.needed = false
			}
			zone[c.slot] = c.bounds[c.at].Within(plan.columns[c.slot].T, g.zone[c.slot])
			to = min(to, c.pages[c.at].To)
		}
		fate := p.test(zone, g.proven, nil)
		if !fate.Pruned() {
			g.keep(from, to)
			rank := p.Rank(zone)
			if len(morsels) == 0 || byPage && !columns[0].needed {
				morsels = append(morsels, Morsel{Rank: rank, IsPage: byPage, group: g, rowSpan: rowSpan{from, to}})
			}
			if byPage {
				best.consider(plan, rank, zone)
			}
			last := &morsels[len(morsels)-1]
			last.to = to
			if plan.TopK != nil && rank.Compare(last.Rank, plan.TopK.Keys) < 0 {
				last.Rank = rank
			}
		}
		for i := range columns {
			c := &columns[i]
			c.needed = c.needed || !fate.Pruned()
			if !c.needed && c.pages[c.at].To == to {
				plan.CountPruned(Pages, fate, 1)
			}
		}
		from = to
	}
	g.rivals = p.countRivals(best, morsels)
	return morsels, nil
}

func (g *RowGroup) keep(from, to int) {
	if n := len(g.spans); n > 0 && g.spans[n-1].to == from {
		g.spans[n-1].to = to
	} else {
		g.spans = append(g.spans, rowSpan{from, to})
	}
}

// spansFrom returns the spans that end after a row.
func (g *RowGroup) spansFrom(row int) []rowSpan {
	i, _ := slices.BinarySearchFunc(g.spans, row+1, func(s rowSpan, row int) int { return s.to - row })
	return g.spans[i:]
}

func (g *RowGroup) pageList(ctx context.Context, plan *Plan, source *parquet.Source, slot int) (list *parquet.PageList, err error) {
	c := &g.chunks[slot]
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.list == nil {
		c.list, err = g.file.Inputs[slot].column.PageList(ctx, plan.caches.Metadata, source, g.index)
	}
	return c.list, err
}

// Morsel is rows of one row group.
type Morsel struct {
	// Rank is the best key that it could hold.
	Rank prune.Rank
	// IsPage says that it is a page of the boundary's first key.
	IsPage bool

	group *RowGroup
	rowSpan
}

// Rows returns the morsel's length, with any rows inside it that were pruned.
func (m *Morsel) Rows() int { return m.to - m.from }

// drop empties a morsel whose rows will not be read.
func (m *Morsel) drop() {
	m.group.finish(m.Rows())
	*m = Morsel{}
}

// cutWindow removes at most length rows from the front of a morsel and returns them, as a window for a Reader.
func (m *Morsel) cutWindow(length int) Morsel {
	window := *m
	start := m.to
	if spans := m.group.spansFrom(m.from); len(spans) > 0 {
		start = max(m.from, spans[0].from)
	}
	window.to = min(m.to, (start/length+1)*length)
	m.from = window.to
	return window
}

// split cuts off about the second half of a morsel, if it has a window of that length or more.
func (m *Morsel) split(length int) (half Morsel, ok bool) {
	if m.Rows() < length {
		return Morsel{}, false
	}
	half = *m
	half.from = max(m.from, (m.from+m.Rows()/2)/length*length)
	m.to = half.from
	return half, true
}

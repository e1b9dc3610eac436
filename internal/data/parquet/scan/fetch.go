package scan

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// maxHopefulFetch is the most of a row group that is fetched at once by a scan that may stop early. Below this size,
// another round trip would cost more than fetching bytes that go unused.
const maxHopefulFetch = 4 << 20

// fetchAhead fetches all that a remote row group's readers will need, if they are likely to need it
// all and there is memory for it. Otherwise each fetches for its own window.
func (g *RowGroup) fetchAhead(ctx context.Context, plan *Plan, handle *storage.File) error {
	ranges, err := g.missing(ctx, plan, handle, rowSpan{0, g.rows})
	if err != nil {
		return err
	}
	for _, input := range g.file.Inputs {
		if input.kind == nestedInput {
			nested, err := g.file.Footer.Nested(input.node, input.field)
			if err != nil {
				return err
			}
			ranges = nested.Ranges(ranges, plan.caches, g.index)
		}
	}
	var size int64
	for _, r := range ranges {
		size += r.End - r.Start
	}
	if size > maxHopefulFetch {
		if plan.TopK != nil || plan.Limit > 0 {
			return nil
		}
		if account := plan.Memory; account != nil {
			if account.Used()+size > account.Limit()/4 || !account.TryReserve(size) {
				return nil
			}
			g.reserved = size
		}
	}
	g.fetched, err = parquet.Fetch(ctx, handle, ranges)
	return err
}

// finish records that some rows have been read.
func (g *RowGroup) finish(plan *Plan, rows int) {
	if g.unread.Add(-int64(rows)) == 0 && g.reserved > 0 {
		plan.Memory.Release(g.reserved)
	}
}

// missing returns the byte ranges that reading the rows may need, leaving out the pages that are already cached.
func (g *RowGroup) missing(ctx context.Context, plan *Plan, handle *storage.File, rows rowSpan) (ranges []storage.Range, err error) {
	for slot := range g.file.Inputs {
		input := &g.file.Inputs[slot]
		if input.kind != storedInput || !g.needs(plan, slot) {
			continue
		}
		chunk := input.column.Chunk(g.index)
		list, known := storage.Peek[*parquet.PageList](plan.caches.Metadata, input.column.ListKey(g.index))
		if !known && !chunk.HasOffsetIndex() {
			ranges = append(ranges, chunk.Bytes)
			continue
		}
		if !known {
			if list, err = g.pageList(ctx, plan, &parquet.Source{File: handle}, slot); err != nil {
				return nil, err
			}
		}
		before := len(ranges)
		for i := list.Find(rows.from); i < len(list.Pages) && list.Pages[i].From < rows.to; i++ {
			page := list.Pages[i]
			spans := g.spansFrom(page.From)
			if _, cached := storage.Peek[*parquet.Page](
				plan.caches.Data,
				input.column.Key(pageKind, g.index, i),
			); !cached && len(spans) > 0 &&
				spans[0].from < page.To {
				ranges = append(ranges, page.Bytes)
			}
		}
		if len(ranges) > before && list.Dictionary.End > list.Dictionary.Start {
			ranges = append(ranges, list.Dictionary)
		}
	}
	return ranges, nil
}

// needs reports whether a slot's column must be read: it is an output or a sort key, or a condition tests it that the
// statistics have not already proven true.
func (g *RowGroup) needs(plan *Plan, slot int) bool {
	if slot < plan.Output || slices.Contains(plan.keySlots, slot) {
		return true
	}
	for i := range plan.conditions {
		if !g.proven[i] && slices.Contains(plan.conditions[i].slots, slot) {
			return true
		}
	}
	return false
}

package scan

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

const pageKind = "page"

// cursor is one reader's state for one column of its row group.
type cursor struct {
	list *parquet.PageList
	// held are the decoded pages that overlap the window.
	held []heldPage

	nested *parquet.Nested
	// whole is what nested has read. The slot may be only a member of it.
	whole *vector.Vector
}

type heldPage struct {
	*parquet.Page
	index int
}

func (c *cursor) reset() {
	for _, page := range c.held {
		page.Release()
	}
	if c.nested != nil {
		c.nested.Close()
	}
	*c = cursor{held: c.held[:0]}
}

func (c *cursor) dropOutside(from, to int) {
	if c.nested != nil {
		c.nested.KeepOnly(from, to)
	}
	c.held = slices.DeleteFunc(c.held, func(page heldPage) bool {
		at := c.list.Pages[page.index]
		outside := at.To <= from || at.From >= to
		if outside {
			page.Release()
		}
		return outside
	})
}

// piece is the part of a window that lies in one page. count is how many of its rows are selected.
type piece struct {
	page *parquet.Page
	// The piece is rows [from, to) of the window, and starts at row offset of the page.
	from, to, offset int
	count            int
}

// cut splits rows [from, to) of the window at a column's page boundaries. It returns only the pieces that have selected
// rows, and decodes only their pages. The result is valid until the next call.
func (r *Reader) cut(ctx context.Context, slot, from, to int) (pieces []piece, err error) {
	c := &r.cursors[slot]
	if c.list == nil {
		if c.list, err = r.group.pageList(ctx, r.plan, &r.source, slot); err != nil {
			return nil, err
		}
	}
	pieces = r.pieces[:0]
	for index := c.list.Find(r.start + from); from < to; index++ {
		at := &c.list.Pages[index]
		p := piece{from: from, to: min(to, at.To-r.start), offset: r.start + from - at.From}
		p.count = kernel.Count(r.bits(p))
		if p.count > 0 {
			if p.page, err = r.page(ctx, slot, index); err != nil {
				return nil, err
			}
			pieces = append(pieces, p)
		}
		from = p.to
	}
	r.pieces = pieces
	return pieces, nil
}

// bits returns a piece's part of the selection, which may be the selection's own memory. It is
// valid until the next call.
func (r *Reader) bits(p piece) vector.Bitmap {
	if p.from%64 == 0 && (p.to%64 == 0 || p.to == r.rows) {
		return r.selected[p.from/64 : (p.to+63)/64]
	}
	return r.selected.Extract(r.part[:], p.from, p.to)
}

// store writes back bits that a filter has changed.
func (r *Reader) store(p piece, bits vector.Bitmap) {
	if &bits[0] == &r.part[0] {
		r.selected.Deposit(bits, p.from, p.to)
	}
}

func (r *Reader) page(ctx context.Context, slot, index int) (page *parquet.Page, err error) {
	c := &r.cursors[slot]
	for i := len(c.held) - 1; i >= 0; i-- {
		if c.held[i].index == index {
			return c.held[i].Page, nil
		}
	}
	column := &r.group.file.Inputs[slot].column
	group := r.group.index
	decode := func() (*parquet.Page, error) {
		if r.group.rivals > 0 {
			r.plan.HeadStart.End() // Decoding a page takes longer than starting another worker.
		}
		dictionary, err := r.dictionary(ctx, slot)
		if err != nil {
			return nil, err
		}
		return r.decoder.Page(ctx, column, &r.source, group, c.list.Pages[index], dictionary)
	}
	if cache := r.plan.caches.Data; cache == nil {
		page, err = decode()
	} else {
		page, err = storage.Get(ctx, cache, column.Key(pageKind, group, index), func() (*parquet.Page, int64, error) {
			page, err := decode()
			if err != nil {
				return nil, 0, err
			}
			defer page.Release()
			compact, size := page.Compact()
			return compact, size, nil
		})
	}
	if err != nil {
		return nil, err
	}
	c.held = append(c.held, heldPage{page, index})
	r.group.chunks[slot].count(r.plan.Metrics, index)
	return page, nil
}

// count adds a page to the counters, once however many readers use it.
func (c *chunk) count(metrics *profile.Metrics, index int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counted == nil {
		c.counted = make([]bool, len(c.list.Pages))
		metrics.Add(profile.BytesRead, c.list.Dictionary.End-c.list.Dictionary.Start)
	}
	if !c.counted[index] {
		c.counted[index] = true
		metrics.Add(profile.PagesRead, 1)
		metrics.Add(profile.BytesRead, c.list.Pages[index].Bytes.End-c.list.Pages[index].Bytes.Start)
	}
}

// dictionary returns a chunk's dictionary, or nil. All its readers get the same one, so that what
// operators remember about a dictionary holds for the whole chunk.
func (r *Reader) dictionary(ctx context.Context, slot int) (_ *parquet.Dictionary, err error) {
	c := &r.group.chunks[slot]
	column := &r.group.file.Inputs[slot].column
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := c.list.Dictionary; c.dictionary == nil && at.End > at.Start {
		c.dictionary, err = r.decoder.CachedDictionary(ctx, r.plan.caches.Data, column, &r.source, r.group.index, at)
	}
	return c.dictionary, err
}

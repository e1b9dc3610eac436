package parquet

import (
	"context"
	"errors"
	"slices"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// leafReader takes the levels and values of any rows of one leaf of a nested column.
type leafReader struct {
	column     Column
	list       *PageList
	dictionary *Dictionary
	// firstRows has, for each page so far, the count of rows that start before it. The page list may not tell that for a
	// leaf within a list, and it is then learned by decoding the pages in turn.
	firstRows []int
	held      []heldLevels

	// What take has found. starts has the first level of each row, and then the count of levels.
	definitions, repetitions []uint8
	starts                   []int32
	parts                    []valuePart
	// positions lists, for each of the parts in turn, the values that were taken from its page.
	positions []rowRun
	count     int

	rows               []uint32
	page, dense, whole vector.Vector
}

type heldLevels struct {
	*levelPage
	index, firstRow int
}

// rowRun is rows, or values, from from up to to.
type rowRun struct{ from, to int }

// valuePart is the values that were taken from one page: positions[first:] up to the next part's.
type valuePart struct {
	page  *Page
	first int
}

var errLevels = errors.New("the leaves of a nested column disagree")

func (l *leafReader) isIndexed(group int) bool {
	return l.column.node.repetition == 0 || l.column.Chunk(group).HasOffsetIndex()
}

// keepOnly releases the pages that hold no part of some rows.
func (l *leafReader) keepOnly(from, to int) {
	l.held = slices.DeleteFunc(l.held, func(h heldLevels) bool {
		outside := h.firstRow+h.rows() <= from || h.firstRow > to
		if outside {
			h.values.Release()
		}
		return outside
	})
}

// pageOf returns the page in which a row starts.
func (n *Nested) pageOf(ctx context.Context, l *leafReader, row int) (_ heldLevels, err error) {
	for _, h := range slices.Backward(l.held) {
		if row >= h.firstRow && row < h.firstRow+h.rows() {
			return h, nil
		}
	}
	if l.list == nil {
		if l.list, err = l.column.PageList(ctx, n.Caches.Metadata, n.Source, n.Group); err != nil {
			return heldLevels{}, err
		}
		l.firstRows = []int{0}
	}
	if l.isIndexed(n.Group) {
		return n.page(ctx, l, l.list.Find(row))
	}
	after, _ := slices.BinarySearch(l.firstRows, row+1)
	for index := after - 1; ; index++ {
		held := len(l.held)
		h, err := n.page(ctx, l, index)
		if err != nil || row < h.firstRow+h.rows() {
			return h, err
		}
		if len(l.held) > held {
			h.values.Release()
			l.held = l.held[:held]
		}
	}
}

// page returns a page whose first row is known, and holds it.
func (n *Nested) page(ctx context.Context, l *leafReader, index int) (h heldLevels, err error) {
	if i := slices.IndexFunc(l.held, func(h heldLevels) bool { return h.index == index }); i >= 0 {
		return l.held[i], nil
	}
	if index >= len(l.list.Pages) {
		return h, l.column.corrupt(errPageList)
	}
	at := l.list.Pages[index]
	if h.levelPage, err = n.load(ctx, l, index); err != nil {
		return h, err
	}
	h.index = index
	h.firstRow = at.From
	n.Counted(at.Bytes.End - at.Bytes.Start)
	switch {
	case !l.isIndexed(n.Group):
		h.firstRow = l.firstRows[index]
		if index+1 == len(l.firstRows) {
			l.firstRows = append(l.firstRows, h.firstRow+h.rows())
		}
	case h.rows() != at.To-at.From || h.starts[0] != 0:
		err = l.column.corrupt(errPageList)
	}
	l.held = append(l.held, h)
	return h, err
}

func (n *Nested) load(ctx context.Context, l *leafReader, index int) (*levelPage, error) {
	decode := func() (_ *levelPage, err error) {
		if at := l.list.Dictionary; l.dictionary == nil && at.End > at.Start {
			if l.dictionary, err = n.Decoder.CachedDictionary(ctx, n.Caches.Data, &l.column, n.Source, n.Group, at); err != nil {
				return nil, err
			}
		}
		return n.Decoder.levelPage(ctx, &l.column, n.Source, n.Group, l.list.Pages[index].Bytes, l.dictionary)
	}
	if n.Caches.Data == nil {
		return decode()
	}
	return storage.Get(ctx, n.Caches.Data, l.column.Key(levelPageKind, n.Group, index), func() (*levelPage, int64, error) {
		page, err := decode()
		if err != nil {
			return nil, 0, err
		}
		defer page.values.Release()
		compact, size := page.compact()
		return compact, size, nil
	})
}

const levelPageKind = "level page"

// take finds the levels and the values of some runs of rows.
func (n *Nested) take(ctx context.Context, l *leafReader, runs []rowRun) (err error) {
	l.definitions = l.definitions[:0]
	l.repetitions = l.repetitions[:0]
	l.starts = l.starts[:0]
	l.parts = l.parts[:0]
	l.positions = l.positions[:0]
	l.count = 0
	var h heldLevels
	for _, run := range runs {
		for row := run.from; row < run.to; {
			if h.levelPage == nil || row >= h.firstRow+h.rows() {
				if h, err = n.pageOf(ctx, l, row); err != nil {
					return err
				}
			}
			first, last := row-h.firstRow, min(run.to-h.firstRow, h.rows())
			shift := int32(len(l.definitions)) - h.starts[first]
			for _, start := range h.starts[first:last] {
				l.starts = append(l.starts, start+shift)
			}
			l.add(h.levelPage, h.starts[first], h.starts[last])
			row = h.firstRow + last
			if last == h.rows() && !l.isIndexed(n.Group) {
				if err := n.finishRow(ctx, l, h.index+1); err != nil {
					return err
				}
			}
		}
	}
	l.starts = append(l.starts, int32(len(l.definitions)))
	return nil
}

// finishRow adds what the pages from index on hold of a row that started before them.
func (n *Nested) finishRow(ctx context.Context, l *leafReader, index int) error {
	for ; index < len(l.list.Pages); index++ {
		h, err := n.page(ctx, l, index)
		if err != nil {
			return err
		}
		l.add(h.levelPage, 0, h.starts[0])
		if h.rows() > 0 {
			break
		}
	}
	return nil
}

// add takes a range of a page's levels.
func (l *leafReader) add(p *levelPage, from, to int32) {
	if len(p.definitions) > 0 {
		l.definitions = append(l.definitions, p.definitions[from:to]...)
	} else {
		at := len(l.definitions)
		l.definitions = slices.Grow(l.definitions, int(to-from))[:at+int(to-from)]
		fill(l.definitions[at:], uint8(l.column.node.definition))
	}
	if len(p.repetitions) > 0 {
		l.repetitions = append(l.repetitions, p.repetitions[from:to]...)
	}
	values := rowRun{int(p.valuesBefore(from)), int(p.valuesBefore(to))}
	if values.from == values.to {
		return
	}
	l.count += values.to - values.from
	if len(l.parts) == 0 || l.parts[len(l.parts)-1].page != p.values {
		l.parts = append(l.parts, valuePart{page: p.values, first: len(l.positions)})
	}
	l.positions = append(l.positions, values)
}

// values returns the values that take found, of which there is at least one. Strings from one page keep their codes.
func (l *leafReader) values() *vector.Vector {
	t := l.column.Type
	l.whole.Reset(t, 0)
	for i, part := range l.parts {
		runs := l.positions[part.first:]
		if i+1 < len(l.parts) {
			runs = l.positions[part.first:l.parts[i+1].first]
		}
		first, taken := runs[0].from, &l.page
		part.page.Slice(taken, t, first, runs[len(runs)-1].to)
		if len(runs) > 1 {
			l.rows = l.rows[:0]
			for _, run := range runs {
				l.rows = vector.Sequence(l.rows, run.from-first, run.to-first)
			}
			l.dense.Gather(taken, l.rows)
			taken = &l.dense
		}
		if len(l.parts) == 1 {
			return taken
		}
		l.whole.Append(taken, nil)
	}
	return &l.whole
}

package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

const (
	// maxHopefulFetch is the most of a row group that is fetched at once by a scan that may stop early. Below this size,
	// another round trip would cost more than fetching bytes that go unused.
	maxHopefulFetch = 4 << 20
	// smallFile is the size up to which a remote file is fetched whole with its footer, for the same reason.
	smallFile = 2 << 20
	// A scan that has many files on their way is held up by their bytes, and no longer by round trips. Once it has
	// fetched mostUnusedBytes of columns that it does not read, it fetches whole only files up to tinyFile.
	tinyFile        = 256 << 10
	mostUnusedBytes = 8 << 20
)

// OpenFile reads the footer of a file of the given size, whose contents key identifies. likely is nil, or has the ranges
// in which the scan's columns are expected. If that is wrong, it costs only time.
func (p *Plan) OpenFile(ctx context.Context, handle storage.File, size int64, key string, likely []storage.Range) (file *File, err error) {
	file = &File{Storage: handle}
	if !p.DataCache {
		file.Storage = handle.Uncached()
	}
	if handle.Remote() && size > 0 {
		var ranges []storage.Range
		if parquet.LacksFooter(p.caches.Metadata, &handle, size, key) {
			ranges = p.withFooter(size, likely)
		}
		if file.first, err = p.fetch(ctx, storage.Key{File: key}, &file.Storage, ranges); err != nil {
			return nil, err
		}
		file.isUseUnknown = likely == nil
	}
	if file.first != nil {
		file.Storage = file.Storage.Holding(file.first.Extents...)
		handle = file.Storage
	}
	defer handle.Close()
	file.Footer, err = parquet.ReadFooter(ctx, p.caches.Metadata, &handle, size, key)
	return file, err
}

// withFooter returns what to fetch in the round trip that gets a file's footer, or nil if that is the footer alone.
func (p *Plan) withFooter(size int64, likely []storage.Range) []storage.Range {
	used := storage.TotalLength(likely)
	switch {
	case size <= tinyFile || size <= smallFile && p.unusedBytes.Load() < mostUnusedBytes:
		if likely != nil {
			p.noteUnused(size, used)
		}
		return []storage.Range{{End: size}}
	case likely != nil && used <= smallFile:
		return append(likely, parquet.RemoteTail(size))
	}
	return nil
}

// fetch returns what was fetched under a key before the scan's turn, or else fetches some ranges. It returns nil if there
// are none, or no memory for them.
func (p *Plan) fetch(ctx context.Context, key storage.Key, handle *storage.File, ranges []storage.Range) (*storage.Fetch, error) {
	if !p.isEarly {
		if fetch := p.Fetcher.Claim(ctx, key); fetch != nil {
			return fetch, nil
		}
	}
	switch {
	case len(ranges) == 0:
		return nil, nil
	case p.isEarly:
		return p.Fetcher.Early(ctx, key, handle, ranges)
	}
	return p.Fetcher.Try(ctx, handle, ranges)
}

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
	key := g.file.Footer.Key(plan.bytesKind(), g.index)
	kept, _ := storage.Peek[[]storage.Extent](plan.caches.Data, key)
	if len(ranges) == 0 && kept != nil {
		storage.Take[[]storage.Extent](plan.caches.Data, key)
	}
	g.extents = kept
	if len(ranges) > 0 && holdsAll(kept, ranges) {
		g.hasBytes = true
		return nil
	}
	ranges = handle.Lacking(ranges...)
	g.hasBytes = len(ranges) == 0
	if plan.mayStopEarly() && !plan.isWide.Load() && storage.TotalLength(ranges) > maxHopefulFetch {
		ranges = nil
	}
	if g.fetched, err = plan.fetch(ctx, key, handle, ranges); err != nil {
		return err
	}
	if fetched := cmp.Or(g.fetched, g.file.first); fetched != nil {
		g.extents = fetched.Extents
		g.hasBytes = g.hasBytes || g.fetched != nil
		plan.keepBytes(key, handle, g.extents)
	}
	return nil
}

// keepBytes stands in for a disk cache. A scan that skips rows never decodes some of the pages that it fetched. They are
// missing from the cache of pages, so the same query would fetch them again.
func (p *Plan) keepBytes(key storage.Key, handle *storage.File, extents []storage.Extent) {
	if handle.IsCachedOnDisk() || p.isEarly || len(p.conditions) == 0 && !p.mayStopEarly() {
		return
	}
	var size int64
	for _, extent := range extents {
		size += extent.Length()
	}
	p.caches.Data.Put(key, extents, size)
}

func holdsAll(extents []storage.Extent, ranges []storage.Range) bool {
	source := parquet.Source{Fetched: extents}
	return !slices.ContainsFunc(ranges, func(r storage.Range) bool { return !source.Holds(r) })
}

// storedBytes is what the row group's columns, apart from nested ones, take in the file.
func (g *RowGroup) storedBytes() (bytes int64) {
	for slot := range g.file.Inputs {
		if input := &g.file.Inputs[slot]; input.kind == storedInput {
			bytes += input.column.Chunk(g.index).Bytes.Length()
		}
	}
	return bytes
}

// finish records that some rows have been read, or never will be.
func (g *RowGroup) finish(rows int) {
	if rows > 0 && g.unread.Add(-int64(rows)) == 0 {
		g.release()
	}
}

// release lets go of the bytes that were fetched for the row group. It is called once.
func (g *RowGroup) release() {
	g.fetched.Release()
	g.fetched = nil
	g.extents = nil
	g.file.release()
}

// noteUnused records what a scan does not read of a file that it fetches whole, if that is most of the file.
func (p *Plan) noteUnused(size, used int64) {
	unused := size - used
	if unused > size/2 {
		p.unusedBytes.Add(unused)
	}
}

// release ends one use of the bytes that were fetched with the footer.
func (f *File) release() {
	if f.first != nil && f.uses.Add(-1) == 0 {
		f.first.Release()
	}
}

// fetch gets the bytes of a window of a row group that was not fetched at once, unless the last fetch included them. It also
// fetches those of the next few windows. A scan that may stop early does so only once its first fetch has not been enough.
func (r *Reader) fetch(ctx context.Context, rows rowSpan) error {
	const windowsAhead = 8
	lacking := func(rows rowSpan) ([]storage.Range, error) {
		ranges, err := r.group.missing(ctx, r.plan, &r.handle, rows)
		return r.handle.Lacking(ranges...), err
	}
	needed, err := lacking(rows)
	if err != nil || holdsAll(r.source.Fetched, needed) {
		return err
	}
	isHopeful := r.plan.mayStopEarly() && r.fetched == nil
	r.fetched.Release()
	r.fetched = nil
	if !isHopeful {
		rows.to += windowsAhead * r.group.window
		if r.plan.hasBoundary() {
			rows.from = max(rows.from-windowsAhead*r.group.window, 0) // The best pages may come last.
		}
		wanted, err := lacking(rows)
		if err != nil {
			return err
		}
		if r.fetched, err = r.plan.Fetcher.Try(ctx, &r.handle, wanted); err != nil {
			return err
		}
	}
	if r.fetched == nil {
		if r.fetched, err = r.plan.Fetcher.Need(ctx, &r.handle, needed); err != nil {
			return err
		}
	}
	r.source.Fetched = r.fetched.Extents
	r.plan.keepBytes(r.group.file.Footer.Key(r.plan.bytesKind(), r.group.index), &r.handle, r.fetched.Extents)
	return nil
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

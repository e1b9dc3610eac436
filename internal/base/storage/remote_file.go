package storage

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// Ranges within fetchGap of each other are fetched as one, up to fetchLimit.
	fetchGap   = 256 << 10
	fetchLimit = 8 << 20
	// requestSize is the most that one request asks for. A connection carries it in less than half the time of a round trip.
	requestSize      = 1 << 20
	fetchConcurrency = 32
)

// Caching returns a store whose OpenFixed and ReadFixed use a disk cache. Bytes that were read in one scope, such as one
// table, are served in no other, whose credentials might not reach them.
func (s Store) Caching(disk *Disk, scope string) Store {
	s.disk = disk
	s.scope = scope
	return s
}

// cachedObject returns nil unless a file may be cached. It asks for the file's bucket, as a request would.
func (s Store) cachedObject(ctx context.Context, location string, size int64, stamp string) *cachedObject {
	if s.disk == nil || !IsRemote(location) || s.disk.Prepare() != nil {
		return nil
	}
	bucket, _, err := s.bucket(ctx, location)
	if err != nil || bucket.server == "" {
		return nil
	}
	return s.disk.object(size, bucket.server, s.scope, location, stamp)
}

// OpenFixed is Open for a file whose first size bytes are the same whenever its stamp is.
func (s Store) OpenFixed(ctx context.Context, location string, size int64, stamp string) File {
	file := s.Open(location)
	file.cached = s.cachedObject(ctx, file.location, size, stamp)
	return file
}

// ReadFixed is ReadFile for a file that is the same whenever its stamp is.
func (s Store) ReadFixed(ctx context.Context, location, stamp string) ([]byte, error) {
	cached := s.cachedObject(ctx, s.Resolve(location), 0, stamp)
	if cached == nil {
		return s.ReadFile(ctx, location)
	}
	if data, found := cached.readWhole(); found {
		return data, nil
	}
	data, err := s.ReadFile(ctx, location)
	if err == nil {
		cached.writeWhole(data)
	}
	return data, err
}

// KeepFixed caches the contents of a file, as ReadFixed would have.
func (s Store) KeepFixed(ctx context.Context, location, stamp string, data []byte) {
	if cached := s.cachedObject(ctx, s.Resolve(location), 0, stamp); cached != nil {
		cached.writeWhole(data)
	}
}

// Uncached returns a handle that neither reads nor fills the disk cache.
func (f File) Uncached() File {
	f.cached = nil
	return f
}

// IsCachedOnDisk reports whether what is fetched through the handle goes to the disk cache.
func (f *File) IsCachedOnDisk() bool { return f.cached != nil }

// Holding returns a handle that reads some extents of a remote file from memory.
func (f File) Holding(extents ...Extent) File {
	f.held = extents
	return f
}

// heldBytes returns nil unless one extent in memory has all of a range of the object.
func (f *File) heldBytes(r Range) []byte {
	for _, extent := range f.held {
		if extent.Start <= r.Start && r.End <= extent.End {
			return extent.Data[r.Start-extent.Start : r.End-extent.Start]
		}
	}
	return nil
}

// Lacking keeps those of some ranges that only a request would give.
func (f *File) Lacking(ranges ...Range) []Range {
	if !f.remote {
		return nil
	}
	ranges = slices.DeleteFunc(ranges, func(r Range) bool { return f.heldBytes(Range{r.Start + f.start, r.End + f.start}) != nil })
	if f.cached == nil {
		return ranges
	}
	return f.cached.lacking(ranges, f.start)
}

// isCacheable reports whether a range of the object lies in the part that its stamp covers.
func (f *File) isCacheable(r Range) bool {
	return f.cached != nil && r.Start >= 0 && r.End <= f.cached.size
}

func (f *File) readRemote(ctx context.Context, p []byte, offset int64) error {
	r := Range{offset, offset + int64(len(p))}
	if held := f.heldBytes(r); held != nil {
		copy(p, held)
		return nil
	}
	if f.isCacheable(r) && f.cached.read(p, offset) {
		return nil
	}
	extents, err := f.fetch(ctx, []Range{{r.Start - f.start, r.End - f.start}})
	if err == nil {
		copy(p, extents[0].Data)
	}
	return err
}

// Extent is bytes of a file, held in memory.
type Extent struct {
	Range
	Data []byte
}

// fetch requests ranges at the same time, and caches them.
func (f *File) fetch(ctx context.Context, ranges []Range) ([]Extent, error) {
	extents := make([]Extent, len(ranges))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(fetchConcurrency)
	for i, r := range ranges {
		wanted := Range{r.Start + f.start, r.End + f.start}
		asked := wanted
		isCacheable := f.isCacheable(wanted)
		if isCacheable {
			asked = f.cached.blocksOf(wanted)
		}
		data := make([]byte, asked.Length())
		extents[i] = Extent{Range: r, Data: data[wanted.Start-asked.Start : wanted.End-asked.Start]}
		for part := range (Range{0, asked.Length()}).cut(requestSize) {
			requests.Go(func() error {
				p := data[part.Start:part.End]
				err := f.store.readObjectAt(ctx, f.location, p, asked.Start+part.Start)
				if err == nil && isCacheable {
					f.cached.write(p, asked.Start+part.Start)
				}
				return err
			})
		}
	}
	return extents, describe(requests.Wait(), "read", f.location)
}

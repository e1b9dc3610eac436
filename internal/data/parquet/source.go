package parquet

import (
	"context"
	"sort"

	"github.com/pggateway/pggateway/internal/base/storage"
)

// Source is where one goroutine gets a file's bytes: from what was fetched ahead, or from the file.
type Source struct {
	File *storage.File
	// Fetched is sorted, and may be shared.
	Fetched []storage.Extent
}

// Holds reports whether a range has been fetched.
func (s *Source) Holds(r storage.Range) bool { return s.find(r) != nil }

func (s *Source) find(r storage.Range) *storage.Extent {
	i := sort.Search(len(s.Fetched), func(i int) bool { return s.Fetched[i].End >= r.End })
	if i < len(s.Fetched) && s.Fetched[i].Start <= r.Start {
		return &s.Fetched[i]
	}
	return nil
}

// read returns a range's bytes, which the caller must not modify, using buffer if it needs one.
func (s *Source) read(ctx context.Context, r storage.Range, buffer *[]byte) ([]byte, error) {
	if extent := s.find(r); extent != nil {
		return extent.Data[r.Start-extent.Start : r.End-extent.Start], nil
	}
	data := resize(buffer, int(r.End-r.Start))
	return data, s.File.ReadAt(ctx, data, r.Start)
}

// resize makes a buffer n long, with arbitrary contents and a little room after them.
func resize[T any](buffer *[]T, n int) []T {
	const room = 32
	if cap(*buffer) < n+room {
		*buffer = make([]T, n+n/8+room)
	}
	return (*buffer)[:n]
}

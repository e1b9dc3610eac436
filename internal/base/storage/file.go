package storage

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
)

// File reads ranges of one stored file. A local file is opened by its first read, so a File whose
// contents are all cached costs no system call. Reads of a remote file may run concurrently.
type File struct {
	store    Store
	location string
	remote   bool
	local    *os.File
	// lent, if set, is read in place of the location. Its owner closes it.
	lent io.ReaderAt
	// start is added to every offset.
	start int64
	// cached, if set, is a remote file's place in the disk cache, and held has the parts of it that are in memory.
	cached *cachedObject
	held   []Extent
}

// From returns a handle on the part of a file that begins at an offset.
func (f File) From(offset int64) File {
	f.start += offset
	return f
}

// Open prepares to read a file, without touching storage.
func (s Store) Open(location string) File {
	location = s.Resolve(location)
	return File{store: s, location: location, remote: IsRemote(location)}
}

// FileOf returns a handle on contents that are already open, under a name for messages.
func FileOf(name string, contents io.ReaderAt) File { return File{location: name, lent: contents} }

// Location returns where the file is read from.
func (f *File) Location() string { return f.location }

// Remote reports whether a read may cost a round trip.
func (f *File) Remote() bool { return f.remote }

// ReadAt fills p from the offset, or fails.
func (f *File) ReadAt(ctx context.Context, p []byte, offset int64) (err error) {
	if len(p) == 0 {
		return nil
	}
	offset += f.start
	if f.lent != nil {
		_, err = f.lent.ReadAt(p, offset)
		return describe(err, "read", f.location)
	}
	if f.remote {
		return f.readRemote(ctx, p, offset)
	}
	if f.local == nil {
		path, _ := LocalPath(f.location)
		if f.local, err = os.Open(path); err != nil {
			return describe(err, "open", f.location)
		}
	}
	_, err = f.local.ReadAt(p, offset)
	return describe(err, "read", f.location)
}

// Close releases the file. It may be read again afterwards.
func (f *File) Close() {
	if f.local != nil {
		_ = f.local.Close() // nothing was written
		f.local = nil
	}
}

// Range is the bytes of a file from Start up to End.
type Range struct{ Start, End int64 }

// Length returns how many bytes the range has.
func (r Range) Length() int64 { return r.End - r.Start }

// TotalLength sums the lengths of some ranges.
func TotalLength(ranges []Range) (bytes int64) {
	for _, r := range ranges {
		bytes += r.Length()
	}
	return bytes
}

// Coalesce sorts ranges in place and joins those that lie within gap bytes of each other, as long
// as the result stays within limit bytes. Each range given lies within one range returned.
func Coalesce(ranges []Range, gap, limit int64) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	joined := ranges[:0]
	for _, r := range ranges {
		if n := len(joined); n > 0 {
			last := &joined[n-1]
			if r.End <= last.End || r.Start-last.End <= gap && r.End-last.Start <= limit {
				last.End = max(last.End, r.End)
				continue
			}
		}
		joined = append(joined, r)
	}
	return joined
}

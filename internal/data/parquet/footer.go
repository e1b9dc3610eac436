package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// Footer is a file's metadata. It never changes.
type Footer struct {
	Root      *Node
	RowGroups []RowGroup
	Rows      int64

	location string
	// key names the file's contents in caches.
	key    string
	size   int64
	leaves []*Node
	// tail holds the file's last bytes, if they were read anyway and hold its page indexes.
	tail []byte
	// ordered says that bounds follow the order of each column's type.
	ordered bool
}

// RowGroup is a run of a file's rows.
type RowGroup struct {
	FirstRow int64
	Rows     int
	Chunks   []Chunk
}

// Chunk is one leaf's values in a row group.
type Chunk struct {
	Bytes storage.Range

	codec                           int
	values, uncompressed            int64
	nulls                           int64 // -1 when unknown
	min, max                        []byte
	legacyBounds, encrypted         bool
	columnIndex, offsetIndex, bloom storage.Range
}

const (
	magic = "PAR1"
	// trailerSize is the footer's length and the magic number.
	trailerSize = 8
	// The first read takes this many bytes from the file's end, in the hope of getting the whole footer. If that costs
	// a request it takes more, by the size of the file, to get the page indexes without a second round trip.
	localTailGuess  = 8 << 10
	remoteTailParts = 256
	usualRemoteTail = 128 << 10
	mostRemoteTail  = 2 << 20
	// maxRemoteIndexes is the most that is read at once to save a request for each page index.
	maxRemoteIndexes = 16 << 20
)

// Corrupt reports a file that is not what it should be. An error that has a SQLSTATE keeps it.
func Corrupt(location string, cause error) error {
	var known *pgerr.Error
	if errors.As(cause, &known) || errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return pgerr.New(pgerr.DataCorrupted, "Parquet file %q is corrupt: %w", location, cause)
}

// ReadFooter returns the metadata of a file of the given size. key identifies the file's contents,
// here and in the keys of all that is decoded from it. A location alone does not, as a file can be replaced.
func ReadFooter(ctx context.Context, cache *storage.Cache, file *storage.File, size int64, key string) (*Footer, error) {
	return storage.Get(ctx, cache, footerKey(key), func() (*Footer, int64, error) {
		f := &Footer{location: file.Location(), key: key, size: size}
		held, err := f.read(ctx, file)
		if err != nil {
			return nil, 0, Corrupt(f.location, err)
		}
		chunks := len(f.RowGroups) * len(f.leaves) * int(unsafe.Sizeof(Chunk{}))
		return f, int64(held + len(f.tail) + chunks + len(f.leaves)*int(unsafe.Sizeof(Node{}))), nil
	})
}

func footerKey(key string) storage.Key { return storage.Key{File: key, Kind: "footer"} }

// LacksFooter reports whether ReadFooter would make a request.
func LacksFooter(cache *storage.Cache, file *storage.File, size int64, key string) bool {
	_, isCached := storage.Peek[*Footer](cache, footerKey(key))
	return !isCached && lacksTail(file, size)
}

// RemoteTail returns what ReadFooter first asks an object store for.
func RemoteTail(size int64) storage.Range {
	guess := min(max(size/remoteTailParts, min(size/16, usualRemoteTail), localTailGuess), mostRemoteTail, size)
	return storage.Range{Start: size - guess, End: size}
}

func lacksTail(file *storage.File, size int64) bool {
	return file.Remote() && len(file.Lacking(storage.Range{Start: max(size-localTailGuess, 0), End: size})) > 0
}

// read fills in the footer and returns the size of its encoding, which it keeps.
func (f *Footer) read(ctx context.Context, file *storage.File) (int, error) {
	if f.size < int64(len(magic)+trailerSize) {
		return 0, errors.New("it is too short to be Parquet")
	}
	guess := int64(localTailGuess)
	if lacksTail(file, f.size) {
		guess = RemoteTail(f.size).Length()
	}
	tail := make([]byte, min(guess, f.size))
	if err := file.ReadAt(ctx, tail, f.size-int64(len(tail))); err != nil {
		return 0, err
	}
	trailer := tail[len(tail)-trailerSize:]
	if string(trailer[4:]) == "PARE" {
		return 0, pgerr.Unsupported("the encrypted Parquet file %q", f.location)
	}
	length := int64(binary.LittleEndian.Uint32(trailer)) + trailerSize
	if string(trailer[4:]) != magic || length > f.size {
		return 0, errors.New("it does not end with a Parquet footer")
	}
	if missing := length - int64(len(tail)); missing > 0 {
		tail = append(make([]byte, missing, length), tail...)
		if err := file.ReadAt(ctx, tail[:missing], f.size-length); err != nil {
			return 0, err
		}
	}
	encoded := bytes.Clone(tail[int64(len(tail))-length:])
	if err := f.decode(encoded); err != nil {
		return 0, err
	}
	switch start, held := f.firstIndex(), f.size-int64(len(tail)); {
	case start < held && held-start <= maxRemoteIndexes && file.Remote():
		f.tail = append(make([]byte, held-start, f.size-start), tail...)
		return len(encoded), file.ReadAt(ctx, f.tail[:held-start], start)
	case start < f.size:
		f.tail = bytes.Clone(tail[max(start-held, 0):])
	}
	return len(encoded), nil
}

// firstIndex returns where the page indexes begin, or the file's size.
func (f *Footer) firstIndex() int64 {
	first := f.size
	for _, group := range f.RowGroups {
		for i := range group.Chunks {
			for _, index := range [...]storage.Range{group.Chunks[i].columnIndex, group.Chunks[i].offsetIndex} {
				if index.End > index.Start {
					first = min(first, index.Start)
				}
			}
		}
	}
	return first
}

func (f *Footer) decode(encoded []byte) (err error) {
	t := thrift{rest: encoded}
	malformed := t.message(func(id int) {
		switch id {
		case 2:
			f.Root, f.leaves, err = readSchema(&t)
		case 4:
			t.list(func() { f.readRowGroup(&t) })
		case 7:
			f.ordered = true
		}
	})
	if malformed != nil || f.Root == nil && err == nil {
		return errThrift
	}
	return err
}

func (f *Footer) readRowGroup(t *thrift) {
	group := RowGroup{FirstRow: f.Rows, Chunks: make([]Chunk, 0, len(f.leaves))}
	t.fields(func(id int) {
		switch id {
		case 1:
			t.list(func() { group.Chunks = append(group.Chunks, f.readChunk(t)) })
		case 3:
			group.Rows = int(t.int64())
		}
	})
	if group.Rows < 0 || len(group.Chunks) != len(f.leaves) {
		t.fail()
		return
	}
	if group.Rows == 0 {
		return
	}
	for i := range group.Chunks {
		c := &group.Chunks[i]
		if c.encrypted {
			f.leaves[i].encrypted = true
			*c = Chunk{encrypted: true}
			continue
		}
		if !f.containsRange(c.Bytes) || !f.containsRange(c.columnIndex) || !f.containsRange(c.offsetIndex) || !f.containsRange(c.bloom) ||
			c.values < int64(group.Rows) {
			t.fail()
		}
	}
	f.RowGroups = append(f.RowGroups, group)
	f.Rows = f.Rows + int64(group.Rows)
}

func (f *Footer) containsRange(r storage.Range) bool {
	return 0 <= r.Start && r.Start <= r.End && r.End <= f.size
}

func (f *Footer) readChunk(t *thrift) Chunk {
	c := Chunk{nulls: -1}
	var at [8]int64
	t.fields(func(id int) {
		switch id {
		case 3:
			c.readMetadata(t)
		case 4, 5, 6, 7:
			at[id] = t.optionalInt64()
		case 8:
			c.encrypted = t.next == thriftStruct
		}
	})
	c.offsetIndex = storage.Range{Start: at[4], End: at[4] + at[5]}
	c.columnIndex = storage.Range{Start: at[6], End: at[6] + at[7]}
	return c
}

func (c *Chunk) readMetadata(t *thrift) {
	var at [16]int64
	t.fields(func(id int) {
		switch id {
		case 4, 5, 7, 9:
			at[id] = t.int64()
		case 6, 11, 14, 15:
			at[id] = t.optionalInt64()
		case 12:
			c.readStatistics(t)
		}
	})
	start := at[9]
	if dictionary := at[11]; dictionary > 0 && dictionary < start {
		start = dictionary
	}
	c.codec = int(at[4])
	c.values = at[5]
	c.uncompressed = at[6]
	c.Bytes = storage.Range{Start: start, End: start + at[7]}
	c.bloom = storage.Range{Start: at[14], End: at[14] + at[15]}
}

func (c *Chunk) readStatistics(t *thrift) {
	var bounds [7][]byte
	t.fields(func(id int) {
		switch id {
		case 1, 2, 5, 6:
			bounds[id] = t.binary()
		case 3:
			c.nulls = t.int64()
		}
	})
	c.max = bounds[5]
	c.min = bounds[6]
	if c.max == nil && c.min == nil {
		c.max = bounds[1]
		c.min = bounds[2]
		c.legacyBounds = true
	}
}

// readRange returns bytes of the file's metadata, which the caller must not modify.
func (f *Footer) readRange(ctx context.Context, file *storage.File, r storage.Range) ([]byte, error) {
	if held := f.size - int64(len(f.tail)); r.Start >= held {
		return f.tail[r.Start-held : r.End-held], nil
	}
	data := make([]byte, r.End-r.Start)
	return data, file.ReadAt(ctx, data, r.Start)
}

// Key names something that is made from one of the file's row groups.
func (f *Footer) Key(kind string, group int) storage.Key {
	return storage.Key{File: f.key, Kind: kind, Part: [4]int32{int32(group)}}
}

// Location returns where the file was read from.
func (f *Footer) Location() string { return f.location }

package spill

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// File holds batches. It is safe for concurrent use.
type File struct {
	file *os.File
	mu   sync.Mutex
	size int64
	// childTypes are the types of the elements and fields that have been written.
	childTypes []types.Type
}

// Block is where one batch lies in a File.
type Block struct {
	offset int64
	// Bytes is its size on disk.
	Bytes, Rows int
}

// Create makes a file in dir, or in the system's temporary folder for "".
func Create(dir string) (*File, error) {
	file, err := createUnlinked(dir)
	if err != nil {
		return nil, err
	}
	return &File{file: file}, nil
}

// Spool copies all of a stream to a file in dir, and returns that and its size. The file goes when it is closed.
func Spool(dir string, in io.Reader) (*os.File, int64, error) {
	file, err := createUnlinked(dir)
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(file, in)
	if err == nil {
		return file, size, nil
	}
	_ = file.Close() // Its contents are not wanted.
	if _, isOurs := errors.AsType[*fs.PathError](err); isOurs {
		err = failure("write", err)
	}
	return nil, 0, err
}

func createUnlinked(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "pggateway-spill-")
	if err != nil {
		return nil, failure("create", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, failure("unlink", errors.Join(err, file.Close()))
	}
	return file, nil
}

func failure(action string, err error) error {
	code := pgerr.IOError
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		code = pgerr.DiskFull
	}
	return pgerr.New(code, "could not %s a temporary file: %w", action, err).
		WithHint("What a statement cannot keep in memory goes to the folder that --temp-dir names.")
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Write appends a batch.
func (f *File) Write(b *vector.Batch) (Block, error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	e := encoder{file: f, data: (*buffer)[:0]}
	e.batch(b)
	*buffer = e.data
	f.mu.Lock()
	block := Block{offset: f.size, Bytes: len(*buffer), Rows: b.Len}
	f.size += int64(block.Bytes)
	f.mu.Unlock()
	if _, err := f.file.WriteAt(*buffer, block.offset); err != nil {
		return block, failure("write", err)
	}
	return block, nil
}

// Read resets into, which has the columns that were written, to the rows of a block.
func (f *File) Read(block Block, into *vector.Batch) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if cap(*buffer) < block.Bytes {
		*buffer = make([]byte, block.Bytes)
	}
	data := (*buffer)[:block.Bytes]
	if _, err := f.file.ReadAt(data, block.offset); err != nil {
		return failure("read", err)
	}
	(&decoder{file: f, data: data}).batch(into)
	return nil
}

func (f *File) numberOf(t types.Type) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := slices.IndexFunc(f.childTypes, t.Equal); known >= 0 {
		return known
	}
	f.childTypes = append(f.childTypes, t)
	return len(f.childTypes) - 1
}

func (f *File) typeOf(number int) types.Type {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.childTypes[number]
}

// Close frees the file's space.
func (f *File) Close() error { return f.file.Close() }

package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
)

type file struct {
	path string
	size int64
	// stamp differs after any write to the file, or its replacement, even if its size and modification time are kept.
	stamp string
	// folders has the value that each key has for the file, unless it is NULL.
	folders map[string]string
	// contents, if set, is read in place of the path, which then only names the file in messages.
	contents io.ReaderAt
	// object is set for a file in an object store.
	object *object
}

func newFile(path string) (*file, error) {
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err != nil {
		return nil, pgerr.New(pgerr.UndefinedFile, "could not read %q: %w", path, err)
	}
	return &file{path: path, size: status.Size, stamp: fmt.Sprint(status.Ino, status.Mtim.Nano(), status.Ctim.Nano())}, nil
}

// identity changes whenever the file does.
func (f *file) identity() string { return fmt.Sprint(f.path, " ", f.size, " ", f.stamp) }

func (f *file) handle(ctx context.Context) storage.File {
	switch {
	case f.contents != nil:
		return storage.FileOf(f.path, f.contents)
	case f.object == nil:
		return storage.Store{}.Open(f.path)
	}
	handle := f.object.open(ctx)
	if whole, isHeld := f.held(); isHeld {
		return handle.Holding(storage.Extent{Range: storage.Range{End: f.size}, Data: whole})
	}
	return handle
}

// opened is a file that is read mostly from start to end.
type opened interface {
	io.ReaderAt
	io.Closer
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func (f *file) openContents(ctx context.Context) (opened, error) {
	if f.object == nil {
		return os.Open(f.path)
	}
	if whole, isHeld := f.held(); isHeld {
		return inMemory{bytes.NewReader(whole)}, nil
	}
	return f.object.open(ctx).ReadAhead(ctx, f.size), nil
}

// mayHideFormat reports whether a file's first bytes are worth a look. Those of a large object that is named as text cost a request.
func (f *file) mayHideFormat() bool {
	isNamed := extension(f.path) != "" && slices.Contains(dataExtensions, extension(f.path))
	return f.object == nil || f.size <= smallObject || !isNamed
}

// startsWith is false for a file that cannot be read: reading it as text reports why.
func (f *file) startsWith(ctx context.Context, magic string) bool {
	handle := f.handle(ctx)
	defer handle.Close()
	start := make([]byte, len(magic))
	return int64(len(magic)) <= f.size && handle.ReadAt(ctx, start, 0) == nil && string(start) == magic
}

// fail names the file in an error.
func (f *file) fail(err error) error {
	if err == nil || pgerr.Is(err, pgerr.QueryCanceled) {
		return err
	}
	failure := *pgerr.From(err)
	if failure.Code == pgerr.InternalError {
		failure.Code = pgerr.IOError
	}
	if strings.HasPrefix(failure.Message, "line ") || strings.HasPrefix(failure.Message, "row ") {
		failure.Message = f.path + ", " + failure.Message
	} else if !strings.Contains(failure.Message, f.path) {
		failure.Message = f.path + ": " + failure.Message
	}
	return &failure
}

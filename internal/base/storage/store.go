package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Store reaches files by their location. The zero value reaches local files only.
type Store struct {
	// Objects serves the locations that are not local.
	Objects Buckets

	// Locations under movedFrom are looked for under movedTo.
	movedFrom, movedTo string
	// disk and scope are set by Caching.
	disk  *Disk
	scope string
	// listed is set in the store of a File that OpenListed gave.
	listed *Info
}

// Info describes a stored file.
type Info struct {
	Location string
	Size     int64
	Modified time.Time
	// Tag is an object's ETag, or else its checksum. It may be empty.
	Tag string
}

// Writer is a file being written. It must be closed or aborted.
type Writer interface {
	io.Writer
	// Close completes the file. A local one is durable only after Sync.
	Close() error
	// Abort discards the file, unless Close has succeeded.
	Abort()
}

// Moved returns a store for a folder that has moved: a location under from is read from the same place under to.
func (s Store) Moved(from, to string) Store {
	s.movedFrom, s.movedTo = Normalize(from), Normalize(to)
	return s
}

// Resolve returns where a recorded location is now.
func (s Store) Resolve(location string) string {
	// The new folder may lie inside the old one. A location that is already under the new one must not be moved again.
	if s.movedFrom == s.movedTo || len(s.movedTo) > len(s.movedFrom) && strings.HasPrefix(location+"/", s.movedTo+"/") {
		return location
	}
	if rest, ok := strings.CutPrefix(Normalize(location), s.movedFrom); ok && (rest == "" || rest[0] == '/') {
		return s.movedTo + rest
	}
	return location
}

// ReadFile returns a whole file.
func (s Store) ReadFile(ctx context.Context, location string) (data []byte, err error) {
	location = s.Resolve(location)
	if path, ok := LocalPath(location); ok {
		data, err = readLocal(path)
	} else {
		data, err = s.readObjectRange(ctx, location, 0, -1, nil)
	}
	return data, describe(err, "read", location)
}

// Create starts a new file, and any folders above it.
func (s Store) Create(ctx context.Context, location string) (w Writer, err error) {
	location = s.Resolve(location)
	if path, ok := LocalPath(location); ok {
		w, err = createLocal(path)
	} else {
		w, err = s.createObject(ctx, location)
	}
	return w, describe(err, "create", location)
}

// WriteFile stores a new file.
func (s Store) WriteFile(ctx context.Context, location string, data []byte) error {
	w, err := s.Create(ctx, location)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Close()
}

// Remove deletes a file. One that is already gone is no error.
func (s Store) Remove(ctx context.Context, location string) (err error) {
	location = s.Resolve(location)
	if path, ok := LocalPath(location); ok {
		err = removeLocal(path)
	} else {
		err = s.removeObject(ctx, location)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return describe(err, "remove", location)
}

// List returns the files under a folder, at any depth. It follows no symbolic link below the folder.
func (s Store) List(ctx context.Context, folder string) (files []Info, err error) {
	folder = s.Resolve(folder)
	if path, ok := LocalPath(folder); ok {
		files, err = listLocal(path)
	} else {
		files, err = s.listObjects(ctx, strings.TrimSuffix(folder, "/")+"/")
	}
	return files, describe(err, "list", folder)
}

// describe gives a failure its SQLSTATE and the file's name.
func describe(err error, verb, location string) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	code := pgerr.IOError
	switch {
	case pgerr.Is(err, pgerr.FeatureNotSupported):
		return pgerr.From(err)
	case errors.Is(err, fs.ErrNotExist):
		code = pgerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission), pgerr.Is(err, pgerr.InsufficientPrivilege):
		code = pgerr.InsufficientPrivilege
	case errors.Is(err, syscall.ENOSPC):
		code = pgerr.DiskFull
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return pgerr.New(pgerr.DataCorrupted, "could not %s file %q: it is shorter than recorded", verb, location)
	}
	return pgerr.New(code, "could not %s file %q: %w", verb, location, err)
}

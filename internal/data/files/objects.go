package files

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// object is a file in an object store, as it was listed.
type object struct {
	storage.Info
	// set has the store, and the cache that holds the contents of a small object once they have been fetched ahead.
	set *Set
}

func (o *object) open(ctx context.Context) storage.File { return o.set.Store.OpenListed(ctx, o.Info) }

func (s *Set) newObject(info storage.Info) *file {
	return &file{path: info.Location, size: info.Size, stamp: info.Stamp(), object: &object{info, s}}
}

func (s *Set) hasObjects() bool {
	return slices.ContainsFunc(s.files, func(f *file) bool { return f.object != nil })
}

// addObjects is Add for a normalized location in an object store. Its folders are the parts of the objects' names.
func (s *Set) addObjects(ctx context.Context, location string, search Search) error {
	if err := search.admit(location); err != nil {
		return err
	}
	bucket := storage.BucketURI(location)
	key := strings.TrimPrefix(location[len(bucket):], "/")
	if key != "" {
		info, err := s.Store.Describe(ctx, location)
		if err == nil && info.Size > 0 {
			return s.addFile(s.newObject(info), search, keyedTail(path.Dir(key)), false)
		}
		// A store may refuse a folder's name to a user who may read only what lies under it.
		if err != nil && !pgerr.Is(err, pgerr.UndefinedFile) && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
			return err
		}
	}
	prefix := location + "/"
	if wildcard := strings.IndexAny(key, wildcards); wildcard >= 0 {
		prefix = bucket + "/" + key[:wildcard]
	}
	objects, err := s.Store.ListPrefix(ctx, prefix)
	if err != nil {
		return err
	}
	wanted := strings.FieldsFunc(key, isSlash)
	var missing error = pgerr.New(pgerr.UndefinedFile, "could not read %q: %w", location, fs.ErrNotExist)
	for _, info := range objects {
		parts := strings.FieldsFunc(info.Location[len(bucket):], isSlash)
		if len(parts) < len(wanted) || !slices.EqualFunc(wanted, parts[:len(wanted)], matches) {
			continue
		}
		missing = nil
		named, below := parts[:len(wanted)], parts[len(wanted):]
		if slices.ContainsFunc(below, isMarker) {
			continue
		}
		folders := keyedTail(path.Join(parts[:min(len(named), len(parts)-1)]...))
		folders = append(folders, below[:max(len(below)-1, 0)]...)
		if err := cmp.Or(search.admit(info.Location), s.addFile(s.newObject(info), search, folders, len(below) > 0)); err != nil {
			return err
		}
	}
	return missing
}

func isSlash(r rune) bool { return r == '/' }

func matches(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name) // A malformed pattern may yet be a name.
	return isMatch || pattern == name
}

// smallObject is the size up to which an object is fetched whole, together with others.
const smallObject = 2 << 20

func (f *file) contentsKey() storage.Key { return storage.Key{File: f.identity(), Kind: "contents"} }

// held returns the contents of an object that has been fetched ahead, and is still in memory.
func (f *file) held() ([]byte, bool) {
	return storage.Peek[[]byte](f.object.set.Caches.Data, f.contentsKey())
}

// fetchAhead comes before the first of some files is read. Unless that is at hand, it fetches the next small objects together.
func (s *Set) fetchAhead(ctx context.Context, files []*file) {
	isLeftOut := func(f *file) bool { return f.object == nil || f.size > smallObject || s.Caches.Data == nil }
	if isLeftOut(files[0]) {
		return
	}
	if _, isHeld := files[0].held(); isHeld {
		return
	}
	// They must all fit in the cache, or each would be fetched many times.
	count := min(len(files), scheduler.MostAtOnce, max(int(s.Caches.Data.Room()/smallObject), 1))
	scheduler.AllAtOnce(slices.DeleteFunc(slices.Clone(files[:count]), isLeftOut), func(f *file) {
		_, _ = storage.Get(ctx, s.Caches.Data, f.contentsKey(), func() ([]byte, int64, error) {
			handle := f.object.open(ctx)
			whole := make([]byte, f.size)
			return whole, f.size, handle.ReadAt(ctx, whole, 0)
		})
	})
}

// surveyAhead puts the surveys of some Parquet objects into the cache, in one round trip for many.
func (s *Set) surveyAhead(ctx context.Context, files []*file) {
	unknown := slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
		return f.object == nil || s.isSurveyed(f)
	})
	scheduler.AllAtOnce(unknown, func(f *file) {
		if s.isParquet(ctx, f) {
			_, _ = s.survey(ctx, f)
		}
	})
}

func (s *Set) isSurveyed(f *file) bool {
	_, isCached := storage.Peek[*survey](s.Caches.Metadata, s.surveyKey(f))
	return isCached
}

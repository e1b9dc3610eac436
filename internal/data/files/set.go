package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// Set is some files that make one table.
type Set struct {
	Options Options
	// Types has the types that the user stated, by the column's plain name. Declared says that every column has one.
	Types    map[string]types.Type
	Declared bool
	// Notice, if set, is told of what a user may not expect. It must be safe for concurrent use.
	Notice func(format string, args ...any)
	// Progress, if set, is told how many more of the files' bytes have been read.
	Progress func(bytes int64)
	Caches   storage.Caches
	// Memory, if set, is charged for the text that is being parsed, and for the record batch that Read holds of an Arrow file.
	Memory *memory.Account
	// Threads is the most workers that parse text, or 0 for one on each processor.
	Threads int

	files []*file
	// keys are the columns that folders give.
	keys []string
	// inferred is set once all the files have been surveyed.
	inferred *inference
	// isStored says that the rows go to an Iceberg table.
	isStored bool
	// guess is set while Load tries one.
	guess *guess
	// mostChunkBytes, if set, is used in place of usualChunkBytes.
	mostChunkBytes int
}

type file struct {
	path string
	size int64
	// stamp differs after any write to the file, or its replacement, even if its size and modification time are kept.
	stamp string
	// folders has the value that each key has for the file, unless it is NULL.
	folders map[string]string
	// contents, if set, is read in place of the path, which then only names the file in messages.
	contents io.ReaderAt
}

func (f *file) handle() storage.File {
	if f.contents != nil {
		return storage.FileOf(f.path, f.contents)
	}
	return storage.Store{}.Open(f.path)
}

// identity changes whenever the file does.
func (f *file) identity() string { return fmt.Sprint(f.path, " ", f.size, " ", f.stamp) }

func newFile(path string) (*file, error) {
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err != nil {
		return nil, pgerr.New(pgerr.UndefinedFile, "could not read %q: %w", path, err)
	}
	return &file{path: path, size: status.Size, stamp: fmt.Sprint(status.Ino, status.Mtim.Nano(), status.Ctim.Nano())}, nil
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

func (s *Set) notice(format string, args ...any) {
	if s.Notice != nil && (s.guess == nil || s.guess.isConfirmed) {
		s.Notice(format, args...)
	}
}

func (s *Set) threads() int { return cmp.Or(s.Threads, runtime.GOMAXPROCS(0)) }

func (s *Set) chunkBytes() int { return cmp.Or(s.mostChunkBytes, usualChunkBytes) }

// Bytes returns the size of all the files.
func (s *Set) Bytes() (total int64) {
	for _, f := range s.files {
		total += f.size
	}
	return total
}

// Len returns the number of files.
func (s *Set) Len() int { return len(s.files) }

// Add adds a file, those that a pattern matches, or those under a folder at any depth. In a folder it
// passes over what cannot be data, and fails at a file that may be data but is not named so.
func (s *Set) Add(path string, search Search) error {
	// The path that is checked must be the one that is opened. After a symbolic link, the system resolves .. from the
	// link's target, and not as the text suggests.
	if search.Within != nil {
		path = filepath.Clean(path)
		search = search.resolved()
	}
	paths := []string{path}
	if err := search.admit(path); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err != nil && strings.ContainsAny(path, "*?[") {
		if matches, _ := filepath.Glob(path); len(matches) > 0 {
			paths = matches
		}
	}
	for _, path := range paths {
		if err := s.walk(path, search, keyedTail(path), 0); err != nil {
			return err
		}
	}
	return nil
}

// keyedTail returns the key=value folders that a path lies directly in.
func keyedTail(path string) (folders []string) {
	parts := strings.Split(filepath.Clean(path), "/")
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		parts = parts[:len(parts)-1]
	}
	start := len(parts)
	for start > 0 && strings.Index(parts[start-1], "=") > 0 {
		start--
	}
	return parts[start:]
}

var dataExtensions = append(
	[]string{"", ".parquet", ".parq", ".pq", ".csv", ".tsv", ".psv", ".tab", ".txt", ".json", ".jsonl", ".ndjson"},
	arrowExtensions...)

// extension returns a file's extension, ignoring one for compression: a.csv.gz counts as a.csv.
func extension(name string) string {
	name = strings.ToLower(filepath.Base(name))
	for _, compression := range []string{".gz", ".gzip", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, compression)
	}
	return filepath.Ext(name)
}

// isMarker reports whether a name is hidden, or one that a writer keeps beside its data, such as _SUCCESS or _temporary.
func isMarker(name string) bool {
	hasDataExtension := extension(name) != "" && slices.Contains(dataExtensions, extension(name))
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") && !hasDataExtension
}

// isDocument reports whether a file describes the data beside it.
func isDocument(name string) bool {
	base, suffix, _ := strings.Cut(strings.ToLower(name), ".")
	isAbout := (base == "readme" || base == "license") && (suffix == "" || suffix == "txt")
	return isAbout || slices.Contains([]string{".md", ".crc", ".md5", ".sha256"}, extension(name))
}

func (s *Set) walk(path string, search Search, folders []string, depth int) error {
	const maxDepth = 32
	if err := search.admit(path); err != nil {
		return err
	}
	info, err := os.Stat(path)
	var entries []fs.DirEntry
	if err == nil && info.IsDir() {
		entries, err = os.ReadDir(path)
	}
	switch {
	case err != nil:
		return pgerr.New(pgerr.UndefinedFile, "could not read %q: %w", path, errors.Unwrap(err))
	case depth > maxDepth:
		return pgerr.New(pgerr.ProgramLimitExceeded, "%q lies more than %d folders deep", path, maxDepth)
	case info.IsDir():
	case !info.Mode().IsRegular():
		return pgerr.New(pgerr.WrongObjectType, "%q is not a regular file", path)
	case depth > 0 && (info.Size() == 0 || isDocument(info.Name())):
	case depth > 0 && (!slices.Contains(dataExtensions, extension(path)) || info.Name()[0] == '_'):
		return pgerr.New(pgerr.WrongObjectType, "%q may hold data, but is not named as a data file is", path).
			WithHint("To read it, or to leave it out, name the files with a pattern such as %s.",
				filepath.Join(filepath.Dir(path), "*.csv"))
	default:
		f, err := newFile(path)
		if err != nil {
			return err
		}
		f.folders = s.folderValues(folders, search.NumberFolders)
		s.files = append(s.files, f)
	}
	for _, entry := range entries {
		name, below := entry.Name(), folders
		if isMarker(name) {
			continue
		}
		if info, err := os.Stat(filepath.Join(path, name)); err == nil && info.IsDir() {
			below = append(slices.Clip(folders), name)
		}
		if err := s.walk(filepath.Join(path, name), search, below, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// hiveNull is the folder that Hive and Spark put rows with a NULL key in.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

func (s *Set) folderValues(folders []string, numbered bool) map[string]string {
	values := map[string]string{}
	for level, folder := range folders {
		key, value, keyed := strings.Cut(folder, "=")
		key = csv.PlainName(key)
		if !keyed || key == "" {
			key = "dir" + strconv.Itoa(level)
			value = folder
			if !numbered {
				continue
			}
		} else if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if !slices.Contains(s.keys, key) {
			s.keys = append(s.keys, key)
		}
		if value != hiveNull {
			values[key] = strings.ToValidUTF8(value, "\ufffd")
		}
	}
	return values
}

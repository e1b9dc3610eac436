package files

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/csv"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/storage"
)

// Set is some files that make one table.
type Set struct {
	Options Options
	// Notice, if set, is told what was skipped or guessed.
	Notice func(format string, args ...any)
	// Progress, if set, is told how many more of the files' bytes have been read.
	Progress func(bytes int64)
	Caches   storage.Caches

	files []*file
	// keys are the columns that folders give.
	keys []string
	// inferred is set once all the files have been surveyed.
	inferred *inference
}

type file struct {
	path     string
	size     int64
	modified time.Time
	// folders has the value that each key has for the file, unless it is NULL.
	folders map[string]string
}

// identity changes whenever the file does.
func (f *file) identity() string { return fmt.Sprint(f.path, " ", f.size, " ", f.modified.UnixNano()) }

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
	if s.Notice != nil {
		s.Notice(format, args...)
	}
}

// Bytes returns the size of all the files.
func (s *Set) Bytes() (total int64) {
	for _, f := range s.files {
		total += f.size
	}
	return total
}

// Len returns the number of files.
func (s *Set) Len() int { return len(s.files) }

// Search says how to turn paths into files.
type Search struct {
	// Within, if not nil, lists the only folders that a file may lie in, once links are followed.
	Within []string
	// NumberFolders makes the columns dir0, dir1... of folders that are not named key=value.
	NumberFolders bool
}

func (search Search) admit(path string) error {
	if search.Within != nil && !slices.ContainsFunc(search.Within, func(root string) bool { return storage.Within(path, root) }) {
		return pgerr.New(pgerr.InsufficientPrivilege, "%q is not in a folder that the server may read files from", path).
			WithHint("Start the server with --files DIR.")
	}
	return nil
}

// Add adds a file, those that a pattern matches, or those under a folder at any depth. In a folder it
// passes over names that begin with . or _, and files whose extension is not that of data.
func (s *Set) Add(path string, search Search) error {
	// What is checked must be what is opened, and .. after a link means another thing to the system.
	if search.Within != nil {
		path = filepath.Clean(path)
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

var dataExtensions = []string{"", ".parquet", ".parq", ".pq", ".csv", ".tsv", ".psv", ".tab", ".txt", ".json", ".jsonl", ".ndjson"}

// extension returns a name's own, under that of any compression.
func extension(name string) string {
	name = strings.ToLower(filepath.Base(name))
	for _, compression := range []string{".gz", ".gzip", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, compression)
	}
	return filepath.Ext(name)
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
	case depth > 0 && (info.Size() == 0 || !slices.Contains(dataExtensions, extension(path)) || strings.HasPrefix(strings.ToUpper(info.Name()), "README")):
		s.notice("%s was skipped, as it is empty or not named as data is", path)
	default:
		s.files = append(s.files, &file{path: path, size: info.Size(), modified: info.ModTime(), folders: s.folderValues(folders, search.NumberFolders)})
	}
	for _, entry := range entries {
		name, below := entry.Name(), folders
		if name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") {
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
		if key = csv.PlainName(key); !keyed || key == "" {
			if key, value = "dir"+strconv.Itoa(level), folder; !numbered {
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

package files

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/csv"
)

const wildcards = "*?["

// Add adds a file, those that a pattern matches, or those under a folder at any depth. In a folder it
// passes over what cannot be data, and fails at a file that may be data but is not named so.
func (s *Set) Add(ctx context.Context, path string, search Search) error {
	if search.Within != nil {
		search = search.resolved()
	}
	if storage.IsRemote(path) {
		return s.addObjects(ctx, storage.Normalize(path), search)
	}
	// The path that is checked must be the one that is opened. After a symbolic link, the system resolves .. from the
	// link's target, and not as the text suggests.
	if search.Within != nil {
		path = filepath.Clean(path)
	}
	paths := []string{path}
	if err := search.admit(path); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err != nil && strings.ContainsAny(path, wildcards) {
		if matches, _ := filepath.Glob(path); len(matches) > 0 {
			paths = matches
		}
	}
	for _, path := range paths {
		folder := path
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			folder = filepath.Dir(path)
		}
		if err := s.walk(path, search, keyedTail(folder), 0); err != nil {
			return err
		}
	}
	return nil
}

// keyedTail returns the key=value folders that a folder's path ends with.
func keyedTail(folder string) []string {
	parts := strings.Split(filepath.Clean(folder), "/")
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
	default:
		f, err := newFile(path)
		if err != nil {
			return err
		}
		return s.addFile(f, search, folders, depth > 0)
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

// addFile adds a file that lies in some folders. One that was found in a folder, and not named, must look like data.
func (s *Set) addFile(f *file, search Search, folders []string, wasFound bool) error {
	name := filepath.Base(f.path)
	switch {
	case wasFound && (f.size == 0 || isDocument(name)):
	case wasFound && (!slices.Contains(dataExtensions, extension(name)) || name[0] == '_'):
		return pgerr.New(pgerr.WrongObjectType, "%q may hold data, but is not named as a data file is", f.path).
			WithHint("To read it, or to leave it out, name the files with a pattern such as %s.", strings.TrimSuffix(f.path, name)+"*.csv")
	default:
		f.folders = s.folderValues(folders, search.NumberFolders)
		s.files = append(s.files, f)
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

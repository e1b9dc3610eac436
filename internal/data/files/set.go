package files

import (
	"cmp"
	"runtime"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Set is some files that make one table.
type Set struct {
	Options Options
	// Types has the types that the user stated, by the column's plain name. Declared says that every column has one.
	Types    map[string]types.Type
	Declared bool
	// Notice, if set, is told of what a user may not expect. It must be safe for concurrent use.
	Notice func(format string, args ...any)
	// Defaults fills a vector with the values of a column whose default is computed. Read needs it for such a table.
	Defaults func(values *vector.Vector, column catalog.Column, rows int) error
	// Progress, if set, is told how many more of the files' bytes have been read.
	Progress func(bytes int64)
	Caches   storage.Caches
	// Store reaches the files in object stores.
	Store storage.Store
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

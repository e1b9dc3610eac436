package engine

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
	"github.com/pggateway/pggateway/internal/request/rowformat"
)

// seenRows are the rows that a SCROLL cursor has passed. The latest are in memory, and the others in pages on disk.
type seenRows struct {
	columns []rowformat.Column
	memory  *memory.Account
	dir     string
	file    *spill.File
	pages   []spill.Block
	// starts has the place of each page's first row, and then that of the first of latest.
	starts []int64
	latest *vector.Batch
	// loaded is the page that was last read, whose number is loadedPage.
	loaded     *vector.Batch
	loadedPage int
}

func newSeenRows(columns []rowformat.Column, account *memory.Account, dir string) *seenRows {
	return &seenRows{
		columns: columns, memory: account, dir: dir, starts: []int64{0},
		latest: rowformat.NewBatch(columns), loaded: rowformat.NewBatch(columns), loadedPage: -1,
	}
}

func (r *seenRows) add(batch *vector.Batch) (err error) {
	r.memory.Charge(r.latest.Retain(batch, nil))
	if r.memory.Used() < vector.BatchBytes {
		return nil
	}
	if r.file == nil {
		if r.file, err = spill.Create(r.dir); err != nil {
			return err
		}
	}
	page, err := r.file.Write(r.latest)
	r.starts = append(r.starts, r.starts[len(r.pages)]+int64(page.Rows))
	r.pages = append(r.pages, page)
	r.latest = rowformat.NewBatch(r.columns)
	r.memory.Close()
	return err
}

// locate returns the batch that holds the row at a place, counted from 0, and its row there.
func (r *seenRows) locate(place int64) (_ *vector.Batch, row int, err error) {
	page, isStart := slices.BinarySearch(r.starts, place)
	if !isStart {
		page--
	}
	row = int(place - r.starts[page])
	if page == len(r.pages) {
		return r.latest, row, nil
	}
	if page != r.loadedPage {
		r.loadedPage = page
		err = r.file.Read(r.pages[page], r.loaded)
	}
	return r.loaded, row, err
}

func (r *seenRows) close() {
	r.memory.Close()
	if r.file != nil {
		_ = r.file.Close() // Nothing in it is wanted.
	}
}

package operators

import (
	"cmp"
	"sort"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
)

// pageStore holds the pages of some pagedVectors: the first in memory, and the rest on disk. It is for one worker.
type pageStore struct {
	spillFile
	held *reservation
	// failure is the first error of a read, which gave blank values instead. Whoever uses values must check it afterwards.
	failure error
}

func (e *execution) newPageStore(purpose string, metrics *profile.Metrics) *pageStore {
	return &pageStore{spillFile: spillFile{execution: e, metrics: metrics}, held: e.reserve(purpose, metrics)}
}

func (s *pageStore) close() {
	s.held.release()
	s.spillFile.close()
}

// pagedVector is a column of any length, whose rows can be read in any order. It is quick if they are near one another.
type pagedVector struct {
	store *pageStore
	t     types.Type
	len   int
	pages []page
	// latest is the page that was last looked for.
	latest int
	// loaded lists the pages on disk that are also in memory, oldest first.
	loaded      []int
	loadedBytes int
}

type page struct {
	// first is the position of its first row.
	first int
	// values is nil while it is only on disk, in block.
	values *vector.Vector
	block  spill.Block
}

const (
	// mostHeldBytes bounds the pages that never go to disk. Reading a page back costs little, so memory is better left to others.
	mostHeldBytes = 16 << 20
	// mostLoadedBytes bounds the pages that a vector keeps after reading them. It is enough for two binary searches.
	mostLoadedBytes = 2 << 20
	// bytesPerPage is what a page takes in memory besides its values.
	bytesPerPage = 512
)

func (s *pageStore) newVector(t types.Type) *pagedVector { return &pagedVector{store: s, t: t} }

// addPage appends some rows of values, if there are any.
func (v *pagedVector) addPage(values *vector.Vector, rows []uint32) (err error) {
	if len(rows) == 0 {
		return nil
	}
	added := page{first: v.len, values: vector.New(v.t)}
	bytes := added.values.Retain(values, rows) + bytesPerPage
	if v.store.held.held.Load() > mostHeldBytes || !v.store.held.take(bytes) {
		added.block, err = v.store.writeBlock(&vector.Batch{Len: len(rows), Columns: []*vector.Vector{added.values}})
		added.values.Recycle()
		added.values = nil
	}
	v.pages = append(v.pages, added)
	v.len += len(rows)
	return err
}

// pageAt returns the page that holds a position.
func (v *pagedVector) pageAt(position int) int {
	next := v.latest + 1
	if position < v.pages[v.latest].first || next < len(v.pages) && position >= v.pages[next].first {
		v.latest = sort.Search(len(v.pages), func(page int) bool { return v.pages[page].first > position }) - 1
	}
	return v.latest
}

// read returns a page's values, which must not be changed. It does not keep them in memory.
func (v *pagedVector) read(page int) *vector.Vector {
	p := &v.pages[page]
	if p.values != nil {
		return p.values
	}
	values := vector.New(v.t)
	if err := v.store.file.Read(p.block, &vector.Batch{Columns: []*vector.Vector{values}}); err != nil {
		v.store.failure = cmp.Or(v.store.failure, err)
		values.Reset(v.t, p.block.Rows)
	}
	return values
}

// load is read for a page that will likely be wanted again soon.
func (v *pagedVector) load(page int) *vector.Vector {
	p := &v.pages[page]
	if p.values != nil {
		return p.values
	}
	for len(v.loaded) > 2 && v.loadedBytes > mostLoadedBytes {
		oldest := &v.pages[v.loaded[0]]
		oldest.values = nil
		v.loadedBytes -= oldest.block.Bytes + bytesPerPage
		v.loaded = v.loaded[1:]
	}
	p.values = v.read(page)
	v.loaded = append(v.loaded, page)
	v.loadedBytes += p.block.Bytes + bytesPerPage
	return p.values
}

// locate returns the page that holds a position, and its row there.
func (v *pagedVector) locate(position int) (values *vector.Vector, row int) {
	page := v.pageAt(position)
	return v.load(page), position - v.pages[page].first
}

// gather resets out to the values at some positions, with a NULL for noRow. It overwrites positions.
func (v *pagedVector) gather(out *vector.Vector, positions []uint32) {
	values := vector.New(v.t)
	var from *vector.Vector
	var rows []uint32
	previous := uint32(noRow)
	for i, position := range positions {
		if position == noRow {
			continue
		}
		if position != previous {
			page, row := v.locate(int(position))
			if page != from && len(rows) > 0 {
				values.Retain(from, rows)
				rows = rows[:0]
			}
			from = page
			rows = append(rows, uint32(row))
			previous = position
		}
		positions[i] = uint32(values.Len + len(rows) - 1)
	}
	if len(rows) == 0 {
		out.Fill(v.t, nil, len(positions))
		return
	}
	values.Retain(from, rows)
	gatherOrNull(out, values, positions)
}

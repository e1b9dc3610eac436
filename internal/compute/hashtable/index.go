package hashtable

import (
	"context"
	"sync"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// mostIndexers limits the workers of Index. Each packs every key but inserts only those in its own range of slots, so
// more than a few workers gain nothing.
const mostIndexers = 8

// Index builds a read-only table from n rows, as a join's build side needs. A key's number is the index of one of the
// rows that have that key. numbers gives that number for each row, and is nil if all keys are distinct, when each row's
// number is its own index. The table may point into keys.
func Index(ctx context.Context, keys []*vector.Vector, n, threads int) (t *Table, numbers []uint32, err error) {
	t = &Table{columns: make([]column, len(keys)), len: n}
	whole := make([]encoder, len(keys))
	for k, key := range keys {
		t.columns[k] = newColumn(key.Type)
		if err := t.columns[k].adopt(ctx, key); err != nil {
			return nil, nil, err
		}
		whole[k].words, whole[k].valid = t.columns[k].words, t.columns[k].valid
	}
	t.cover(whole)
	if domain := t.setStrides(); worthRanking(domain, n) {
		t.layOutRanks(domain)
	} else {
		// A join looks for many absent keys, and each such search runs to an empty slot.
		t.layOut(min(n/3, 1<<20))
	}
	x, workers := &indexing{Table: t}, 1
	if t.slots != nil && n > cachedSlots {
		workers = min(threads, mostIndexers)
	}
	strays := make([][]uint32, workers)
	err = scheduler.Each(ctx, workers, workers, func(ctx context.Context, _, share int) error {
		strays[share] = x.placeShare(ctx, uint64(len(t.slots)*share/workers), uint64(len(t.slots)*(share+1)/workers))
		return ctx.Err()
	})
	f := t.NewFinder()
	for _, rows := range strays {
		for _, row := range rows {
			f.prepareStored(int(row), int(row)+1)
			for at := home(f.first[0], f.second[0]) >> t.shift; !x.place(f, 0, row, at, uint64(len(t.slots))); {
				at = 0
			}
		}
	}
	if x.numbers == nil {
		return t, nil, err
	}
	for row, offset := range x.numbers {
		x.numbers[row] = uint32(row) - offset
	}
	return t, x.numbers, err
}

// adopt stores a word for every row of v. Integers are used in place, without a copy.
func (c *column) adopt(ctx context.Context, v *vector.Vector) error {
	c.valid = v.Valid
	c.adopted = true
	if v.Layout == types.LayoutInt {
		c.words = v.Ints[:v.Len]
		return nil
	}
	var (
		e    encoder
		part vector.Vector
	)
	c.words = zeroed[int64](v.Len)
	for from := 0; from < v.Len && ctx.Err() == nil; from += vector.DefaultBatchSize {
		part.Slice(v, from, min(from+vector.DefaultBatchSize, v.Len))
		e.encode(c, &part, true)
		copy(c.words[from:], e.words)
	}
	return ctx.Err()
}

type indexing struct {
	*Table
	// numbers holds each row's index minus its key's number. That is 0 for the first row with a key, so only a
	// duplicate writes here, and the first duplicate allocates it.
	numbers []uint32
	making  sync.Once
}

// placeShare inserts the rows whose home slot is in [low, high). It returns those that found no free slot before high,
// which Index inserts once all workers are done.
func (x *indexing) placeShare(ctx context.Context, low, high uint64) (strays []uint32) {
	f := x.NewFinder()
	own := make([]uint32, min(x.len, vector.DefaultBatchSize)+1)
	for from := 0; from < x.len && ctx.Err() == nil; from += vector.DefaultBatchSize {
		f.prepareStored(from, min(from+vector.DefaultBatchSize, x.len))
		if x.direct != nil {
			x.placeDirect(f.first, uint32(from))
			continue
		}
		count := 0
		for i, first := range f.first {
			own[count] = uint32(i)
			if home(first, f.second[i])>>x.shift-low < high-low {
				count++
			}
		}
		for _, i := range own[:count] {
			f.warmth += x.slots[home(f.first[i], f.second[i])>>x.shift].number
		}
		for _, i := range own[:count] {
			if row := uint32(from) + i; !x.place(f, int(i), row, home(f.first[i], f.second[i])>>x.shift, high) {
				strays = append(strays, row)
			}
		}
	}
	return strays
}

func (x *indexing) placeDirect(indexes []uint64, row uint32) {
	direct := x.direct
	for _, index := range indexes {
		row++
		if direct[index] == 0 {
			direct[index] = row
		} else {
			x.repeat(row-1, direct[index]-1)
		}
	}
}

// place probes the slots in [at, end) for the key of row i of f's batch. It inserts the key or records a duplicate, and
// returns false if it reached end without doing either.
func (x *indexing) place(f *Finder, i int, row uint32, at, end uint64) bool {
	for first, second := f.first[i], f.second[i]; at < end; at++ {
		if s := &x.slots[at]; s.number == 0 {
			*s = slot{first, uint32(second), row + 1}
			return true
		} else if s.hasWords(first, second) && (!x.wide || f.sameKey(i, int(s.number-1))) {
			x.repeat(row, s.number-1)
			return true
		}
	}
	return false
}

func (x *indexing) repeat(row, number uint32) {
	x.making.Do(func() { x.numbers = zeroed[uint32](x.len) })
	x.numbers[row] = row - number
}

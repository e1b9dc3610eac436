package writer

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
)

// rankBits is how finely a key's values are told apart.
const rankBits = 12

// zOrder gives rows a place on a curve that keeps several keys close at once. It interleaves the bits
// of the keys' ranks rather than of their values, so that skew and types make no difference; the
// ranks are known only once all the rows have been seen.
type zOrder struct {
	columns []types.Type
	// first is the position of the first key. The keys are the last columns.
	first int

	// mu guards the rest while rows are added.
	mu     sync.Mutex
	dir    string
	file   *spill.File
	blocks []spill.Block

	random  *rand.Rand
	seen    int
	samples [][]any
}

func newZOrder(columns []types.Type, first int, spillDir string) *zOrder {
	samples := make([][]any, len(columns)-first)
	return &zOrder{columns: columns, first: first, dir: spillDir, random: rand.New(rand.NewPCG(1, 1)), samples: samples}
}

// add is safe for concurrent use.
func (z *zOrder) add(b *vector.Batch) error {
	if err := z.sample(b); err != nil {
		return err
	}
	block, err := z.file.Write(b)
	z.mu.Lock()
	defer z.mu.Unlock()
	z.blocks = append(z.blocks, block)
	return err
}

// sample draws keys from a batch, and creates the file if this is the first.
func (z *zOrder) sample(b *vector.Batch) (err error) {
	const sampleSize = 4 << rankBits
	z.mu.Lock()
	defer z.mu.Unlock()
	for row := range b.Len {
		z.seen++
		at := z.seen - 1
		if at >= sampleSize {
			at = z.random.IntN(z.seen)
		}
		for i := 0; at < sampleSize && i < len(z.samples); i++ {
			value := b.Columns[z.first+i].Value(row)
			if text, ok := value.(string); ok {
				value = strings.Clone(text)
			}
			if at == len(z.samples[i]) {
				z.samples[i] = append(z.samples[i], nil)
			}
			z.samples[i][at] = value
		}
	}
	if z.file == nil {
		z.file, err = spill.Create(z.dir)
	}
	return err
}

// replay passes on the rows from several workers, with their place on the curve instead of their keys.
func (z *zOrder) replay(ctx context.Context, threads int, consume func(*vector.Batch) error) error {
	ranks := make([]*vector.Vector, len(z.samples))
	for i, sample := range z.samples {
		t := z.columns[z.first+i]
		sample = slices.DeleteFunc(sample, func(value any) bool { return value == nil })
		slices.SortFunc(sample, func(a, b any) int { return types.Compare(t, a, b) })
		ranks[i] = vector.FromValues(t, sample...)
		ranks[i].Narrow()
	}
	bits := min(rankBits, 63/len(ranks))
	return scheduler.Each(ctx, threads, len(z.blocks), func(_ context.Context, _, block int) error {
		b := vector.NewBatch(z.columns)
		defer b.Recycle()
		place := vector.New(types.Int8)
		if err := z.file.Read(z.blocks[block], b); err != nil {
			return err
		}
		place.Reset(types.Int8, b.Len)
		clear(place.Ints)
		for i, sample := range ranks {
			key := b.Columns[z.first+i]
			for row := range b.Len {
				rank := sample.Len
				if !key.IsNull(row) {
					rank = sort.Search(sample.Len, func(j int) bool { return vector.CompareRows(sample, j, key, row) >= 0 })
				}
				rank = rank << bits / (sample.Len + 1)
				for bit := range bits {
					place.Ints[row] |= int64(rank>>bit&1) << (bit*len(ranks) + len(ranks) - 1 - i)
				}
			}
		}
		return consume(&vector.Batch{Len: b.Len, Columns: append(b.Columns[:z.first:z.first], place)})
	})
}

func (z *zOrder) close() {
	if z.file != nil {
		_ = z.file.Close() // nothing in it is wanted
		z.file = nil
	}
}

package iceberg

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/compute/spill"
)

// spilledKeys applies a group of equality deletes whose keys do not fit in memory, by a join on disk.
//
// The deleted keys are split into buckets by hash, once. Data files are then settled in rounds. A round splits the keys of
// some data files in the same way, and joins each pair of buckets. It reads all the deleted keys, so it takes the file
// that the scan wants and as many others as make up the same number of rows. All the rounds together then cost a small
// multiple of the table's rows, and a scan that stops early pays for only a few.
type spilledKeys struct {
	*deletedKeys
	// deleted has the keys, each followed by the sequence number of its delete file.
	deleted *keyBuckets

	rounds sync.Mutex
	// waiting are the data files that the group applies to, of which some may be settled.
	waiting []*manifest.File
	settled map[fileEntry]bool
	marks   *rowMarks
}

func (k *deletedKeys) spillKeys(ctx context.Context) (*spilledKeys, error) {
	files, err := k.dataFiles(ctx, k.group.partition)
	if err != nil {
		return nil, err
	}
	// The groups of a scan share one file, as there may be one for each partition.
	file, err := k.spillFiles.get(k.plan.SpillDir, func() (*spill.File, error) { return spill.Create(k.plan.SpillDir) })
	if err != nil {
		return nil, err
	}
	s := &spilledKeys{deletedKeys: k, waiting: files, settled: map[fileEntry]bool{}, marks: newRowMarks(k.memory)}
	s.deleted = newKeyBuckets(file, k.keyTypes, 1, k.bucketCount())
	err = k.readDeleteFiles(ctx, k.group.files, k.fields, func(d *manifest.File, b *vector.Batch) error {
		return s.deleted.add(b, func(numbers [][]int64, row int) { numbers[0][row] = d.Sequence })
	})
	if err != nil {
		return nil, err
	}
	return s, s.deleted.finish()
}

// bucketCount aims at buckets that take a fraction of the keys' share of memory.
func (k *deletedKeys) bucketCount() int {
	const bytesPerKey, expansion, mostBuckets = 96, 4, 256
	var bytes int64
	for _, d := range k.group.files {
		bytes += bytesPerKey*d.Rows + expansion*d.Size
	}
	return int(min(1+2*bytes/k.keyShare(), mostBuckets))
}

func (s *spilledKeys) mark(ctx context.Context, f *manifest.File, gone *bitset.BitSet) error {
	s.rounds.Lock()
	defer s.rounds.Unlock()
	if !s.settled[entryOf(f)] {
		files := s.nextRound(f)
		if err := s.settle(ctx, files); err != nil {
			return err
		}
		for _, settled := range files {
			s.settled[entryOf(settled)] = true
		}
	}
	s.marks.copyTo(gone, f)
	return nil
}

func (s *spilledKeys) nextRound(wanted *manifest.File) []*manifest.File {
	files := []*manifest.File{wanted}
	newest := s.group.files[len(s.group.files)-1].Sequence
	for rows := wanted.Rows; rows < s.deleted.rows && len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		// A file in another format fails only the scan that needs it.
		f := s.waiting[0]
		if entryOf(f) != entryOf(wanted) && !s.settled[entryOf(f)] && f.Sequence < newest && f.Format == iceberg.ParquetFile {
			files = append(files, f)
			rows += f.Rows
		}
	}
	return files
}

func (s *spilledKeys) settle(ctx context.Context, files []*manifest.File) error {
	file, err := spill.Create(s.plan.SpillDir)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Its contents are not wanted.
	// Each key is followed by the index of its file, and its position there.
	live := newKeyBuckets(file, s.keyTypes, 2, len(s.deleted.blocks))
	err = s.eachFile(ctx, len(files), func(ctx context.Context, i int) error {
		open, err := s.table.openParquet(ctx, s.table.planAside(s.plan.DataCache), files[i])
		if err != nil {
			return err
		}
		first := 0
		return s.table.readFields(ctx, files[i], *open, s.fields, func(b *vector.Batch) error {
			defer func() { first += b.Len }()
			return live.add(b, func(numbers [][]int64, row int) {
				numbers[0][row] = int64(i)
				numbers[1][row] = int64(first + row)
			})
		})
	})
	if err == nil {
		err = live.finish()
	}
	for bucket := 0; bucket < len(live.blocks) && err == nil; bucket++ {
		err = s.join(ctx, live, bucket, files)
	}
	return err
}

// join marks the rows of one bucket. If its deleted keys do not fit in memory, it takes them in parts.
func (s *spilledKeys) join(ctx context.Context, live *keyBuckets, bucket int, files []*manifest.File) error {
	// A part this small is taken however little memory is left.
	const leastPart = 64 << 10
	width := len(s.keyTypes)
	table := s.newKeyTable()
	var reserved int64
	defer s.refund(&reserved)
	markRows := func() error {
		probe := table.newProbe()
		return live.read(ctx, bucket, func(b *vector.Batch) (err error) {
			probe(b.Columns[:width], b.Len, func(row int, sequence int64) {
				if f := files[b.Columns[width].Ints[row]]; sequence > f.Sequence && err == nil {
					err = s.marks.add(f, b.Columns[width+1].Ints[row])
				}
			})
			return err
		})
	}
	err := s.deleted.read(ctx, bucket, func(b *vector.Batch) error {
		table.add(b.Columns[:width], b.Len, func(row int) int64 { return b.Columns[width].Ints[row] })
		if s.charge(&reserved, table.size()) || table.size() < leastPart {
			return nil
		}
		defer func() { table = s.newKeyTable() }()
		return markRows()
	})
	if err != nil || table.keys.Len() == 0 {
		return err
	}
	return markRows()
}

// keyBuckets splits keys by hash into a spill file. Each key is followed by some bigints.
type keyBuckets struct {
	file        *spill.File
	columnTypes []types.Type
	blocks      [][]spill.Block
	rows        int64

	mu sync.Mutex
	// pending has each bucket's rows that are not written yet.
	pending      []*vector.Batch
	pendingBytes []int64
	numbers      [][]int64
	hashes       []uint64
	chosen       [][]uint32
}

func newKeyBuckets(file *spill.File, keyTypes []types.Type, numbers, buckets int) *keyBuckets {
	return &keyBuckets{
		file:         file,
		columnTypes:  slices.Concat(keyTypes, slices.Repeat([]types.Type{types.Int8}, numbers)),
		blocks:       make([][]spill.Block, buckets),
		pending:      make([]*vector.Batch, buckets),
		pendingBytes: make([]int64, buckets),
		numbers:      make([][]int64, numbers),
		chosen:       make([][]uint32, buckets),
	}
}

// add takes a batch of keys. fill sets the bigints of one row. It is safe for concurrent use.
func (k *keyBuckets) add(keys *vector.Batch, fill func(numbers [][]int64, row int)) error {
	const blockBytes = 16 << 10
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rows += int64(keys.Len)
	whole := &vector.Batch{Len: keys.Len, Columns: slices.Clip(keys.Columns)}
	for i := range k.numbers {
		k.numbers[i] = slices.Grow(k.numbers[i][:0], keys.Len)[:keys.Len]
		whole.Columns = append(whole.Columns, vector.FromInts(k.numbers[i], nil))
	}
	k.hashes = hashtable.Hash(keys.Columns, keys.Len, 0, k.hashes)
	for row, hash := range k.hashes {
		fill(k.numbers, row)
		bucket := hash >> 32 * uint64(len(k.blocks)) >> 32
		k.chosen[bucket] = append(k.chosen[bucket], uint32(row))
	}
	for bucket, rows := range k.chosen {
		if len(rows) == 0 {
			continue
		}
		if k.pending[bucket] == nil {
			k.pending[bucket] = vector.NewBatch(k.columnTypes)
		}
		k.pendingBytes[bucket] += k.pending[bucket].Retain(whole, rows)
		k.chosen[bucket] = rows[:0]
		if k.pendingBytes[bucket] >= blockBytes {
			if err := k.flush(bucket); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *keyBuckets) flush(bucket int) error {
	block, err := k.file.Write(k.pending[bucket])
	k.blocks[bucket] = append(k.blocks[bucket], block)
	k.pending[bucket].Clear()
	k.pendingBytes[bucket] = 0
	return err
}

// finish writes what is pending, and drops the buffers.
func (k *keyBuckets) finish() error {
	for bucket, pending := range k.pending {
		if pending != nil && pending.Len > 0 {
			if err := k.flush(bucket); err != nil {
				return err
			}
		}
	}
	k.pending = nil
	k.numbers = nil
	k.hashes = nil
	k.chosen = nil
	return nil
}

func (k *keyBuckets) read(ctx context.Context, bucket int, consume func(*vector.Batch) error) error {
	b := vector.NewBatch(k.columnTypes)
	for _, block := range k.blocks[bucket] {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := k.file.Read(block, b); err != nil {
			return err
		}
		if err := consume(b); err != nil {
			return err
		}
	}
	return nil
}

package writer

import (
	"context"
	"slices"
	"sort"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/sorting"
	"github.com/pggateway/pggateway/internal/spill"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

const (
	// maxRunBytes bounds the rows that are sorted in memory, whatever the query may use.
	maxRunBytes = 256 << 20
	// A run is spilled in so many blocks, of which merging holds one.
	blocksPerRun = 256
	// sortBytesPerRow is what sorting takes besides the rows.
	sortBytesPerRow = 40
)

// sorter orders rows by their last columns. Those that tie keep their order.
type sorter struct {
	columns   []types.Type
	order     []expr.SortKey
	resources catalog.Resources

	rows     *vector.Batch
	reserved int64
	file     *spill.File
	runs     [][]spill.Block
}

func newSorter(columns []types.Type, order []expr.SortKey, resources catalog.Resources) *sorter {
	return &sorter{columns: columns, order: order, resources: resources, rows: vector.NewBatch(columns)}
}

func (s *sorter) keys(b *vector.Batch) []*vector.Vector {
	return b.Columns[len(b.Columns)-len(s.order):]
}

func (s *sorter) add(ctx context.Context, b *vector.Batch) error {
	account := s.resources.Memory
	// Buffers grow by more than they hold.
	size := s.rows.Retain(b, nil)*5/4 + sortBytesPerRow*int64(b.Len)
	if s.reserved+size <= min(maxRunBytes, account.Limit()/4) && account.Reserve(size, "sorting rows to write") == nil {
		s.reserved += size
		return nil
	}
	return s.spill(ctx)
}

// emit passes on the rows in memory, sorted and in batches of n, and forgets them.
func (s *sorter) emit(ctx context.Context, n int, consume func(*vector.Batch) error) error {
	order, err := sorting.Order(ctx, s.order, s.keys(s.rows), s.rows.Len, s.resources.Threads)
	if err != nil {
		return err
	}
	out := vector.NewBatch(s.columns)
	for rows := range slices.Chunk(order, n) {
		out.Gather(s.rows, rows)
		if err := consume(out); err != nil {
			return err
		}
	}
	s.rows.Clear()
	return nil
}

func (s *sorter) spill(ctx context.Context) (err error) {
	if s.file == nil {
		if s.file, err = spill.Create(""); err != nil {
			return err
		}
	}
	var run []spill.Block
	err = s.emit(ctx, max(s.rows.Len/blocksPerRun, 16), func(b *vector.Batch) error {
		block, err := s.file.Write(b)
		run = append(run, block)
		return err
	})
	s.runs = append(s.runs, run)
	s.release()
	return err
}

func (s *sorter) release() {
	s.resources.Memory.Release(s.reserved)
	s.reserved = 0
}

const batchRows = 16 << 10

// drain passes on all the rows, sorted.
func (s *sorter) drain(ctx context.Context, consume func(*vector.Batch) error) error {
	if s.file == nil {
		return s.emit(ctx, batchRows, consume)
	}
	if err := s.spill(ctx); err != nil {
		return err
	}
	s.rows = vector.NewBatch(s.columns)
	// Merging no more runs than a run has blocks takes no more memory than sorting one did.
	for len(s.runs) > blocksPerRun {
		var merged [][]spill.Block
		for runs := range slices.Chunk(s.runs, blocksPerRun) {
			var run []spill.Block
			err := s.merge(ctx, runs, vector.DefaultBatchSize/8, func(b *vector.Batch) error {
				block, err := s.file.Write(b)
				run = append(run, block)
				return err
			})
			if err != nil {
				return err
			}
			merged = append(merged, run)
		}
		s.runs = merged
	}
	return s.merge(ctx, s.runs, batchRows, consume)
}

type cursor struct {
	blocks []spill.Block
	batch  *vector.Batch
	at     int
}

// merge takes from every run the rows that come before the end of the block that ends first, and
// sorts those in memory, which is quicker than comparing them one at a time.
func (s *sorter) merge(ctx context.Context, runs [][]spill.Block, n int, consume func(*vector.Batch) error) error {
	var cursors []*cursor
	for _, run := range runs {
		cursors = append(cursors, &cursor{blocks: run, batch: vector.NewBatch(s.columns)})
	}
	part := vector.NewBatch(s.columns)
	for ctx.Err() == nil {
		cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.at == c.batch.Len && len(c.blocks) == 0 })
		if len(cursors) == 0 {
			return nil
		}
		first := 0
		for i, c := range cursors {
			if c.at == c.batch.Len {
				if err := s.file.Read(c.blocks[0], c.batch); err != nil {
					return err
				}
				c.blocks, c.at = c.blocks[1:], 0
			}
			if s.compareToEnd(c, c.batch.Len-1, cursors[first]) < 0 {
				first = i
			}
		}
		for i, c := range cursors {
			// Of rows that tie with that end, those of later runs must wait for the rest of its own run.
			taken := sort.Search(c.batch.Len-c.at, func(row int) bool {
				order := s.compareToEnd(c, c.at+row, cursors[first])
				return order > 0 || order == 0 && i > first
			})
			part.Slice(c.batch, c.at, c.at+taken)
			s.rows.Append(part, nil)
			c.at += taken
		}
		if err := s.emit(ctx, n, consume); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *sorter) compareToEnd(c *cursor, row int, other *cursor) int {
	return sorting.Compare(s.order, s.keys(c.batch), row, s.keys(other.batch), other.batch.Len-1)
}

func (s *sorter) close() {
	if s.release(); s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
		s.file = nil
	}
}

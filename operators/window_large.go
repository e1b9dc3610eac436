package operators

import (
	"cmp"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sorting"
)

// mostPartitionRows keeps positions within a span.
const mostPartitionRows = math.MaxInt32

// largePartition is one partition in pages, which go to disk when memory is short. It is computed a page at a time, and
// the calls look up whichever other rows they need.
type largePartition struct {
	*windowing
	store *pageStore
	// The columns' pages all start at the same positions. starts has the position of each group of peers.
	columns []*pagedVector
	starts  *pagedVector
	// pageStarts has those positions, and then len.
	pageStarts []int
	len        int
	// states is, by result column, what the aggregates keep from one part to the next, in memory that held counts.
	states map[expr.ColumnID]*frameState
	held   *reservation
}

// computeLarge computes the partitions of sorted rows one by one, on one worker.
func (w *windowing) computeLarge(sorted func(sorting.Emit) error, worker int, out sink) error {
	p := &largePartition{
		windowing: w,
		store:     w.newPageStore("a window's partition", w.metrics(w.node)),
		held:      w.reserve("a window's frame", w.metrics(w.node)),
	}
	defer p.store.close()
	defer p.reset()
	p.reset()
	part := newBatch(w.layout)
	// last is the row before part.
	last := newBatch(w.layout)
	err := sorted(func(rows *vector.Batch, order []uint32) error {
		for chosen := range slices.Chunk(order, min(w.BatchSize, rows.RowsThatFit())) {
			part.Gather(rows, chosen)
			if err := p.add(part, last, worker, out); err != nil {
				return err
			}
			last.Clear()
			last.Retain(rows, chosen[len(chosen)-1:])
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.emit(worker, out)
}

// reset makes way for the next partition.
func (p *largePartition) reset() {
	for _, state := range p.states {
		state.release()
	}
	p.states = map[expr.ColumnID]*frameState{}
	p.held.release()
	p.store.held.release()
	p.columns = p.columns[:0]
	for _, column := range p.layout {
		p.columns = append(p.columns, p.store.newVector(column.T))
	}
	p.starts = p.store.newVector(types.Int8)
	p.pageStarts = []int{0}
	p.len = 0
}

// add takes the rows that follow last, and outputs each partition that they end.
func (p *largePartition) add(rows, last *vector.Batch, worker int, out sink) error {
	split := len(p.node.PartitionBy)
	keys := pick(rows, p.positions)
	changesAt := func(count int) []bool {
		marks := make([]bool, rows.Len)
		marks[0] = last.Len == 0 || sorting.Compare(p.keys[:count], keys, 0, pick(last, p.positions), 0) != 0
		markChanges(keys[:count], marks)
		return marks
	}
	startsPartition := changesAt(split)
	startsGroup := changesAt(len(keys))
	for from, to := 0, 1; from < rows.Len; to++ {
		if to < rows.Len && !startsPartition[to] {
			continue
		}
		if startsPartition[from] {
			if err := p.emit(worker, out); err != nil {
				return err
			}
			p.reset()
		}
		if err := p.addPage(rows, vector.AllRows(to)[from:], startsGroup); err != nil {
			return err
		}
		from = to
	}
	return p.ctx.Err()
}

func (p *largePartition) addPage(b *vector.Batch, rows []uint32, startsGroup []bool) error {
	if p.len+len(rows) > mostPartitionRows {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a window partition cannot have more than %d rows", mostPartitionRows)
	}
	var starts []int64
	for i, row := range rows {
		if startsGroup[row] {
			starts = append(starts, int64(p.len+i))
		}
	}
	for i, column := range p.columns {
		if err := column.addPage(b.Columns[i], rows); err != nil {
			return err
		}
	}
	p.len += len(rows)
	p.pageStarts = append(p.pageStarts, p.len)
	return p.starts.addPage(vector.FromInts(starts, nil), vector.AllRows(len(starts)))
}

// startOfGroup returns the position of a group of peers, or the length for a number past the last.
func (p *largePartition) startOfGroup(group int) int {
	if group >= p.starts.len {
		return p.len
	}
	starts, row := p.starts.locate(group)
	return int(starts.Ints[row])
}

// emit outputs the whole partition.
func (p *largePartition) emit(worker int, out sink) error {
	var turn scheduler.Turn
	group := 0
	for page := range len(p.pageStarts) - 1 {
		c := p.chunkOf(page, group)
		if p.store.failure != nil {
			return p.store.failure
		}
		parts, err := c.partsToCollect()
		if err != nil {
			return err
		}
		for _, part := range parts {
			turn.Share(p.ctx)
			result, err := part.results()
			if err := cmp.Or(p.store.failure, err, p.ctx.Err()); err != nil {
				return err
			}
			if err := out.push(worker, result); err != nil {
				return err
			}
		}
		group = c.groupOf(c.rows.Len - 1)
	}
	return nil
}

// chunkOf returns a page as a chunk. group is that of the row before it, or 0.
func (p *largePartition) chunkOf(page, group int) *chunk {
	first := p.pageStarts[page]
	n := p.pageStarts[page+1] - first
	c := &chunk{windowing: p.windowing, large: p, first: first, rows: &vector.Batch{Len: n}, peers: make([]span, n)}
	c.partition = slices.Repeat([]span{{To: int32(p.len)}}, n)
	for _, column := range p.columns {
		values := new(vector.Vector)
		values.Alias(column.read(page))
		c.rows.Columns = append(c.rows.Columns, values)
	}
	peers := span{From: int32(p.startOfGroup(group)), To: int32(p.startOfGroup(group + 1))}
	for i := range n {
		if first+i == int(peers.To) {
			group++
			peers = span{From: peers.To, To: int32(p.startOfGroup(group + 1))}
		}
		if i == 0 {
			c.firstGroup = group
		}
		c.peers[i] = peers
	}
	return c
}

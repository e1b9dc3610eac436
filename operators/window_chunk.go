package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
)

type span = function.Span

// chunk is rows in order: whole partitions, or a part of a large one.
type chunk struct {
	*windowing
	rows *vector.Batch
	// partition and peers give, for each row, the positions of the rows that equal it on the partition's keys and on all.
	partition, peers []span
	// large is set for a part. first is then the position of its first row in the partition, and firstGroup counts the
	// groups of peers before that row's.
	large             *largePartition
	first, firstGroup int
}

// fetch resets out to a column's values at some positions, with a NULL for noRow. It overwrites positions.
func (c *chunk) fetch(out *vector.Vector, column int, positions []uint32) {
	if c.large == nil {
		gatherOrNull(out, c.rows.Columns[column], positions)
	} else {
		c.large.columns[column].gather(out, positions)
	}
}

// locate returns the vector that holds a column's value at a position, and its row there.
func (c *chunk) locate(column, position int) (values *vector.Vector, row int) {
	if c.large == nil {
		return c.rows.Columns[column], position
	}
	return c.large.columns[column].locate(position)
}

// startsGroup reports whether a row other than the first starts a group of peers.
func (c *chunk) startsGroup(row int) bool { return row > 0 && int(c.peers[row].From) == c.first+row }

// groupOf returns the number of a row's group of peers.
func (c *chunk) groupOf(row int) int {
	group := c.firstGroup
	for i := range row + 1 {
		if c.startsGroup(i) {
			group++
		}
	}
	return group
}

// part returns some rows of a chunk of a large partition.
func (c *chunk) part(from, to int) *chunk {
	part := *c
	part.rows = newBatch(c.layout)
	part.rows.Slice(c.rows, from, to)
	part.partition = c.partition[from:to]
	part.peers = c.peers[from:to]
	part.first = c.first + from
	part.firstGroup = c.groupOf(from)
	return &part
}

func (w *windowing) newChunk(rows *vector.Batch) *chunk {
	c := &chunk{windowing: w, rows: rows}
	starts := make([]bool, rows.Len)
	keys := pick(rows, w.positions)
	split := len(w.node.PartitionBy)
	markChanges(keys[:split], starts)
	c.partition = spansOf(starts)
	markChanges(keys[split:], starts)
	c.peers = spansOf(starts)
	return c
}

// results returns the chunk's own columns, and one for each call.
func (c *chunk) results() (*vector.Batch, error) {
	result := leading(c.rows, c.own)
	for _, call := range c.calls {
		column := vector.New(call.Column.T)
		if err := c.ctx.Err(); err != nil {
			return nil, err
		}
		if err := c.compute(call, column); err != nil {
			return nil, err
		}
		result.Columns = append(result.Columns, column)
	}
	return result, nil
}

// markChanges marks in starts the rows, after the first, at which a key changes.
func markChanges(keys []*vector.Vector, starts []bool) {
	var scratch vector.Vector
	for _, key := range keys {
		ints := key.AtOneScale(&scratch).OrderedInts(&scratch)
		for i := 1; i < len(starts); i++ {
			switch null := key.IsNull(i); {
			case starts[i]:
			case null || key.IsNull(i-1):
				starts[i] = null != key.IsNull(i-1)
			case ints != nil:
				starts[i] = ints[i] != ints[i-1]
			case key.Dict != nil && key.Codes[i] == key.Codes[i-1]:
			default:
				starts[i] = vector.CompareRows(key, i, key, i-1) != 0
			}
		}
	}
}

// spansOf returns each row's run between marks.
func spansOf(starts []bool) []span {
	spans := make([]span, len(starts))
	for from, to := 0, 1; from < len(starts); to++ {
		if to == len(starts) || starts[to] {
			for run := (span{From: int32(from), To: int32(to)}); from < to; from++ {
				spans[from] = run
			}
		}
	}
	return spans
}

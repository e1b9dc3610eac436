package function

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// GroupedRows is the state of an aggregate that keeps every row of its arguments.
type GroupedRows struct {
	Types []types.Type
	Rows  *vector.Batch
	bytes int64
	// The rows of a group are chained from its latest back to its first. A link is a row's number plus one, so that 0
	// ends a chain.
	groups   []chain
	previous []uint32
}

type chain struct{ latest, count uint32 }

// NewGroupedRows returns the state for arguments of the given types.
func NewGroupedRows(args []types.Type) *GroupedRows {
	return &GroupedRows{Types: args, Rows: vector.NewBatch(args)}
}

// Count returns the number of a group's rows.
func (c *GroupedRows) Count(group uint32) int { return int(c.groups[group].count) }

// Resize implements Accumulator.
func (c *GroupedRows) Resize(groups int) { c.groups = grown(c.groups, groups) }

// Size counts the rows twice, as their arrays grow by doubling.
func (c *GroupedRows) Size() int64 { return sizeOf(c.groups) + sizeOf(c.previous) + 2*c.bytes }

// Release implements Accumulator.
func (c *GroupedRows) Release() {
	memory.Recycle(&c.groups)
	memory.Recycle(&c.previous)
	for _, column := range c.Rows.Columns {
		if !column.Type.IsNested() { // Results may still share the elements of lists.
			column.Recycle()
		}
	}
}

func (c *GroupedRows) reserve(rows int) {
	c.previous = memory.Regrow(c.previous, rows)
	for _, column := range c.Rows.Columns {
		column.Regrow(rows)
	}
}

// Update implements Accumulator.
func (c *GroupedRows) Update(groups []uint32, args []*vector.Vector, n int) error {
	first := len(c.previous)
	if first+n > math.MaxInt32 {
		return pgerr.New(pgerr.ProgramLimitExceeded, "an aggregate cannot collect more than %d values", math.MaxInt32)
	}
	c.reserve(n)
	c.bytes += c.Rows.Retain(&vector.Batch{Len: n, Columns: args}, nil)
	c.previous = grown(c.previous, first+n)
	for i := range n {
		g := &c.groups[groupOf(groups, i)]
		c.previous[first+i] = g.latest
		*g = chain{latest: uint32(first + i + 1), count: g.count + 1}
	}
	return nil
}

// RowsOf returns the rows of each group in turn, in their order. It follows all the chains one link at a time, so that
// their cache misses overlap.
func (c *GroupedRows) RowsOf(groups []uint32) []uint32 {
	type walk struct{ link, end uint32 }
	walks := make([]walk, 0, len(groups))
	total := uint32(0)
	for _, g := range groups {
		if group := c.groups[g]; group.count > 0 {
			total += group.count
			walks = append(walks, walk{group.latest, total})
		}
	}
	rows := make([]uint32, total)
	for len(walks) > 0 {
		left := 0
		for _, w := range walks {
			rows[w.end-1] = w.link - 1
			walks[left] = walk{c.previous[w.link-1], w.end - 1}
			left += int(types.BoolToInt(walks[left].link != 0))
		}
		walks = walks[:left]
	}
	return rows
}

// MergeRows is the Merge of an Accumulator.
func (c *GroupedRows) MergeRows(o *GroupedRows, from, into []uint32) error {
	step := vector.DefaultBatchSize
	if o == c {
		step = 1 // A later pair may read a group that an earlier one changed.
	}
	total := 0
	for _, g := range from {
		total += int(o.groups[g].count)
	}
	c.reserve(total)
	moving := vector.NewBatch(c.Types)
	var owners []uint32
	for first := 0; first < len(from); first += step {
		sources := from[first:min(first+step, len(from))]
		rows := o.RowsOf(sources)
		owners = owners[:0]
		for i, g := range sources {
			for range o.groups[g].count {
				owners = append(owners, into[first+i])
			}
		}
		for done := 0; done < len(rows); done += moving.Len {
			moving.Gather(o.Rows, rows[done:min(done+vector.DefaultBatchSize, len(rows))])
			if err := c.Update(owners[done:], moving.Columns, moving.Len); err != nil {
				return err
			}
		}
	}
	return nil
}

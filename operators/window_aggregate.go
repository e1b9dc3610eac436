package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (c *chunk) aggregateOver(call windowCall, out *vector.Vector) error {
	frames, err := c.frames(call)
	if err != nil {
		return err
	}
	if c.large != nil {
		return c.large.aggregate(c, call, frames, out)
	}
	if done, err := c.fromRunningTotals(call, frames, out); done {
		return err
	}
	growing := call.Frame.Start.Kind == plan.Unbounded && call.Frame.Exclude == plan.ExcludeNothing
	for i := 1; i < len(frames) && growing; i++ {
		growing = frames[i].To >= frames[i-1].To
	}
	if growing {
		return c.runningAggregate(call, frames, out)
	}
	return c.slidingAggregate(call, frames, out)
}

// fromRunningTotals serves counts, and sums and averages of exact numbers, as the difference of two running totals.
func (c *chunk) fromRunningTotals(call windowCall, frames []span, out *vector.Vector) (done bool, err error) {
	accumulator, _ := c.newAccumulator(call.AggregateCall)
	defer accumulator.Release()
	slider, slides := accumulator.(function.Slider)
	// Under a filter, the arguments are NULL in the rows that fail it, but count(*) has none.
	if !slides || call.Frame.Exclude != plan.ExcludeNothing || call.filter >= 0 && len(call.args) == 0 {
		return false, nil
	}
	distinct := slices.Compact(slices.Clone(frames))
	accumulator.Resize(len(distinct))
	if !slider.Slide(pick(c.rows, call.args), distinct) {
		return false, nil
	}
	return true, shareResults(accumulator, vector.AllRows(len(distinct)), frames, out)
}

// shareResults resets out to a result for each row. Rows that follow one another with the same frame share one, which may
// be costly to finish. groups has the accumulator's group for each run of them.
func shareResults(accumulator function.Accumulator, groups []uint32, frames []span, out *vector.Vector) error {
	if len(groups) == len(frames) {
		return accumulator.Results(groups, out)
	}
	values := vector.New(out.Type)
	if err := accumulator.Results(groups, values); err != nil {
		return err
	}
	rows := make([]uint32, len(frames))
	for i := 1; i < len(rows); i++ {
		rows[i] = rows[i-1]
		if frames[i] != frames[i-1] {
			rows[i]++
		}
	}
	out.Gather(values, rows)
	return nil
}

// accumulate adds each of some rows that passes the call's filter to its group. It reads only the columns that the call does.
func (call windowCall) accumulate(accumulator function.Accumulator, rows *vector.Batch, groups []uint32) error {
	args := &vector.Batch{Len: rows.Len, Columns: pick(rows, call.args)}
	for i, arg := range args.Columns {
		args.Columns[i] = arg.Flat(new(vector.Vector))
	}
	if call.filter >= 0 {
		filter := rows.Columns[call.filter]
		chosen := []uint32{}
		kept := []uint32{}
		for i := range filter.Truths(new(vector.Bitmap)).Ones(filter.Len) {
			chosen = append(chosen, uint32(i))
			kept = append(kept, groups[i])
		}
		passing := vector.NewBatch(typesOf(args))
		passing.Gather(args, chosen)
		args, groups = passing, kept
	}
	return accumulator.Update(groups, args.Columns, args.Len)
}

// runningAggregate serves frames that start with their partition and only grow. Each distinct frame
// has two groups: the rows that it adds to the frame before it, and the two together. Group 0 takes
// the rows that are in no frame.
func (c *chunk) runningAggregate(call windowCall, frames []span, out *vector.Vector) error {
	groups := make([]uint32, len(frames))
	count := uint32(1)
	var results, from, into []uint32
	for i, frame := range frames {
		if i > 0 && frame == frames[i-1] {
			continue
		}
		added := count
		if int(frame.From) == i {
			results = append(results, added)
			count = count + 1
		} else {
			from = append(from, results[len(results)-1], added)
			into = append(into, added+1, added+1)
			results = append(results, added+1)
			count = count + 2
			frame.From = frames[i-1].To
		}
		for row := frame.From; row < frame.To; row++ {
			groups[row] = added
		}
	}
	accumulator, _ := c.newAccumulator(call.AggregateCall)
	defer accumulator.Release()
	accumulator.Resize(int(count))
	err := call.accumulate(accumulator, c.rows, groups)
	if err == nil {
		err = accumulator.Merge(accumulator, from, into)
	}
	if err != nil {
		return err
	}
	return shareResults(accumulator, results, frames, out)
}

// slidingAggregate serves any frames, from a segment tree that has a leaf for each row.
func (c *chunk) slidingAggregate(call windowCall, frames []span, out *vector.Vector) error {
	widest := int32(1)
	for _, frame := range frames {
		widest = max(widest, frame.To-frame.From)
	}
	tree := c.newSegmentTree(call, len(frames), int(widest))
	defer tree.Release()
	if err := call.accumulate(tree, c.rows, vector.AllRows(len(frames))); err != nil {
		return err
	}
	if err := tree.build(); err != nil {
		return err
	}
	return c.fromTree(tree, call, func(row int) [3]span { return c.pieces(frames[row], row, call.Frame.Exclude) }, out)
}

// fromTree appends to out each row's aggregate over some spans of a tree's leaves.
func (c *chunk) fromTree(tree *segmentTree, call windowCall, leavesOf func(row int) [3]span, out *vector.Vector) (err error) {
	values := vector.New(out.Type)
	for first := 0; first < c.rows.Len && err == nil; first += vector.DefaultBatchSize {
		n := min(vector.DefaultBatchSize, c.rows.Len-first)
		for i := range n {
			for _, leaves := range leavesOf(first + i) {
				tree.cover(leaves, uint32(i))
			}
		}
		results, _ := c.newAccumulator(call.AggregateCall)
		results.Resize(n)
		if err = tree.mergeInto(results); err == nil {
			err = results.Results(vector.AllRows(n), values)
		}
		if err == nil {
			out.Append(values, nil)
			err = c.ctx.Err()
		}
		results.Release()
	}
	return err
}

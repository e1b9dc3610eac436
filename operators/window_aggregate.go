package operators

import (
	"math/bits"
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

// accumulate returns an accumulator in which each row that passes the call's filter is in its group.
func (c *chunk) accumulate(call windowCall, groups []uint32, count int) (function.Accumulator, error) {
	accumulator, _ := c.newAccumulator(call.AggregateCall)
	accumulator.Resize(count)
	args := &vector.Batch{Len: c.rows.Len, Columns: pick(c.rows, call.args)}
	for i, arg := range args.Columns {
		args.Columns[i] = arg.Flat(new(vector.Vector))
	}
	if call.filter >= 0 {
		filter := c.rows.Columns[call.filter]
		rows := []uint32{}
		kept := []uint32{}
		for i := range filter.Truths(new(vector.Bitmap)).Ones(filter.Len) {
			rows = append(rows, uint32(i))
			kept = append(kept, groups[i])
		}
		passing := vector.NewBatch(typesOf(args))
		passing.Gather(args, rows)
		args, groups = passing, kept
	}
	return accumulator, accumulator.Update(groups, args.Columns, args.Len)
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
	accumulator, err := c.accumulate(call, groups, int(count))
	defer accumulator.Release()
	if err == nil {
		err = accumulator.Merge(accumulator, from, into)
	}
	if err != nil {
		return err
	}
	return shareResults(accumulator, results, frames, out)
}

// slidingAggregate serves any frames from a segment tree: group j of level k holds rows j<<k up to
// (j+1)<<k, and a frame is the merge of a few such groups from left to right.
func (c *chunk) slidingAggregate(call windowCall, frames []span, out *vector.Vector) error {
	n, widest := len(frames), int32(1)
	for _, frame := range frames {
		widest = max(widest, frame.To-frame.From)
	}
	levels := []uint32{0}
	count := uint32(n)
	var from, into []uint32
	for level := 1; level < bits.Len32(uint32(widest)); level++ {
		levels = append(levels, count)
		for j := range uint32(n >> level) {
			from = append(from, levels[level-1]+2*j, levels[level-1]+2*j+1)
			into = append(into, count, count)
			count = count + 1
		}
	}
	tree, err := c.accumulate(call, vector.AllRows(n), int(count))
	defer tree.Release()
	if err == nil {
		err = tree.Merge(tree, from, into)
	}
	values := vector.New(out.Type)
	for first := 0; first < n && err == nil; first += vector.DefaultBatchSize {
		part := frames[first:min(first+vector.DefaultBatchSize, n)]
		from, into = from[:0], into[:0]
		for i, frame := range part {
			for _, piece := range c.pieces(frame, first+i, call.Frame.Exclude) {
				for at := uint32(piece.From); at < uint32(piece.To); {
					level := min(bits.TrailingZeros32(at), bits.Len32(uint32(piece.To)-at)-1)
					from = append(from, levels[level]+at>>level)
					into = append(into, uint32(i))
					at = at + 1<<level
				}
			}
		}
		results, _ := c.newAccumulator(call.AggregateCall)
		results.Resize(len(part))
		if err = results.Merge(tree, from, into); err == nil {
			err = results.Results(vector.AllRows(len(part)), values)
		}
		results.Release()
		if err == nil {
			out.Append(values, nil)
			err = c.ctx.Err()
		}
	}
	return err
}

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
	growing := call.Frame.Start.Kind == plan.Unbounded && call.Frame.Exclude == plan.ExcludeNothing
	for i := 1; i < len(frames) && growing; i++ {
		growing = frames[i].to >= frames[i-1].to
	}
	if growing {
		return c.runningAggregate(call, frames, out)
	}
	return c.slidingAggregate(call, frames, out)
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
	results := make([]uint32, len(frames))
	count := uint32(1)
	var from, into []uint32
	for i, frame := range frames {
		first := int(frame.from) == i
		if !first && frame == frames[i-1] {
			results[i] = results[i-1]
			continue
		}
		added := count
		if first {
			results[i], count = added, count+1
		} else {
			results[i] = added + 1
			count = count + 2
			frame.from = frames[i-1].to
			from = append(from, results[i-1], added)
			into = append(into, results[i], results[i])
		}
		for row := frame.from; row < frame.to; row++ {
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
	// Rows that share a frame share a result, which may be costly to finish.
	distinct := slices.Compact(slices.Clone(results))
	values := vector.New(out.Type)
	if err := accumulator.Results(distinct, values); err != nil {
		return err
	}
	at := 0
	for i, group := range results {
		if group != distinct[at] {
			at++
		}
		results[i] = uint32(at)
	}
	out.Gather(values, results)
	return nil
}

// slidingAggregate serves any frames from a segment tree: group j of level k holds rows j<<k up to
// (j+1)<<k, and a frame is the merge of a few such groups from left to right.
func (c *chunk) slidingAggregate(call windowCall, frames []span, out *vector.Vector) error {
	n, widest := len(frames), int32(1)
	for _, frame := range frames {
		widest = max(widest, frame.to-frame.from)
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
				for at := uint32(piece.from); at < uint32(piece.to); {
					level := min(bits.TrailingZeros32(at), bits.Len32(uint32(piece.to)-at)-1)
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

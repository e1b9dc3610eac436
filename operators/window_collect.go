package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// The results of a call such as array_agg or string_agg can be far larger than its rows: those of a running frame grow
// with the square of the partition. A chunk with too many is therefore computed as a large partition, a few rows at a time.

// collectedBytes estimates, for each row, the bytes of the results that collect their arguments. Those that it shares with
// the row before count for nothing. It returns nil if there is no such call.
func (c *chunk) collectedBytes() (bytes []int64, _ error) {
	for _, call := range c.calls {
		if !call.Function.Collects {
			continue
		}
		frames, err := c.frames(call)
		if err != nil {
			return nil, err
		}
		if bytes == nil {
			bytes = make([]int64, c.rows.Len)
		}
		args := vector.Batch{Len: c.rows.Len, Columns: pick(c.rows, call.args)}
		rowBytes := int64(args.RowBytes())
		for i, frame := range frames {
			if i == 0 || frame != frames[i-1] || call.Frame.Exclude != plan.ExcludeNothing {
				bytes[i] += rowBytes * int64(frame.To-frame.From)
			}
		}
	}
	return bytes, nil
}

// hasRoomToCollect reports whether all the results of a chunk of whole partitions may be held at once.
func (c *chunk) hasRoomToCollect() (bool, error) {
	const mostBatches = 4
	bytes, err := c.collectedBytes()
	if bytes == nil {
		return err == nil, err
	}
	room := max(mostBatches*vector.BatchBytes, int64(c.rows.RowBytes()*c.rows.Len))
	for i := 0; i < len(bytes) && room >= 0; i++ {
		room -= bytes[i]
	}
	return room >= 0, nil
}

// partsToCollect cuts a chunk of a large partition into parts whose results are about a batch.
func (c *chunk) partsToCollect() (parts []*chunk, _ error) {
	bytes, err := c.collectedBytes()
	if bytes == nil {
		return []*chunk{c}, err
	}
	from := 0
	var total int64
	for i, more := range bytes {
		if more > 0 && total > 0 && total+more > vector.BatchBytes {
			parts = append(parts, c.part(from, i))
			from = i
			total = 0
		}
		total += more
	}
	return append(parts, c.part(from, len(bytes))), nil
}

// collect resets out to a call's result for each row, given the pieces of its frame.
func (p *largePartition) collect(call windowCall, state *frameState, frames [][3]span, out *vector.Vector) error {
	var results []*vector.Vector
	rows := make([]uint32, len(frames))
	for i, pieces := range frames {
		if state.result == nil || pieces != state.pieces {
			if err := p.collectFrame(call, state, pieces); err != nil {
				return err
			}
		}
		if i == 0 || pieces != frames[i-1] {
			results = append(results, state.result)
		}
		rows[i] = uint32(len(results) - 1)
	}
	values := results[0]
	if len(results) > 1 {
		values = vector.Concat(out.Type, results)
	}
	out.Gather(values, rows)
	return nil
}

// collectFrame moves a state on to another frame. If that only adds rows at the end, the state's own are kept.
func (p *largePartition) collectFrame(call windowCall, state *frameState, pieces [3]span) error {
	added := slices.Clone(pieces[:])
	before := state.pieces[0]
	if state.result != nil && call.Frame.Exclude == plan.ExcludeNothing && pieces[0].From == before.From && pieces[0].To > before.To {
		added[0].From = before.To
	} else {
		state.release()
		state.collected, _ = p.newAccumulator(call.AggregateCall)
		state.collected.Resize(1)
	}
	state.pieces = pieces
	for _, piece := range added {
		for from := piece.From; from < piece.To; {
			to := min(int32(p.pageStarts[p.pageAt(int(from))+1]), piece.To)
			if err := p.accumulate(call, state.collected, int(from), make([]uint32, to-from)); err != nil {
				return err
			}
			if more := state.collected.Size() - state.bytes; more > 0 {
				if err := p.held.need(more); err != nil {
					return err
				}
				state.bytes += more
			}
			from = to
		}
	}
	state.result = vector.New(call.Column.T)
	return state.collected.Results(vector.AllRows(1), state.result)
}

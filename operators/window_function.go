package operators

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// compute resets out to a call's value for each row.
func (c *chunk) compute(call windowCall, out *vector.Vector) error {
	if call.Function.Kind != function.Window {
		return c.aggregateOver(call, out)
	}
	switch call.Function.Windowing {
	case function.Lag:
		c.shift(call, -1, out)
	case function.Lead:
		c.shift(call, 1, out)
	case function.FirstValue, function.LastValue, function.NthValue:
		return c.valueInFrame(call, out)
	case function.Tile:
		return c.ntile(call, out)
	default:
		c.rank(call.Function.Windowing, out)
	}
	return nil
}

func (c *chunk) rank(kind function.Windowing, out *vector.Vector) {
	out.Reset(out.Type, c.rows.Len)
	switch kind {
	case function.RowNumber:
		for i, p := range c.partition {
			out.Ints[i] = int64(c.first+i) - int64(p.From) + 1
		}
	case function.Rank:
		for i, p := range c.partition {
			out.Ints[i] = int64(c.peers[i].From-p.From) + 1
		}
	case function.DenseRank:
		rank := int64(c.firstGroup + 1)
		for i, p := range c.partition {
			if c.peers[i].From == p.From {
				rank = 1
			} else if c.startsGroup(i) {
				rank++
			}
			out.Ints[i] = rank
		}
	case function.PercentRank:
		for i, p := range c.partition {
			out.Floats[i] = float64(c.peers[i].From-p.From) / float64(max(p.To-p.From-1, 1))
		}
	case function.CumulativeDistribution:
		for i, p := range c.partition {
			out.Floats[i] = float64(c.peers[i].To-p.From) / float64(p.To-p.From)
		}
	}
}

func (c *chunk) ntile(call windowCall, out *vector.Vector) error {
	out.Reset(out.Type, c.rows.Len)
	for from, to := 0, 0; from < c.rows.Len; from = to {
		p := c.partition[from]
		to = min(int(p.To)-c.first, c.rows.Len)
		buckets, row := c.locate(call.args[0], int(p.From))
		if buckets.IsNull(row) {
			out.WritableValid().Fill(from, to, false)
			continue
		}
		if buckets.Ints[row] <= 0 {
			return pgerr.New(pgerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		// The first buckets take one row more than the rest.
		rows, count := uint32(p.To-p.From), uint32(buckets.Ints[row])
		size, larger := rows/count, rows%count
		for i := from; i < to; i++ {
			if place := uint32(c.first + i - int(p.From)); place < larger*(size+1) {
				out.Ints[i] = int64(place/(size+1)) + 1
			} else {
				out.Ints[i] = int64((place-larger)/size) + 1
			}
		}
	}
	return nil
}

const noRow = math.MaxUint32

// gatherOrNull is Gather with a NULL for noRow. It overwrites rows.
func gatherOrNull(out, values *vector.Vector, rows []uint32) {
	var missing []int
	for i, row := range rows {
		if row == noRow {
			rows[i] = 0
			missing = append(missing, i)
		}
	}
	out.Gather(values, rows)
	for _, i := range missing {
		out.SetNull(i)
	}
}

// shift is lag and lead.
func (c *chunk) shift(call windowCall, direction int64, out *vector.Vector) {
	args := pick(c.rows, call.args)
	positions := make([]uint32, c.rows.Len)
	var outside []uint32
	for i, p := range c.partition {
		target := int64(c.first+i) + direction
		if len(args) > 1 {
			target = int64(c.first+i) + direction*args[1].Ints[i]
		}
		positions[i] = noRow
		switch {
		case len(args) > 1 && args[1].IsNull(i):
		case target >= int64(p.From) && target < int64(p.To):
			positions[i] = uint32(target)
		case len(args) == 3:
			outside = append(outside, uint32(i))
		}
	}
	c.fetch(out, call.args[0], positions)
	if outside == nil {
		return
	}
	values := vector.New(out.Type)
	values.Append(out, nil)
	values.Append(args[2], outside)
	rows := vector.Sequence(positions[:0], 0, c.rows.Len)
	for i, row := range outside {
		rows[row] = uint32(c.rows.Len + i)
	}
	out.Gather(values, rows)
}

func (c *chunk) valueInFrame(call windowCall, out *vector.Vector) error {
	args := pick(c.rows, call.args)
	frames, err := c.frames(call)
	if err != nil {
		return err
	}
	rows := make([]uint32, len(frames))
	last := call.Function.Windowing == function.LastValue
	for i, frame := range frames {
		nth := int64(1)
		rows[i] = noRow
		if len(args) > 1 {
			nth = args[1].Ints[i]
			if args[1].IsNull(i) {
				continue
			}
			if nth <= 0 {
				return pgerr.New(pgerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		pieces := []span{frame}
		if call.Frame.Exclude != plan.ExcludeNothing {
			all := c.pieces(frame, i, call.Frame.Exclude)
			pieces = all[:]
		}
		for _, piece := range pieces {
			size := int64(piece.To - piece.From)
			if last && size > 0 {
				rows[i] = uint32(piece.To - 1)
			} else if nth > 0 && nth <= size {
				rows[i] = uint32(int64(piece.From) + nth - 1)
			}
			nth -= size
		}
	}
	c.fetch(out, call.args[0], rows)
	return nil
}

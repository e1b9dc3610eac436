package operators

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// compute resets out to a call's value for each row.
func (c *chunk) compute(call windowCall, out *vector.Vector) error {
	if call.Function.Kind != function.Window {
		return c.aggregateOver(call, out)
	}
	args := pick(c.rows, call.args)
	switch call.Function.Windowing {
	case function.Lag:
		c.shift(args, -1, out)
	case function.Lead:
		c.shift(args, 1, out)
	case function.FirstValue, function.LastValue, function.NthValue:
		return c.valueInFrame(call, args, out)
	case function.Tile:
		return c.ntile(args[0], out)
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
			out.Ints[i] = int64(i) - int64(p.From) + 1
		}
	case function.Rank:
		for i, p := range c.partition {
			out.Ints[i] = int64(c.peers[i].From-p.From) + 1
		}
	case function.DenseRank:
		for i, p := range c.partition {
			out.Ints[i] = 1
			if c.peers[i].From > p.From {
				out.Ints[i] += out.Ints[c.peers[i].From-1]
			}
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

func (c *chunk) ntile(buckets, out *vector.Vector) error {
	out.Reset(out.Type, c.rows.Len)
	for first := 0; first < len(c.partition); first = int(c.partition[first].To) {
		p := c.partition[first]
		if buckets.IsNull(first) {
			out.WritableValid().Fill(first, int(p.To), false)
			continue
		}
		count := buckets.Ints[p.From]
		if count <= 0 {
			return pgerr.New(pgerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		// The first buckets take one row more than the rest.
		rows := int64(p.To - p.From)
		size, larger := rows/count, rows%count
		for bucket, rest := int64(1), out.Ints[first:p.To]; len(rest) > 0; bucket++ {
			members := rest[:size+types.BoolToInt(bucket <= larger)]
			for i := range members {
				members[i] = bucket
			}
			rest = rest[len(members):]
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
func (c *chunk) shift(args []*vector.Vector, direction int64, out *vector.Vector) {
	values := args[0]
	rows := make([]uint32, c.rows.Len)
	if len(args) == 3 {
		values = vector.New(out.Type)
		values.Append(args[0], nil)
		values.Append(args[2], nil)
	}
	for i, p := range c.partition {
		target := int64(i) + direction
		if len(args) > 1 {
			target = int64(i) + direction*args[1].Ints[i]
		}
		switch {
		case len(args) > 1 && args[1].IsNull(i):
			rows[i] = noRow
		case target >= int64(p.From) && target < int64(p.To):
			rows[i] = uint32(target)
		case len(args) == 3:
			rows[i] = uint32(len(rows) + i)
		default:
			rows[i] = noRow
		}
	}
	gatherOrNull(out, values, rows)
}

func (c *chunk) valueInFrame(call windowCall, args []*vector.Vector, out *vector.Vector) error {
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
	gatherOrNull(out, args[0], rows)
	return nil
}

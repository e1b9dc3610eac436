package operators

import (
	"sort"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// frames returns each row's frame, before any exclusion. It is never inverted.
func (c *chunk) frames(call windowCall) ([]span, error) {
	frames := make([]span, c.rows.Len)
	for end, bound := range []plan.FrameBound{call.Frame.Start, call.Frame.End} {
		edge, err := c.edges(call, bound, end)
		if err != nil {
			return nil, err
		}
		for i := range frames {
			if end == 0 {
				frames[i].From = edge(i)
			} else {
				frames[i].To = max(edge(i), frames[i].From)
			}
		}
	}
	return frames, nil
}

func edgeOf(s span, end int) int32 {
	if end == 0 {
		return s.From
	}
	return s.To
}

// edges returns a function from a row to one edge of its frame. If end is 0, that is the frame's first row. Otherwise
// it is the row after the frame's last.
func (c *chunk) edges(call windowCall, bound plan.FrameBound, end int) (func(row int) int32, error) {
	switch {
	case bound.Kind == plan.Unbounded:
		return func(i int) int32 { return edgeOf(c.partition[i], end) }, nil
	case bound.Kind == plan.CurrentRow && call.Frame.Unit == plan.Rows:
		return func(i int) int32 { return int32(c.first + i + end) }, nil
	case bound.Kind == plan.CurrentRow:
		return func(i int) int32 { return edgeOf(c.peers[i], end) }, nil
	}
	offsets := c.rows.Columns[call.offsets[end]]
	if err := checkOffset(offsets, call.Frame.Unit, end); err != nil {
		return nil, err
	}
	if call.Frame.Unit == plan.Range {
		return c.rangeEdges(call, end), nil
	}
	step := func(i int) int {
		if bound.Kind == plan.Preceding {
			return -int(min(offsets.Ints[i], mostPartitionRows))
		}
		return int(min(offsets.Ints[i], mostPartitionRows))
	}
	within := func(row, i int) int32 { return int32(min(max(row, int(c.partition[i].From)), int(c.partition[i].To))) }
	if call.Frame.Unit == plan.Rows {
		return func(i int) int32 { return within(c.first+i+end+step(i), i) }, nil
	}
	groups, startOf := c.peerGroups()
	return func(i int) int32 { return within(startOf(max(groups[i]+end+step(i), 0)), i) }, nil
}

// peerGroups numbers each row's group of peers. startOf gives the position of a group's first row, or the end of the rows
// for a number past the last.
func (c *chunk) peerGroups() (groups []int, startOf func(group int) int) {
	groups = make([]int, c.rows.Len)
	starts := []int{0}
	for i := range groups {
		if c.startsGroup(i) {
			starts = append(starts, i)
		}
		groups[i] = c.firstGroup + len(starts) - 1
	}
	if c.large != nil {
		return groups, c.large.startOfGroup
	}
	starts = append(starts, c.rows.Len)
	return groups, func(group int) int { return starts[min(group, len(starts)-1)] }
}

func checkOffset(offsets *vector.Vector, unit plan.FrameUnit, end int) error {
	which := [...]string{"starting", "ending"}[end]
	negative := false
	switch offset := offsets.Value(0).(type) {
	case nil:
		return pgerr.New(pgerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	case int64:
		negative = offset < 0
	case float64:
		negative = !(offset >= 0)
	case types.Decimal:
		negative = offset.Cmp(types.NewDecimal(0, 0)) < 0 || offset.Cmp(types.DecimalNaN()) == 0
	case types.Duration:
		negative = offset.Cmp(types.Duration{}) < 0
	}
	switch {
	case !negative:
		return nil
	case unit == plan.Range:
		return pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
	}
	return pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
}

// rangeEdges searches each row's partition for its key moved by the offset. A NULL stays NULL, and
// so finds its peers. Peers share one search.
func (c *chunk) rangeEdges(call windowCall, end int) func(row int) int32 {
	order := []expr.SortKey{c.node.OrderBy[0]}
	keys := make([]*vector.Vector, 1)
	targets := pick(c.rows, call.rangeEnd[end:end+1])
	var (
		peers span
		edge  int32
	)
	return func(i int) int32 {
		p := c.partition[i]
		if c.peers[i] != peers {
			peers, edge = c.peers[i], p.From+int32(sort.Search(int(p.To-p.From), func(j int) bool {
				values, row := c.locate(call.key, int(p.From)+j)
				keys[0] = values
				return sorting.Compare(order, keys, row, targets, i) >= end
			}))
		}
		return edge
	}
}

// pieces returns what is left of a row's frame after its exclusion, in order. A piece may be empty.
func (c *chunk) pieces(frame span, row int, exclude plan.FrameExclusion) [3]span {
	self := span{From: int32(c.first + row), To: int32(c.first + row + 1)}
	gap, kept := c.peers[row], span{}
	switch exclude {
	case plan.ExcludeNothing:
		return [3]span{frame}
	case plan.ExcludeCurrentRow:
		gap = self
	case plan.ExcludeTies:
		if frame.From <= self.From && self.From < frame.To {
			kept = self
		}
	}
	clamp := func(at int32) int32 { return min(max(at, frame.From), frame.To) }
	return [3]span{{From: frame.From, To: clamp(gap.From)}, kept, {From: clamp(gap.To), To: frame.To}}
}

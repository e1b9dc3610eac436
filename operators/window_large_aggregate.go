package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// frameState is what one aggregate keeps while it passes over a large partition.
type frameState struct {
	// pages, once made, has a leaf for each page.
	pages *segmentTree
	// A call that collects its arguments keeps its latest frame instead: its pieces, its state and its result.
	pieces    [3]span
	collected function.Accumulator
	result    *vector.Vector
	bytes     int64

	frames [][3]span
	edges  []int32
}

func (s *frameState) release() {
	if s.pages != nil {
		s.pages.Release()
	}
	if s.collected != nil {
		s.collected.Release()
	}
}

// aggregate resets out to a call's value for each row of a chunk of the partition.
//
// The edges of the chunk's frames cut the partition into a few intervals, however many rows lie between them. Each
// becomes a leaf of a segment tree. Only pages in which an edge falls are read; the others have a tree of their own.
func (p *largePartition) aggregate(c *chunk, call windowCall, frames []span, out *vector.Vector) error {
	if p.states[call.Column.ID] == nil {
		p.states[call.Column.ID] = new(frameState)
	}
	state := p.states[call.Column.ID]
	state.frames = sized(state.frames, len(frames))
	pieces := state.frames
	for i, frame := range frames {
		pieces[i] = c.pieces(frame, i, call.Frame.Exclude)
	}
	if call.Function.Collects {
		return p.collect(call, state, pieces, out)
	}
	edges := state.edges[:0]
	for i := range pieces {
		for _, piece := range pieces[i] {
			if piece.From < piece.To {
				edges = append(edges, piece.From, piece.To)
			}
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	state.edges = edges
	intervals := max(len(edges)-1, 0)
	tree := p.newSegmentTree(call, intervals, intervals)
	defer tree.Release()
	if err := p.fillIntervals(call, state, edges, tree); err != nil {
		return err
	}
	if err := tree.build(); err != nil {
		return err
	}
	return c.fromTree(tree, call, func(row int) (leaves [3]span) {
		for i, piece := range pieces[row] {
			if piece.From < piece.To {
				from, _ := slices.BinarySearch(edges, piece.From)
				to, _ := slices.BinarySearch(edges, piece.To)
				leaves[i] = span{From: int32(from), To: int32(to)}
			}
		}
		return leaves
	}, out)
}

// fillIntervals gives leaf i the rows from edges[i] up to edges[i+1].
func (p *largePartition) fillIntervals(call windowCall, state *frameState, edges []int32, tree *segmentTree) error {
	if len(edges) == 0 {
		return nil
	}
	end := int(edges[len(edges)-1])
	interval := 0
	var groups []uint32
	for position := int(edges[0]); position < end; {
		for int(edges[interval+1]) <= position {
			interval++
		}
		page := p.pageAt(position)
		if beyond := p.pageAt(int(edges[interval+1])); position == p.pageStarts[page] && beyond > page {
			if err := p.mergePages(call, state, span{From: int32(page), To: int32(beyond)}, tree.Accumulator, uint32(interval)); err != nil {
				return err
			}
			position = p.pageStarts[beyond]
			continue
		}
		from := position
		for groups = groups[:0]; position < min(p.pageStarts[page+1], end); position++ {
			if position == int(edges[interval+1]) {
				interval++
			}
			groups = append(groups, uint32(interval))
		}
		if err := p.accumulate(call, tree, from, groups); err != nil {
			return err
		}
	}
	return nil
}

// pageAt returns the page that holds a position. For the length, that is the page after the last.
func (p *largePartition) pageAt(position int) int {
	page, isStart := slices.BinarySearch(p.pageStarts, position)
	if isStart {
		return page
	}
	return page - 1
}

// accumulate adds rows of one page to their groups, starting with the row at a position.
func (p *largePartition) accumulate(call windowCall, accumulator function.Accumulator, position int, groups []uint32) error {
	page := p.pageAt(position)
	from := position - p.pageStarts[page]
	rows := &vector.Batch{Len: len(groups), Columns: make([]*vector.Vector, len(p.columns))}
	for _, column := range append(slices.Clip(call.args), call.filter) {
		if column >= 0 {
			rows.Columns[column] = new(vector.Vector)
			rows.Columns[column].Slice(p.columns[column].load(page), from, from+rows.Len)
		}
	}
	if err := call.accumulate(accumulator, rows, groups); err != nil {
		return err
	}
	return p.ctx.Err()
}

// mergePages adds the rows of some whole pages to a group.
func (p *largePartition) mergePages(call windowCall, state *frameState, pages span, into function.Accumulator, group uint32) error {
	if state.pages == nil {
		count := len(p.pageStarts) - 1
		state.pages = p.newSegmentTree(call, count, count)
		for page := range count {
			groups := slices.Repeat([]uint32{uint32(page)}, p.pageStarts[page+1]-p.pageStarts[page])
			if err := p.accumulate(call, state.pages, p.pageStarts[page], groups); err != nil {
				return err
			}
		}
		if err := state.pages.build(); err != nil {
			return err
		}
		p.held.charge(state.pages.Size())
	}
	state.pages.cover(pages, group)
	return state.pages.mergeInto(into)
}

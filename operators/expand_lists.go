package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// expandLists is push for calls whose values are the elements of lists, as those of unnest are.
func (x *expander) expandLists(lists []*vector.Vector) error {
	for row := range x.input.Len {
		longest := 0
		for _, list := range lists {
			longest = max(longest, list.ListLen(row))
		}
		for done := 0; done < longest; {
			n := min(longest-done, x.BatchSize-x.pending)
			x.runs = append(x.runs, elementRun{row: uint32(row), from: uint32(done), count: uint32(n)})
			x.pending += n
			done += n
			if x.pending < x.BatchSize {
				continue
			}
			if err := x.flushLists(lists); err != nil {
				return err
			}
		}
	}
	return x.flushLists(lists)
}

// elementRun is some of the rows that one input row expands to. from counts those before them.
type elementRun struct{ row, from, count uint32 }

func (x *expander) flushLists(lists []*vector.Vector) error {
	if err := x.ctx.Err(); err != nil || x.pending == 0 {
		return err
	}
	x.result.Len = x.pending
	columns := x.result.Columns[len(x.kept):]
	for c, call := range x.node.Calls {
		values := &x.values[c]
		x.gatherElements(lists[c], values)
		for i, column := range call.Outputs {
			if call.Spread {
				columns[i].Member(column.T, values, i)
			} else {
				columns[i].Member(column.T, values)
			}
		}
		columns = columns[len(call.Outputs):]
	}
	if x.node.Ordinality != nil {
		columns[0].Reset(x.node.Ordinality.T, x.pending)
		for i, place := range x.number(func(run elementRun) uint32 { return run.from + 1 }, 1) {
			columns[0].Ints[i] = int64(place)
		}
	}
	if len(x.kept) > 0 {
		x.gatherInput(x.number(func(run elementRun) uint32 { return run.row }, 0))
	}
	x.runs = x.runs[:0]
	x.pending = 0
	return x.out.push(x.worker, x.result)
}

// number returns a number for each pending row: that of its run, plus step for each row before it in the run.
func (x *expander) number(first func(elementRun) uint32, step uint32) []uint32 {
	x.rows = sized(x.rows, x.pending)
	rest := x.rows
	for _, run := range x.runs {
		next := first(run)
		for i := range rest[:run.count] {
			rest[i] = next
			next += step
		}
		rest = rest[run.count:]
	}
	return x.rows
}

// gatherElements resets out to one list's values for the pending rows. They are NULL past the end of a list that is
// shorter than another call's.
func (x *expander) gatherElements(list, out *vector.Vector) {
	elements := list.Children[0]
	first := func(run elementRun) uint32 { return uint32(list.Offsets[run.row]) + run.from }
	isShort := func(run elementRun) bool { return int(run.from+run.count) > list.ListLen(int(run.row)) }
	next := first(x.runs[0])
	adjacent := true
	for _, run := range x.runs {
		adjacent = adjacent && first(run) == next
		next += run.count
	}
	padded := len(x.calls) > 1 && slices.ContainsFunc(x.runs, isShort)
	switch {
	case padded && elements.Len == 0:
		out.Fill(elements.Type, nil, x.pending)
	case padded:
		rows, at := x.number(first, 1), 0
		for _, run := range x.runs {
			for i := max(list.ListLen(int(run.row))-int(run.from), 0); i < int(run.count); i++ {
				rows[at+i] = noRow
			}
			at += int(run.count)
		}
		gatherOrNull(out, elements, rows)
	case adjacent:
		out.Slice(elements, int(next)-x.pending, int(next))
	default:
		out.Gather(elements, x.number(first, 1))
	}
}

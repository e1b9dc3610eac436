package function

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	Declare(aggregateTopic,
		Def("array_agg(anynonarray) anyarray", collect(nil), Collects),
		Def("array_agg(anyarray) anyarray", collect(stackCells), Collects),
		Def("string_agg(T, T) T for text bytea", joinStrings, Collects),
		Def("json_agg(anyelement) json; jsonb_agg(anyelement) jsonb", collectJSON(aggregateArray), Styled, Collects),
		Def("json_agg_strict(anyelement) json; jsonb_agg_strict(anyelement) jsonb", collectJSON(withoutNulls(aggregateArray)), Styled, Collects),
		Def("mode(anyelement) anyelement", OfSorted(mode), OrderedSet, Mode),
	)
	for _, rules := range allObjectRules {
		Declare(aggregateTopic, Def("T_object_agg"+rules.Suffix()+"(any, any) T for json jsonb", collectJSON(rules.aggregate), Styled, Collects))
	}
}

func isNull(value any) bool { return value == nil }

// collector is an aggregate of all the rows of its arguments. By itself it is array_agg.
type collector struct {
	*GroupedRows
	call   *Call
	finish finisher
}

// finisher sets a row of out to a group's result, given its arguments row after row.
type finisher func(call *Call, values []vector.Cell, out *vector.Vector, row int) error

// collect defines an aggregate that computes its result from all its arguments in one list. It is NULL for no rows.
func collect(finish finisher) aggregator {
	return func(call *Call) Accumulator {
		return &collector{GroupedRows: NewGroupedRows(call.Args), call: call, finish: finish}
	}
}

func (c *collector) Merge(other Accumulator, from, into []uint32) error {
	return c.MergeRows(other.(*collector).GroupedRows, from, into)
}

func (c *collector) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(c.call.Result, len(groups))
	rows := c.RowsOf(groups)
	if c.finish == nil {
		out.Children[0].Gather(c.Rows.Columns[0], rows)
	}
	var values []vector.Cell
	next := 0
	for i, g := range groups {
		count := c.Count(g)
		switch {
		case count == 0:
			out.SetNull(i)
		case c.finish == nil:
			out.Offsets[i] = int32(next)
			out.Sizes[i] = int32(count)
		default:
			values = c.cells(values[:0], rows[next:next+count])
			if err := c.finish(c.call, values, out, i); err != nil {
				return err
			}
		}
		next += count
	}
	out.Narrow()
	return nil
}

func (c *collector) cells(dst []vector.Cell, rows []uint32) []vector.Cell {
	for _, row := range rows {
		for i, column := range c.Rows.Columns {
			dst = append(dst, vector.Cell{Type: c.Types[i], Vector: column, Row: int(row)})
		}
	}
	return dst
}

func collectJSON(b build) aggregator {
	return collect(func(call *Call, values []vector.Cell, out *vector.Vector, row int) error {
		return newJSONBuilder(call).write(b, values, out, row)
	})
}

// stackCells boxes its arrays, as an array of several dimensions is encoded anyway.
func stackCells(_ *Call, values []vector.Cell, out *vector.Vector, row int) error {
	arrays := make([]any, len(values))
	for i, c := range values {
		arrays[i] = c.Vector.Value(c.Row)
	}
	stacked, err := stackArrays(arrays)
	if err == nil {
		out.Set(row, stacked)
	}
	return err
}

func stackArrays(values []any) (any, error) {
	if slices.ContainsFunc(values, isNull) {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	dimensions := values[0].(types.Array).Dimensions()
	if len(dimensions) == 0 {
		return nil, pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate empty arrays")
	}
	for _, value := range values {
		if !slices.Equal(value.(types.Array).Dimensions(), dimensions) {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
		}
	}
	return checked(types.Array{Elements: slices.Clip(values)}, len(dimensions) < types.MaxDimensions, types.ErrTooManyDimensions)
}

// joined is the state of string_agg. Every value follows its delimiter, even the first, so that two states can be
// merged by appending.
type joined struct {
	text  []byte
	start int
	seen  bool
}

var joinStrings = fold[joined]{
	seesNulls: true,
	add: func(s *joined, args []*vector.Vector, row int) (int, error) {
		if args[0].IsNull(row) {
			return 0, nil
		}
		before := cap(s.text)
		if !args[1].IsNull(row) {
			s.text = append(s.text, args[1].String(row)...)
		}
		if !s.seen {
			s.start = len(s.text)
			s.seen = true
		}
		s.text = append(s.text, args[0].String(row)...)
		return checked(cap(s.text)-before, len(s.text) <= maxStringBytes, errTooLong)
	},
	merge: func(s, later *joined) (int, error) {
		before := cap(s.text)
		if !s.seen {
			s.start = later.start
			s.seen = later.seen
		}
		s.text = append(s.text, later.text...)
		return checked(cap(s.text)-before, len(s.text) <= maxStringBytes, errTooLong)
	},
	result: func(_ *Call, s *joined) (any, error) {
		if !s.seen {
			return nil, nil
		}
		return string(s.text[s.start:]), nil
	},
}

// ranked is the values of an ordered-set aggregate that are not NULL. They arrive in its order.
type ranked struct {
	direct any
	values *vector.Vector
}

func (r *ranked) add(values *vector.Vector, rows []uint32) int {
	if r.values == nil {
		r.values = vector.New(values.Type)
	}
	return int(r.values.Retain(values, rows))
}

// OfSorted defines an ordered-set aggregate by its result for n values, at least one, that are sorted and not NULL. at
// returns the value of a rank. direct is the first argument, in a row that has a value.
type OfSorted func(call *Call, direct any, n int, at func(rank int) any) (any, error)

func (result OfSorted) apply(f *Function) {
	f.OfSorted = result
	fold[ranked]{
		seesNulls: true,
		add: func(r *ranked, args []*vector.Vector, row int) (int, error) {
			values := args[len(args)-1]
			if values.IsNull(row) {
				return 0, nil
			}
			if r.values == nil {
				r.direct = args[0].Value(row)
			}
			return r.add(values, vector.AllRows(row + 1)[row:]), nil
		},
		merge: func(r, later *ranked) (int, error) {
			if later.values == nil {
				return 0, nil
			}
			r.direct = later.direct
			return r.add(later.values, vector.AllRows(later.values.Len)), nil
		},
		result: func(call *Call, r *ranked) (any, error) {
			if r.values == nil {
				return nil, nil
			}
			return result(call, r.direct, r.values.Len, r.values.Value)
		},
	}.apply(f)
}

func mode(call *Call, _ any, n int, at func(int) any) (best any, _ error) {
	var current any
	run, bestRun := 0, 0
	for rank := range n {
		if value := at(rank); run == 0 || types.Compare(call.Result, current, value) != 0 {
			current = value
			run = 0
		}
		run++
		if run > bestRun {
			best, bestRun = current, run
		}
	}
	return best, nil
}

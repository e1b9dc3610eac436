package function

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	Declare(aggregateTopic,
		Def("array_agg(anynonarray) anyarray", collect(nil)),
		Def("array_agg(anyarray) anyarray", collect(stackArrays)),
		Def("string_agg(T, T) T for text bytea", joinStrings),
		Def("json_agg(anyelement) json; jsonb_agg(anyelement) jsonb", collect(aggregateJSONArray), Styled),
		Def("json_agg_strict(anyelement) json; jsonb_agg_strict(anyelement) jsonb", collect(func(call *Call, values []any) (any, error) {
			return aggregateJSONArray(call, slices.DeleteFunc(slices.Clone(values), isNull))
		}), Styled),
		Def("json_object_agg(any, any) json; jsonb_object_agg(any, any) jsonb", collect(func(call *Call, pairs []any) (any, error) {
			if slices.ContainsFunc(slices.Collect(slices.Chunk(pairs, 2)), func(pair []any) bool { return pair[0] == nil }) &&
				call.Result.Kind == types.KindJSONB {
				return nil, errInvalid("field name must not be null")
			}
			return buildJSONObject(call, pairs, "{ ", " }")
		}), Styled),
		Def("mode(anyelement) anyelement", orderedSet(mode), OrderedSet, Mode),
	)
}

func isNull(value any) bool { return value == nil }

// collector is an aggregate of all the rows of its arguments. By itself it is array_agg.
type collector struct {
	*GroupedRows
	call *Call
	// finish, if set, computes a group's result from its arguments, row after row.
	finish func(call *Call, values []any) (any, error)
}

// collect defines an aggregate that computes its result from all its arguments in one list. It is NULL for no rows.
func collect(finish func(call *Call, values []any) (any, error)) aggregator {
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
			result, err := c.finish(c.call, c.boxed(rows[next:next+count]))
			if err != nil {
				return err
			}
			out.Set(i, result)
		}
		next += count
	}
	out.Narrow()
	return nil
}

func (c *collector) boxed(rows []uint32) []any {
	values := make([]any, 0, len(rows)*len(c.Rows.Columns))
	for _, row := range rows {
		for _, column := range c.Rows.Columns {
			values = append(values, column.Value(int(row)))
		}
	}
	return values
}

func stackArrays(_ *Call, values []any) (any, error) {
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

func orderedSet(result func(r *ranked) (any, error)) Trait {
	return fold[ranked]{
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
		result: func(_ *Call, r *ranked) (any, error) {
			if r.values == nil || r.direct == nil {
				return nil, nil
			}
			return result(r)
		},
	}
}

func mode(r *ranked) (any, error) {
	best := 0
	bestRun := 0
	start := 0
	for i := range r.values.Len {
		if vector.CompareRows(r.values, start, r.values, i) != 0 {
			start = i
		}
		if run := i - start + 1; run > bestRun {
			best, bestRun = start, run
		}
	}
	return r.values.Value(best), nil
}

package function

import (
	"encoding"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/sketch"
)

// Summary computes an aggregate in three steps, so that a Reflection can store the result of the first. SQL cannot name them.
type Summary struct {
	// Build is an aggregate that summarizes its one argument as a bytea, and Merge one that combines such summaries.
	Build, Merge *Function
	// Finish takes a summary and the aggregate's other arguments, and gives its value.
	Finish *Function
	// IgnoresRepeats says that a value which has been seen changes nothing.
	IgnoresRepeats bool
}

func (s *Summary) apply(f *Function) { f.Summary = s }

// CountOfIntegers is the Summary of count(DISTINCT x) where x is an integer or a date.
var CountOfIntegers = newSummary("distinct_set", true,
	func() func(*vector.Vector, int) func(*sketch.Integers, int) {
		return func(in *vector.Vector, _ int) func(*sketch.Integers, int) {
			return func(s *sketch.Integers, row int) { s.Add(in.Ints[row]) }
		}
	},
	func(_ *Call, s *sketch.Integers, _ []any) (any, error) { return s.Count(), nil })

var distinctSummary = newSummary("distinct_sketch", true,
	func() func(*vector.Vector, int) func(*sketch.Distinct, int) {
		hasher := &distinctCounter{}
		return func(in *vector.Vector, n int) func(*sketch.Distinct, int) {
			hashes := hasher.hash(in, n)
			return func(s *sketch.Distinct, row int) { s.Add(hashes[row]) }
		}
	},
	func(_ *Call, s *sketch.Distinct, _ []any) (any, error) { return s.Estimate(), nil })

var quantileSummary = newSummary("quantile_sketch", false,
	func() func(*vector.Vector, int) func(*sketch.Quantiles, int) {
		return func(in *vector.Vector, _ int) func(*sketch.Quantiles, int) {
			return func(s *sketch.Quantiles, row int) { s.Add(rankedValue(in, row)) }
		}
	},
	func(call *Call, s *sketch.Quantiles, args []any) (any, error) {
		kind := call.Result.Kind
		if kind == types.KindArray {
			kind = call.Result.Element().Kind
		}
		return quantilesOf(s, args[0], kind)
	})

// summaryState is a pointer to a sketch.
type summaryState[S any] interface {
	*S
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
	Merge(other *S)
	Size() int
}

// newSummary makes the three functions. newReader is called for each accumulator. Its result is given each batch, and
// returns what adds one of the batch's rows to a sketch.
func newSummary[S any, P summaryState[S]](
	name string, ignoresRepeats bool,
	newReader func() func(in *vector.Vector, n int) func(state *S, row int),
	finish func(call *Call, state *S, args []any) (any, error),
) *Summary {
	aggregate := func(name string, start func() *summarizer[S, P]) *Function {
		return &Function{Name: name, Kind: Aggregate, Result: types.Bytea, NewAccumulator: func(*Call) Accumulator { return start() }}
	}
	merge := aggregate("merge_"+name, func() *summarizer[S, P] { return &summarizer[S, P]{} })
	merge.MergesSummaries = true
	return &Summary{
		Build: aggregate(name, func() *summarizer[S, P] { return &summarizer[S, P]{read: newReader()} }),
		Merge: merge,
		Finish: &Function{Name: "finish_" + name, Kernel: Rowwise(func(call *Call, args []any) (any, error) {
			var state S
			if err := P(&state).UnmarshalBinary([]byte(args[0].(string))); err != nil {
				return nil, err
			}
			return finish(call, &state, args[1:])
		})},
		IgnoresRepeats: ignoresRepeats,
	}
}

// summarizer keeps a sketch for each group. Its argument is values to read, or stored sketches if read is nil.
type summarizer[S any, P summaryState[S]] struct {
	read   func(in *vector.Vector, n int) func(state *S, row int)
	states []S
	held   int
}

func (s *summarizer[S, P]) Resize(groups int) { s.states = grown(s.states, groups) }

func (s *summarizer[S, P]) Size() int64 { return sizeOf(s.states) + int64(s.held) }

func (s *summarizer[S, P]) Release() { memory.Recycle(&s.states) }

func (s *summarizer[S, P]) Update(groups []uint32, args []*vector.Vector, n int) error {
	in := args[0]
	var add func(*S, int)
	if s.read != nil {
		add = s.read(in, n)
	}
	var stored S
	for i := range n {
		if in.IsNull(i) {
			continue
		}
		state := &s.states[groupOf(groups, i)]
		s.held -= P(state).Size()
		if add != nil {
			add(state, i)
		} else if err := P(&stored).UnmarshalBinary([]byte(in.String(i))); err != nil {
			return err
		} else {
			P(state).Merge(&stored)
		}
		s.held += P(state).Size()
	}
	return nil
}

func (s *summarizer[S, P]) Merge(other Accumulator, from, into []uint32) error {
	for i, g := range from {
		state := P(&s.states[into[i]])
		s.held -= state.Size()
		state.Merge(&other.(*summarizer[S, P]).states[g])
		s.held += state.Size()
	}
	return nil
}

func (s *summarizer[S, P]) Results(groups []uint32, out *vector.Vector) (err error) {
	out.Reset(types.Bytea, len(groups))
	var data []byte
	for i, g := range groups {
		if data, err = P(&s.states[g]).AppendBinary(data[:0]); err != nil {
			return err
		}
		out.SetBytes(i, data)
	}
	return nil
}

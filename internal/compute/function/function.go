package function

import (
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Kind says where in a query a function may stand.
type Kind uint8

// The kinds of function.
const (
	Scalar Kind = iota
	SetReturning
	Aggregate
	OrderedSet
	Window
)

// Volatility says for how long equal arguments give an equal result.
type Volatility uint8

// The volatilities: for ever, within a statement, and not at all.
const (
	Immutable Volatility = iota
	Stable
	Volatile
)

// Comparison is one of the six comparison operators.
type Comparison uint8

// The comparisons. The zero value marks a function that is none.
const (
	Equal Comparison = iota + 1
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// Holds reports whether two values pass the comparison, given the sign of their order.
func (c Comparison) Holds(order int) bool {
	switch c {
	case Equal:
		return order == 0
	case NotEqual:
		return order != 0
	case Less:
		return order < 0
	case LessOrEqual:
		return order <= 0
	case Greater:
		return order > 0
	default:
		return order >= 0
	}
}

// Direction is how a function's result follows one of its arguments.
type Direction int8

// The directions. Neither is strict: distinct arguments may give one result.
const (
	Unordered  Direction = 0
	Increasing Direction = 1
	Decreasing Direction = -1
)

// Function is one overload of a function, an operator or a cast. Its address identifies it.
type Function struct {
	// Name is the SQL name or the operator's symbol. Casts have IsCast in its place.
	Name     string
	IsCast   bool
	Args     []types.Type
	Variadic bool
	Result   types.Type
	// ResultName, if set, names the one column that the function gives in FROM.
	ResultName string
	// Parameters names the arguments, where a call may name them.
	Parameters []Parameter
	Kind       Kind
	Volatility Volatility
	// OnlyStyle marks a Stable function that asks the connection for nothing but its Style, so that equal
	// arguments give an equal result under equal settings.
	OnlyStyle bool
	// SeesNulls marks a function that may return a value although an argument is NULL.
	SeesNulls bool
	// Infallible marks a function that raises no error whatever its arguments.
	Infallible bool
	// IsHarmless marks a Volatile function that changes nothing, such as random.
	IsHarmless bool
	// These are described with their types.
	Failure    Failure
	Merging    Merging
	Extreme    Extreme
	Windowing  Windowing
	Arithmetic Arithmetic
	Scaling    Scaling
	TimeUse    TimeUse
	TimeStep   TimeStep
	Pattern    Pattern
	// Comparison marks a comparison operator. It has no Kernel: the evaluator runs it.
	Comparison Comparison
	// Monotonic, if set, tells how the result follows args[varying] in the order of types.Compare,
	// NaN and infinities included, given the other arguments' values. With a direction, the result
	// is NULL only for a NULL argument. A Stable function is given a nil Env while planning.
	Monotonic func(call *Call, args []any, varying int) Direction
	// Over, if set, encloses the results for all arguments within some ranges, none of which is then NULL. It serves
	// where Monotonic cannot: for several varying arguments, or a function that is monotonic only piece by piece.
	// An interval may vary only if its length is fixed: it has no months, and no days if the result is a timestamptz.
	Over func(call *Call, args []Range) (results Range, known bool)
	// Wraps marks a function whose results over a wide range say next to nothing.
	Wraps bool

	// Kernel computes a Scalar function.
	Kernel Kernel
	// Expand computes a SetReturning function for one row of arguments, calling yield with each
	// value until it returns false. With several columns, Result is a record and values are Rows.
	Expand func(call *Call, args []any, yield func(any) bool) error
	// CountValues, if set, tells about how many values Expand yields for some arguments, none of which is NULL.
	CountValues func(args []any) float64
	// ListsElements marks a SetReturning function whose values are the elements of its one argument, an array. They
	// can then be taken from the vector, without Expand.
	ListsElements bool
	// NewAccumulator starts an Aggregate or OrderedSet function.
	NewAccumulator func(call *Call) Accumulator
	// Collects and IsMode are set by Collects and Mode.
	Collects, IsMode bool
	// Summary is set for an aggregate that can be computed from stored sketches, and MergesSummaries marks a Summary's Merge.
	Summary         *Summary
	MergesSummaries bool
	// RanksByLast marks an aggregate that orders the values of its last argument, as max_by does. ComparesValues marks those,
	// and any other whose result is not an argument's value but depends on which of them are equal.
	RanksByLast, ComparesValues bool
	// OfSorted computes an OrderedSet function.
	OfSorted OfSorted
	// NewUnordered, if set, starts an OrderedSet function so that it takes its rows in any order. It
	// returns nil for a type that it cannot do that for.
	NewUnordered func(call *Call, descending bool) Accumulator
}

// Parameter is an argument that a call may name or leave out.
type Parameter struct {
	Name string
	// Default is the text of its value, or empty if a call must give one.
	Default string
}

// Call is one use of a function by one goroutine.
type Call struct {
	Env Env
	// Meter counts the call's time and memory. The calls of one expression share it. See metering.go.
	Meter *meter.Meter
	// Args and Result are the resolved types, with modifiers.
	Args   []types.Type
	Result types.Type
	// State is the kernel's own, for what outlives a batch, such as a compiled pattern.
	State any

	scratch [4]*vector.Vector
	values  [resultSlot + 1]*vector.Unpacked
	buffer  []byte
	rows    []uint32
	// flat holds the arguments that Run has written out, and args all of them. inners are calls that the kernel makes.
	flat   []vector.Vector
	args   []*vector.Vector
	inners []*Call
	shifts [2]*zoneShifts
}

// spare returns a vector that the kernel may keep between batches.
func (c *Call) spare(slot int) *vector.Vector {
	if c.scratch[slot] == nil {
		c.scratch[slot] = new(vector.Vector)
	}
	return c.scratch[slot]
}

// inner returns a call that the kernel makes of another function, and keeps between batches.
func (c *Call) inner(slot int, result types.Type, args ...types.Type) *Call {
	for len(c.inners) <= slot {
		c.inners = append(c.inners, nil)
	}
	if c.inners[slot] == nil {
		c.inners[slot] = &Call{Env: c.Env, Args: slices.Clone(args), Result: result}
	}
	c.inners[slot].Meter = c.Meter
	return c.inners[slot]
}

// resultSlot is the scratch space of a kernel's results. Those before it serve its arguments.
const resultSlot = 3

func (c *Call) unpacked(slot int) *vector.Unpacked {
	if c.values[slot] == nil {
		c.values[slot] = new(vector.Unpacked)
	}
	return c.values[slot]
}

func (c *Call) style() *types.Style {
	if c.Env == nil {
		return nil
	}
	return c.Env.Style()
}

func (c *Call) zone() *time.Location { return c.style().Location() }

// Kernel computes out from args. The arguments are flat and as long as out, and a numeric one may be
// in any of its layouts. out has been Reset to the result type; the kernel may change its
// layout, or Alias an argument. Unless the function SeesNulls, the rows with a NULL argument are
// already NULL in out. Their values are arbitrary and must raise no error. A kernel that resets
// out must put its validity back.
type Kernel func(call *Call, args []*vector.Vector, out *vector.Vector) error

// Accumulator holds an aggregate's state for many groups, which are numbered from 0.
type Accumulator interface {
	// Resize raises the number of groups. A new group has seen no rows.
	Resize(groups int)
	// Update adds row i of args to group groups[i], for n rows; when groups is nil, all go to group
	// 0. The arguments are flat, borrowed, and may hold NULLs.
	Update(groups []uint32, args []*vector.Vector, n int) error
	// Merge adds group from[i] of other, as rows that come later, to group into[i]. other belongs to
	// the same function and may be the receiver. Its groups stay as they are and share nothing.
	Merge(other Accumulator, from, into []uint32) error
	// Results resets out to the values of the given groups, which can still be updated afterwards.
	// Calls for different groups may overlap.
	Results(groups []uint32, out *vector.Vector) error
	// Size estimates the bytes held, in constant time.
	Size() int64
	// Release ends the use of the accumulator, so that its arrays can serve another.
	Release()
}

// Span is a range of rows. It includes From and leaves out To.
type Span struct{ From, To int32 }

// Slider is an Accumulator that can find the state for any range of rows from running totals.
type Slider interface {
	// Slide makes group i that of the rows of args in frames[i]. The accumulator is new, and has a group for each frame.
	// It returns false, and stays new, if the values do not allow that.
	Slide(args []*vector.Vector, frames []Span) bool
}

// Env is what a function may ask of the connection that runs it. It is safe for concurrent use,
// and its answers hold for a whole statement.
type Env interface {
	// Now is when the transaction began.
	Now() time.Time
	// Zone is the connection's TimeZone.
	Zone() *time.Location
	// Style is how the connection reads and writes values as text.
	Style() *types.Style
}

// Apply computes a Scalar function for one row of values.
func (f *Function) Apply(call *Call, values ...any) (any, error) {
	defer call.ownMeter()()
	args := make([]*vector.Vector, len(values))
	for i, value := range values {
		if value == nil && !f.SeesNulls {
			return nil, nil
		}
		args[i] = vector.FromValues(call.Args[i], value)
		args[i].Const = true
	}
	out := new(vector.Vector)
	if err := f.Run(call, args, 1, out); err != nil {
		return nil, err
	}
	return out.Value(0), nil
}

// Run resets out to a Scalar function's values for n rows of arguments, which may be dictionary-coded. out is valid
// until the call runs again, or the arguments change.
func (f *Function) Run(call *Call, args []*vector.Vector, n int, out *vector.Vector) (err error) {
	defer meter.Catch(&err)
	out.Reset(call.Result, n)
	call.args = append(call.args[:0], args...)
	for i, arg := range args {
		if arg.Dict != nil {
			if call.flat == nil {
				call.flat = make([]vector.Vector, len(args))
			}
			call.args[i] = arg.Flat(&call.flat[i])
		}
		if !f.SeesNulls {
			out.AddNulls(arg.Valid)
		}
		if n > 0 && arg.HasViews() && call.args[i].Views[0].Len() > longValue {
			f.anticipate(call, call.args[i].String(0), n)
		}
	}
	err = f.Kernel(call, call.args, out)
	out.Type = call.Result
	return err
}

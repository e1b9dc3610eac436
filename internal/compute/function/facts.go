package function

// The types here say what a function is like, for the optimizer and the operators, which never go by its name.
// Each is also a Trait. The zero values promise nothing, so a function that declares none is merely not optimized.

// Merging says how an aggregate's value follows from its values over parts of the rows. An aggregate that
// has one gives the same value for rows in any order.
//
// It decides which columns a Reflection stores. Giving one to an existing aggregate makes its Reflections stale.
type Merging uint8

// The ways of merging.
const (
	// Summed is merged by the same aggregate, and each row counts.
	Summed Merging = iota + 1
	// Counted is merged by sum.
	Counted
	// Averaged is a sum divided by a count.
	Averaged
	// Idempotent is merged by the same aggregate, and a repeated row changes nothing.
	Idempotent
)

func (m Merging) apply(f *Function) { f.Merging = m }

// Extreme marks the aggregates that return their least or greatest argument.
type Extreme uint8

// The extremes.
const (
	Minimum Extreme = iota + 1
	Maximum
)

func (e Extreme) apply(f *Function) {
	f.Extreme = e
	f.Merging = Idempotent
	f.Scaling = KeepsScale
}

// Windowing says what a window function computes. The window operator implements each.
type Windowing uint8

// The window functions.
const (
	RowNumber Windowing = iota + 1
	Rank
	DenseRank
	PercentRank
	CumulativeDistribution
	Tile
	Lag
	Lead
	FirstValue
	LastValue
	NthValue
)

func (w Windowing) apply(f *Function) {
	f.Kind = Window
	f.Windowing = w
}

// CountsFromFirstRow reports whether the result is a place in the order, so that a bound on it limits the rows.
func (w Windowing) CountsFromFirstRow() bool { return w == RowNumber || w == Rank || w == DenseRank }

// DependsOnPeers reports whether rows that tie in the order get one result.
func (w Windowing) DependsOnPeers() bool { return Rank <= w && w <= CumulativeDistribution }

// PicksValue reports whether the result is the argument's value in some row.
func (w Windowing) PicksValue() bool { return w >= Lag }

// Failure says which arguments can make a function fail that is not Infallible. By default any can.
type Failure uint8

// The causes of failure.
const (
	// FailsOnOverflow fails only if the result is too large.
	FailsOnOverflow Failure = iota + 1
	// FailsByFirstArgument fails for all rows or for none once that is a constant, as with the field of extract.
	FailsByFirstArgument
	// FailsByLaterArguments does so once all but the first are constants, as with a divisor or a pattern.
	FailsByLaterArguments
)

func (c Failure) apply(f *Function) { f.Failure = c }

// Arithmetic marks the four operators, in any of their types. With one argument, Add and Subtract are the signs.
type Arithmetic uint8

// The operators.
const (
	Add Arithmetic = iota + 1
	Subtract
	Multiply
	Divide
)

func (a Arithmetic) apply(f *Function) { f.Arithmetic = a }

// Scaling says how many digits a numeric result has after its point.
type Scaling uint8

// The rules for scales.
const (
	// KeepsScale gives that of its argument.
	KeepsScale Scaling = iota + 1
	// Rounds gives what its second argument says, or none.
	Rounds
)

func (s Scaling) apply(f *Function) { f.Scaling = s }

// TimeUse says what a function does with a timestamp.
type TimeUse uint8

// The uses.
const (
	// ExtractsField returns the field that its first argument names.
	ExtractsField TimeUse = iota + 1
	// TruncatesToField returns the start of the period that its first argument names.
	TruncatesToField
	// Shifts moves it by whole microseconds.
	Shifts
	// IgnoresNanoseconds gives the same result for any two within one microsecond.
	IgnoresNanoseconds
)

func (u TimeUse) apply(f *Function) { f.TimeUse = u }

// TimeStep says how a function of a time moves or cuts it, where its TimeUse does not.
type TimeStep uint8

// The steps.
const (
	// ChangesZone converts to or from the clocks of the zone that its first argument gives, or else the connection's.
	ChangesZone TimeStep = iota + 1
	// Bins returns the start of the stretch, as long as its first argument and counted from its third, that holds its second.
	Bins
	// Formats writes its first argument by the template in its second.
	Formats
	// RoundsDown and RoundsToZero drop the fraction of a number, such as a count of days since 1970.
	RoundsDown
	RoundsToZero
)

func (s TimeStep) apply(f *Function) { f.TimeStep = s }

// Pattern describes a test of its first argument by its second.
type Pattern struct {
	Syntax    PatternSyntax
	IsNegated bool
}

// PatternSyntax is how the second argument is read.
type PatternSyntax uint8

// The syntaxes. OtherSyntax has no prefix that bounds could use: it is a regular expression, or ignores case.
const (
	PrefixSyntax PatternSyntax = iota + 1
	LikeSyntax
	OtherSyntax
)

func (p Pattern) apply(f *Function) { f.Pattern = p }

// Harmless is the Trait of a Volatile function that changes nothing.
var Harmless Trait = property(func(f *Function) {
	f.Volatility = Volatile
	f.IsHarmless = true
})

// Collects is the Trait of an aggregate whose result holds all its arguments, as array_agg's does.
var Collects Trait = property(func(f *Function) { f.Collects = true })

// Mode is the Trait of the aggregate that returns its most frequent argument, which can be found by counting.
var Mode Trait = property(func(f *Function) { f.IsMode = true })

// sharedFacts holds the facts of names whose overloads are declared in several places. Def gives them to each overload.
var sharedFacts = map[string][]Trait{
	"+":     {Add, FailsOnOverflow, Shifts},
	"-":     {Subtract, FailsOnOverflow, Shifts},
	"*":     {Multiply, FailsOnOverflow},
	"/":     {Divide, FailsByLaterArguments},
	"%":     {FailsByLaterArguments},
	"abs":   {FailsOnOverflow, KeepsScale},
	"round": {FailsByLaterArguments, Rounds},
	"trunc": {Rounds, RoundsToZero},
	"floor": {Rounds, RoundsDown},
	"ceil":  {Rounds},

	"||":        {FailsOnOverflow},
	"concat":    {FailsOnOverflow},
	"substring": {FailsByLaterArguments},
	"substr":    {FailsByLaterArguments},

	"starts_with": {Pattern{Syntax: PrefixSyntax}},
	"^@":          {Pattern{Syntax: PrefixSyntax}},
	"~~":          {FailsByLaterArguments, Pattern{Syntax: LikeSyntax}},
	"!~~":         {FailsByLaterArguments, Pattern{Syntax: LikeSyntax, IsNegated: true}},
	"~~*":         {FailsByLaterArguments, Pattern{Syntax: OtherSyntax}},
	"!~~*":        {FailsByLaterArguments, Pattern{Syntax: OtherSyntax, IsNegated: true}},
	"~":           {FailsByLaterArguments, Pattern{Syntax: OtherSyntax}},
	"!~":          {FailsByLaterArguments, Pattern{Syntax: OtherSyntax, IsNegated: true}},
	"~*":          {FailsByLaterArguments, Pattern{Syntax: OtherSyntax}},
	"!~*":         {FailsByLaterArguments, Pattern{Syntax: OtherSyntax, IsNegated: true}},

	"extract":       {FailsByFirstArgument, ExtractsField},
	"date_part":     {FailsByFirstArgument, ExtractsField},
	"date_trunc":    {FailsByFirstArgument, TruncatesToField},
	"timezone":      {Shifts, ChangesZone},
	"date_add":      {Shifts},
	"date_subtract": {Shifts},
	"date_bin":      {IgnoresNanoseconds, Bins},
	"to_char":       {IgnoresNanoseconds, Formats},
	"isfinite":      {IgnoresNanoseconds},

	"sum": {Summed, KeepsScale},
	"avg": {Averaged},
}

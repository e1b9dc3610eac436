package prune

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Verdict is how many of a zone's rows pass a condition.
type Verdict uint8

// The verdicts. Some also stands for "unknown".
const (
	Some Verdict = iota
	None
	All
)

// outcomes is the set of results that a condition may have in a zone.
type outcomes uint8

const (
	mayBeTrue outcomes = 1 << iota
	mayBeFalse
	mayBeNull
)

func (o outcomes) not() outcomes { return o&mayBeNull | o&mayBeTrue<<1 | o&mayBeFalse>>1 }

func (o outcomes) and(p outcomes) outcomes {
	result := o&p&mayBeTrue | (o|p)&mayBeFalse
	if o&mayBeNull != 0 && p != mayBeFalse || p&mayBeNull != 0 && o != mayBeFalse {
		result |= mayBeNull
	}
	return result
}

func when(condition bool, o outcomes) outcomes {
	if condition {
		return o
	}
	return 0
}

// maxMembershipTests bounds the work that a long IN list spends on one zone.
const maxMembershipTests = 256

// Judge evaluates expressions over zones, for one goroutine.
type Judge struct {
	columns []*expr.Column
	env     function.Env
	calls   map[*expr.Call]*callState
}

// NewJudge returns a judge of zones that describe the given columns.
func NewJudge(columns []*expr.Column, env function.Env) *Judge {
	return &Judge{columns: columns, env: env}
}

// Test says how many of a zone's rows pass all the conditions.
func (j *Judge) Test(zone Zone, conditions ...expr.Expr) Verdict {
	verdict := All
	for _, condition := range conditions {
		switch o := j.outcomes(condition, zone); {
		case o&mayBeTrue == 0:
			return None
		case o != mayBeTrue:
			verdict = Some
		}
	}
	return verdict
}

// Bounds returns what follows for an expression's values from those of the zone's columns.
func (j *Judge) Bounds(e expr.Expr, zone Zone) Bounds {
	switch e := e.(type) {
	case *expr.Column:
		for i, column := range j.columns {
			if column.ID == e.ID {
				return zone[i]
			}
		}
		return Bounds{}
	case *expr.Const:
		if isNaN(e.Value) {
			return Bounds{Min: e.Value, Max: e.Value, NoNulls: true}
		}
		return Only(e.Value)
	case *expr.Call:
		return j.call(e, zone)
	case *expr.Coalesce:
		return j.coalesce(e, zone)
	case *expr.Case:
		return j.choice(e, zone)
	case *expr.Param:
		return Bounds{}
	}
	o := j.outcomes(e, zone)
	return Bounds{Min: o&mayBeFalse == 0, Max: o&mayBeTrue != 0, NoNulls: o&mayBeNull == 0, AllNulls: o == mayBeNull}
}

func (j *Judge) coalesce(e *expr.Coalesce, zone Zone) Bounds {
	result := Only(nil)
	for _, arg := range e.Args {
		b := j.Bounds(arg, zone)
		result = result.Union(e.T, b)
		if b.NoNulls {
			result.NoNulls = true
			break
		}
	}
	result.Tight = false
	return result
}

// choice returns the bounds of the branches of a CASE that some row may take.
func (j *Judge) choice(e *expr.Case, zone Zone) (result Bounds) {
	if !e.T.Orderable() {
		return result
	}
	for i, branch := range j.branches(e, zone) {
		b := j.Bounds(branch, zone)
		if i > 0 {
			b = result.Union(e.T, b)
		}
		result = b
	}
	result.Tight = false
	return result
}

func (j *Judge) outcomes(e expr.Expr, zone Zone) outcomes {
	switch e := e.(type) {
	case *expr.And:
		result := mayBeTrue
		for _, arg := range e.Args {
			result = result.and(j.outcomes(arg, zone))
			if result == mayBeFalse {
				break
			}
		}
		return result
	case *expr.Or:
		opposite := mayBeTrue
		for _, arg := range e.Args {
			opposite = opposite.and(j.outcomes(arg, zone).not())
			if opposite == mayBeFalse {
				break
			}
		}
		return opposite.not()
	case *expr.Not:
		return j.outcomes(e.Arg, zone).not()
	case *expr.IsNull:
		b := j.Bounds(e.Arg, zone)
		return when(!b.NoNulls, mayBeTrue) | when(!b.AllNulls, mayBeFalse)
	case *expr.Compare:
		return compare(e.Op, e.Left.Type(), j.Bounds(e.Left, zone), j.Bounds(e.Right, zone))
	case *expr.NotDistinct:
		a := j.Bounds(e.Left, zone)
		b := j.Bounds(e.Right, zone)
		return compare(function.Equal, e.Left.Type(), a, b)&^mayBeNull | when(!a.NoNulls && !b.NoNulls, mayBeTrue) |
			when(!a.NoNulls && !b.AllNulls || !b.NoNulls && !a.AllNulls, mayBeFalse)
	case *expr.In:
		return among(e.Arg.Type(), j.Bounds(e.Arg, zone), e.Values)
	case *expr.MayMatch:
		b := j.Bounds(e.Arg, zone)
		return when(!b.AllNulls && e.Keys.MayHaveBetween(b.Min, b.Max), mayBeTrue) | mayBeFalse
	case *expr.Case:
		var result outcomes
		for _, branch := range j.branches(e, zone) {
			result |= j.outcomes(branch, zone)
		}
		return result
	case *expr.Call:
		if o, ok := j.prefixTest(e, zone); ok {
			return o & truth(j.call(e, zone))
		}
	}
	return truth(j.Bounds(e, zone))
}

// truth reads the bounds of a boolean as outcomes.
func truth(b Bounds) outcomes {
	if b.AllNulls {
		return mayBeNull
	}
	return when(b.Max != any(false), mayBeTrue) | when(b.Min != any(true), mayBeFalse) | when(!b.NoNulls, mayBeNull)
}

// branches lists the values of a CASE that some row may take.
func (j *Judge) branches(e *expr.Case, zone Zone) (taken []expr.Expr) {
	for i, condition := range e.When {
		switch j.Test(zone, condition) {
		case All:
			return append(taken, e.Then[i])
		case Some:
			taken = append(taken, e.Then[i])
		}
	}
	return append(taken, e.Else)
}

func compare(op function.Comparison, t types.Type, a, b Bounds) outcomes {
	if a.AllNulls || b.AllNulls {
		return mayBeNull
	}
	// An absent bound lies beyond every value.
	lowToHigh, highToLow := -1, 1
	if a.Min != nil && b.Max != nil {
		lowToHigh = types.Compare(t, a.Min, b.Max)
	}
	if a.Max != nil && b.Min != nil {
		highToLow = types.Compare(t, a.Max, b.Min)
	}
	equal := lowToHigh <= 0 && highToLow >= 0
	if equal && (op == function.Equal || op == function.NotEqual) {
		equal = !excludes(t, a, b) && !excludes(t, b, a)
	}
	aNaN := a.MayBeNaN(t)
	bNaN := b.MayBeNaN(t)
	result := when(!a.NoNulls || !b.NoNulls, mayBeNull)
	for i, possible := range [3]bool{lowToHigh < 0 || bNaN, equal || aNaN && bNaN, highToLow > 0 || aNaN} {
		if possible {
			holds := op.Holds(i - 1)
			result |= when(holds, mayBeTrue) | when(!holds, mayBeFalse)
		}
	}
	if result&^mayBeNull == 0 {
		// Only facts that contradict each other, as in a zone of NULLs alone, leave no order.
		result |= mayBeFalse
	}
	return result
}

// excludes reports whether b holds a single value, and a's membership test rules that value out.
func excludes(t types.Type, a, b Bounds) bool {
	return a.Members != nil && b.single(t) && !a.Members.MayHold(b.Min)
}

func among(t types.Type, b Bounds, values []any) outcomes {
	if b.AllNulls {
		return mayBeNull
	}
	last := values[len(values)-1]
	hitsNaN := b.MayBeNaN(t) && isNaN(last)
	order := func(a, b any) int { return types.Compare(t, a, b) }
	if b.Min != nil {
		from, _ := slices.BinarySearchFunc(values, b.Min, order)
		values = values[from:]
	}
	if b.Max != nil {
		to, found := slices.BinarySearchFunc(values, b.Max, order)
		if found {
			to++
		}
		values = values[:to]
	}
	hits := len(values) > 0
	if hits && b.Members != nil && len(values) <= maxMembershipTests {
		hits = slices.ContainsFunc(values, b.Members.MayHold)
	}
	covered := hits && b.single(t)
	if low, ok := b.Min.(int64); ok && hits && (t.Kind == types.KindDate || t.Category() == types.Int8.Category()) {
		covered = b.Max == any(low+int64(len(values))-1)
	}
	return when(hits || hitsNaN, mayBeTrue) | when(!covered, mayBeFalse) | when(!b.NoNulls, mayBeNull)
}

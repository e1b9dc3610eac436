package prune

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// callState is the buffers for applying one call to one row at a time.
type callState struct {
	call   *function.Call
	values []any
	ranges []function.Range
	args   []*vector.Vector
	out    vector.Vector
}

func (j *Judge) state(e *expr.Call) *callState {
	s := j.calls[e]
	if s == nil {
		s = &callState{call: e.NewCall(j.env), values: make([]any, len(e.Args)), ranges: make([]function.Range, len(e.Args))}
		s.args = vector.NewBatch(s.call.Args).Columns
		if j.calls == nil {
			j.calls = map[*expr.Call]*callState{}
		}
		j.calls[e] = s
	}
	return s
}

// apply returns the function's result for s.values, none of which is NULL.
func (s *callState) apply(f *function.Function) (any, error) {
	for i, value := range s.values {
		s.args[i].Reset(s.call.Args[i], 1)
		s.args[i].Set(0, value)
		s.args[i].Narrow()
	}
	s.out.Reset(s.call.Result, 1)
	if err := f.Kernel(s.call, s.args, &s.out); err != nil {
		return nil, err
	}
	return s.out.Value(0), nil
}

// call returns the bounds of a function's result. They are known if every argument has a single value in the zone, if
// just one varies and the function is monotonic in it, or if the function can tell what it gives over their ranges.
func (j *Judge) call(e *expr.Call, zone Zone) Bounds {
	f := e.Function
	if f.Kernel == nil || f.Volatility == function.Volatile || f.Volatility == function.Stable && j.env == nil {
		return Bounds{}
	}
	s := j.state(e)
	varying, varyingCount := -1, 0
	noNulls := true
	for i, arg := range e.Args {
		b := j.Bounds(arg, zone)
		noNulls = noNulls && b.NoNulls
		s.ranges[i] = function.Range{Min: b.Min, Max: b.highest(arg.Type())}
		_, constant := arg.(*expr.Const)
		switch {
		case f.SeesNulls && !b.NoNulls:
			return Bounds{}
		case b.AllNulls:
			return Only(nil)
		case constant || b.single(arg.Type()) && !equalsMayDiffer(arg):
			s.values[i] = b.Min
			s.ranges[i].Max = b.Min
		default:
			varying = i
			varyingCount++
			s.values[i] = nil
		}
	}
	if varyingCount == 0 {
		value, err := s.apply(f)
		if err != nil || !e.T.Orderable() {
			return Bounds{}
		}
		result := Only(value)
		result.NoNulls = result.NoNulls && noNulls
		result.Tight = false
		return result
	}
	results, known := function.Range{}, false
	if varyingCount == 1 && f.Monotonic != nil {
		results, known = s.betweenEnds(f, varying)
	}
	if !known && f.Over != nil && s.hasClosedRanges(e) {
		results, known = f.Over(s.call, s.ranges)
	}
	if !known {
		return Bounds{}
	}
	if isNaN(results.Max) {
		results.Max = nil
	}
	return Bounds{Min: results.Min, Max: results.Max, NoNulls: noNulls, NoNaNs: results.Max != nil}
}

// betweenEnds returns the results at the ends of one argument's range, if the function is monotonic in it. Where the
// function fails at an end, that side stays open.
func (s *callState) betweenEnds(f *function.Function, varying int) (results function.Range, known bool) {
	direction := f.Monotonic(s.call, s.values, varying)
	if direction == function.Unordered {
		return results, false
	}
	ends := [2]any{s.ranges[varying].Min, s.ranges[varying].Max}
	for i, end := range ends {
		s.values[varying] = end
		if end != nil {
			ends[i], _ = s.apply(f)
		}
	}
	if direction == function.Decreasing {
		ends[0], ends[1] = ends[1], ends[0]
	}
	return function.Range{Min: ends[0], Max: ends[1]}, true
}

// hasClosedRanges reports whether each argument has both bounds. Those of a varying interval count only if its length is
// fixed: 1 month lies between 29 and 31 days, yet may move a date by 28.
func (s *callState) hasClosedRanges(e *expr.Call) bool {
	for i, r := range s.ranges {
		isVaryingInterval := s.values[i] == nil && s.call.Args[i].Kind == types.KindInterval
		if r.Min == nil || r.Max == nil || isVaryingInterval && !hasFixedLength(e.Args[i], e.T) {
			return false
		}
	}
	return true
}

// hasFixedLength reports whether an interval is a multiple of a constant that moves every time of a type equally far. If the
// type is a number, the difference of two timestamps will do too, as that has no months.
func hasFixedLength(interval expr.Expr, moved types.Type) bool {
	product, ok := interval.(*expr.Call)
	if ok && product.Function.Arithmetic == function.Subtract && moved.Category() == types.CategoryNumeric {
		kind := product.Args[0].Type().Kind
		return kind == types.KindTimestamp || kind == types.KindTimestampTZ
	}
	if !ok || product.Function.Arithmetic != function.Multiply {
		return false
	}
	for _, factor := range product.Args {
		if constant, isConstant := factor.(*expr.Const); isConstant {
			if d, isInterval := constant.Value.(types.Duration); isInterval {
				return d.Months == 0 && (d.Days == 0 || moved.Kind == types.KindTimestamp)
			}
		}
	}
	return false
}

// equalsMayDiffer reports whether equal values of e may still differ, as 1.0 and 1.00 do, or 1 month and 30 days.
func equalsMayDiffer(e expr.Expr) bool {
	_, isColumn := e.(*expr.Column)
	call, isCall := e.(*expr.Call)
	switch t := e.Type(); {
	case isCall && call.Function.TimeUse == function.ExtractsField && call.Args[1].Type().Kind != types.KindInterval:
		return false
	case t.Kind == types.KindNumeric:
		return (!isColumn || !t.EqualMeansSame()) && len(expr.Columns(e)) > 0
	case isColumn || t.EqualMeansSame() || t.Layout() == types.LayoutFloat:
		return false
	}
	return len(expr.Columns(e)) > 0
}

// prefixTest judges LIKE and starts_with by the range of strings that begin with a prefix.
func (j *Judge) prefixTest(e *expr.Call, zone Zone) (o outcomes, ok bool) {
	prefix, whole, negated, ok := Prefix(e)
	if !ok {
		return 0, false
	}
	b := j.Bounds(e.Args[0], zone)
	if b.AllNulls {
		return mayBeNull, true
	}
	low, hasLow := b.Min.(string)
	high, hasHigh := b.Max.(string)
	lowInside := hasLow && strings.HasPrefix(low, prefix)
	outside := hasHigh && high < prefix || hasLow && low > prefix && !lowInside
	inside := whole && lowInside && hasHigh && strings.HasPrefix(high, prefix)
	o = when(!outside, mayBeTrue) | when(!inside, mayBeFalse) | when(!b.NoNulls, mayBeNull)
	if negated {
		o = o.not()
	}
	return o, true
}

// Prefix analyses a LIKE or starts_with call. A string must begin with prefix to match. whole says that every such
// string does match, as with 'abc%' but not 'abc%d'. negated says that the call is NOT LIKE.
func Prefix(e *expr.Call) (prefix string, whole, negated, ok bool) {
	if len(e.Args) != 2 || !e.Args[0].Type().BytewiseOrder() {
		return "", false, false, false
	}
	constant, ok := e.Args[1].(*expr.Const)
	if !ok {
		return "", false, false, false
	}
	pattern, ok := constant.Value.(string)
	switch e.Function.Pattern.Syntax {
	case function.PrefixSyntax:
		return pattern, true, false, ok
	case function.LikeSyntax:
		prefix, rest := literalStart(pattern)
		return prefix, rest != "" && strings.Trim(rest, "%") == "", e.Function.Pattern.IsNegated, ok
	}
	return "", false, false, false
}

// literalStart splits a LIKE pattern before its first wildcard, and removes the escapes.
func literalStart(pattern string) (literal, rest string) {
	var text []byte
	for i := 0; i < len(pattern); i++ {
		if c := pattern[i]; c == '%' || c == '_' || c == '\\' && i+1 == len(pattern) {
			return string(text), pattern[i:]
		} else if c == '\\' {
			i++
		}
		text = append(text, pattern[i])
	}
	return string(text), ""
}

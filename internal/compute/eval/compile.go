package eval

import (
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

type compiler struct {
	layout []*expr.Column
	env    function.Env
	meter  *meter.Meter
	// round counts a Projection's batches. shared holds its common subexpressions, each computed once for a batch.
	round  *uint64
	shared []*sharedStep
	// perValue is set below a dictionaryStep or a memoStep, where a second one would gain nothing.
	perValue bool
}

// maxShared bounds the quadratic search for common subexpressions.
const maxShared = 256

// compile builds the step for e. always says that it will run for every row of every batch.
func (c *compiler) compile(e expr.Expr, always bool) step {
	switch e := e.(type) {
	case *expr.Column:
		return &column{index: c.position(e)}
	case *expr.Const:
		return &constant{source: e}
	}
	if source := soleColumn(e); source != nil && !c.perValue {
		inner, input := compiler{layout: []*expr.Column{source}, env: c.env, meter: c.meter, perValue: true}, column{index: c.position(source)}
		switch t := source.T; {
		case t.Layout() == types.LayoutString:
			return &dictionaryStep{input: input, meter: c.meter, inner: inner.compile(e, false)}
		case (t.IsInteger() || t.Kind == types.KindDate || t.Kind == types.KindNumeric) && isCostly(e):
			return &memoStep{input: input, inner: inner.compile(e, false), results: vector.New(e.Type())}
		}
	}
	if _, isCall := e.(*expr.Call); !isCall || !always || expr.IsVolatile(e) {
		return c.compileNode(e, always)
	}
	for _, s := range c.shared {
		if expr.Equal(s.source, e) {
			return s
		}
	}
	s := &sharedStep{source: e, inner: c.compileNode(e, always), round: c.round}
	if len(c.shared) < maxShared {
		c.shared = append(c.shared, s)
	}
	return s
}

func (c *compiler) position(column *expr.Column) int {
	i := slices.IndexFunc(c.layout, func(other *expr.Column) bool { return other.ID == column.ID })
	if i < 0 {
		panic(fmt.Sprintf("column %s#%d is not among an expression's inputs", column.Name, column.ID))
	}
	return i
}

func (c *compiler) compileNode(e expr.Expr, always bool) step {
	switch e := e.(type) {
	case *expr.Call:
		e = fused(e)
		s := &call{function: e.Function, call: e.NewCall(c.env)}
		s.call.Meter = c.meter
		for _, arg := range e.Args {
			s.args = append(s.args, c.compile(arg, always))
		}
		s.values = make([]*vector.Vector, len(e.Args))
		return s
	case *expr.Compare:
		return &comparison{op: e.Op, left: c.compile(e.Left, always), right: c.compile(e.Right, always)}
	case *expr.NotDistinct:
		return &comparison{op: function.Equal, nullsMatch: true, left: c.compile(e.Left, always), right: c.compile(e.Right, always)}
	case *expr.And:
		return c.connective(e.Args, false)
	case *expr.Or:
		return c.connective(e.Args, true)
	case *expr.Not:
		return &negation{arg: c.compile(e.Arg, always)}
	case *expr.IsNull:
		return &nullTest{arg: c.compile(e.Arg, always)}
	case *expr.In:
		return newMembership(c.compile(e.Arg, always), e)
	case *expr.MayMatch:
		return &mayMatch{arg: c.compile(e.Arg, always), keys: e.Keys}
	case *expr.Case:
		if s := c.labelled(e, always); s != nil {
			return s
		}
		if len(e.When) == 1 {
			if s := c.blended(e.T, e.When[0], e.Then[0], e.Else, always); s != nil {
				return s
			}
		}
		s := &choice{t: e.T, branches: make([]branch, len(e.When)+1)}
		for i := range e.When {
			s.branches[i].when, s.branches[i].then = c.compile(e.When[i], false), c.compile(e.Then[i], false)
		}
		s.branches[len(e.When)].then = c.compile(e.Else, false)
		return s
	case *expr.Coalesce:
		if len(e.Args) == 2 {
			if s := c.blended(e.T, nil, e.Args[0], e.Args[1], always); s != nil {
				return s
			}
		}
		s := &choice{t: e.T, firstNotNull: true, branches: make([]branch, len(e.Args))}
		for i, arg := range e.Args {
			s.branches[i].then = c.compile(arg, false)
		}
		return s
	}
	panic(fmt.Sprintf("cannot evaluate %T", e))
}

// fused merges f(g(x), ...) into one call, if there is a kernel that computes both functions together.
func fused(e *expr.Call) *expr.Call {
	if len(e.Args) > 0 {
		if inner, ok := e.Args[0].(*expr.Call); ok {
			if f := function.Fuse(e.Function, inner.Function); f != nil {
				return fused(&expr.Call{Function: f, Args: slices.Concat(inner.Args, e.Args[1:]), T: e.T})
			}
		}
	}
	return e
}

func (c *compiler) connective(args []expr.Expr, decisive bool) step {
	s := &connective{decisive: decisive}
	for _, arg := range args {
		s.terms = append(s.terms, term{step: c.compile(arg, false), guarded: expr.CanFail(arg) || expr.IsVolatile(arg)})
	}
	return s
}

// soleColumn returns the column if e depends on one column and nothing else.
func soleColumn(e expr.Expr) *expr.Column {
	var sole *expr.Column
	other := expr.Contains(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column:
			if sole != nil && sole.ID != e.ID {
				return true
			}
			sole = e
		case *expr.Call:
			return e.Function.Volatility == function.Volatile
		}
		return false
	})
	if other {
		return nil
	}
	return sole
}

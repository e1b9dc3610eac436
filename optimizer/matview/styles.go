package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func styleOf(env function.Env) *types.Style {
	if env == nil || env.Style() == nil {
		return &types.Style{}
	}
	return env.Style()
}

// restyling rewrites a definition for a connection with other settings for times.
type restyling struct {
	// style is the connection's, with the definition's settings for times.
	style      *types.Style
	sameClocks bool
	// fixed has the replacement of each function so far.
	fixed map[*function.Function]*function.Function
}

// under returns the definition as a connection must see it, or why it cannot serve that connection. Each call that the
// connection would compute differently is replaced by one that keeps the definition's settings. That equals nothing
// in a query, so a stored value is used only if it is the same in both, or through its buckets.
func (d *Definition) under(env function.Env) (*Definition, string) {
	style := *styleOf(env)
	sameClocks, sameNames := types.CompareZones(style.Location(), d.style.Location())
	if sameNames && style.DateOrder == d.style.DateOrder && style.DateFormat == d.style.DateFormat &&
		style.IntervalFormat == d.style.IntervalFormat {
		return d, ""
	}
	style.Zone = d.style.Zone
	style.DateOrder = d.style.DateOrder
	style.DateFormat = d.style.DateFormat
	style.IntervalFormat = d.style.IntervalFormat
	r := &restyling{style: &style, sameClocks: sameClocks, fixed: map[*function.Function]*function.Function{}}
	reason := ""
	plan.EachCall(d.core, func(call *expr.Call) {
		if call.Function.Kernel == nil && r.differs(call) {
			reason = "it " + describeCall(call) + " under another TimeZone, DateStyle or IntervalStyle"
		}
	})
	if reason != "" {
		return d, reason
	}
	return r.definition(d), ""
}

// differs reports whether the connection's settings might change a call's result.
func (r *restyling) differs(call *expr.Call) bool {
	if call.Function.Volatility == function.Immutable || !call.Involves(isTemporal) {
		return false
	}
	// Only text can show a style, or a zone's name.
	onlyTimes := !call.Involves(func(t types.Type) bool { return !isTemporal(t) }) ||
		call.Function.TimeUse == function.ExtractsField || call.Function.TimeUse == function.TruncatesToField
	return !r.sameClocks || !onlyTimes
}

func (r *restyling) expression(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	e = expr.MapChildren(e, r.expression)
	call, ok := e.(*expr.Call)
	if !ok || !r.differs(call) {
		return e
	}
	if r.fixed[call.Function] == nil {
		r.fixed[call.Function] = function.InStyle(call.Function, r.style)
	}
	return &expr.Call{Function: r.fixed[call.Function], Args: call.Args, T: call.T}
}

func (r *restyling) node(n plan.Node) plan.Node { return plan.MapExprs(n, r.expression) }

func (r *restyling) definition(d *Definition) *Definition {
	c := *d
	c.core = plan.Transform(d.core, r.node)
	c.values = expr.Map(d.values, r.expression)
	if d.block == nil {
		return &c
	}
	c.block = &block{relations: slices.Clone(d.block.relations)}
	c.block.Conditions = expr.Map(d.block.Conditions, r.expression)
	for i, relation := range c.block.relations {
		if relation.attach != nil {
			c.block.relations[i].attach = r.node(relation.attach).(*plan.Join)
		}
	}
	if d.block.grouping != nil {
		c.block.grouping = r.node(d.block.grouping).(*plan.Aggregate)
	}
	c.holds = nil
	for _, h := range d.holds {
		c.holds = append(c.holds, r.holding(h))
	}
	return &c
}

func (r *restyling) holding(h holding) holding {
	h.value = r.expression(h.value)
	if h.call != nil {
		call := h.call.Map(r.expression)
		h.call = &call
	}
	h.buckets = slices.Clone(h.buckets)
	for i, bucket := range h.buckets {
		h.buckets[i].Time = r.expression(bucket.Time)
		h.buckets[i].Member = func(value expr.Expr) expr.Expr { return r.expression(bucket.Member(value)) }
	}
	return h
}

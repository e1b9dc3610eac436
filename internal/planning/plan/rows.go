package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
)

// Filter keeps the rows that pass all its conditions, tried in order.
type Filter struct {
	Input      Node
	Conditions []expr.Expr
}

// Where returns input under a Filter, or as it is when there are no conditions.
func Where(input Node, conditions ...expr.Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Conditions: conditions}
}

// Columns implements Node.
func (n *Filter) Columns() []*expr.Column { return n.Input.Columns() }

func (n *Filter) rewrite(r *rewriter) Node {
	return &Filter{Input: r.input(n.Input), Conditions: r.exprs(n.Conditions)}
}

// Project computes new columns.
type Project struct {
	Input   Node
	Outputs Assignments
}

// Extend returns input with more columns. Those that pass through are there already.
func Extend(input Node, extra ...Assignment) Node {
	extra = slices.DeleteFunc(slices.Clone(extra), Assignment.PassesThrough)
	if len(extra) == 0 {
		return input
	}
	return &Project{Input: input, Outputs: append(Keep(input.Columns()), extra...)}
}

// Columns implements Node.
func (n *Project) Columns() []*expr.Column { return n.Outputs.Columns() }

func (n *Project) rewrite(r *rewriter) Node {
	return &Project{Input: r.input(n.Input), Outputs: r.assignments(n.Outputs)}
}

// Expand joins each row to what its set-returning calls give. Several calls advance in step, and
// those that end early are padded with NULLs.
type Expand struct {
	Input Node
	Calls []SetCall
	// Ordinality, if set, numbers the rows made from each input row.
	Ordinality *expr.Column
	// Dropped are the input's columns that are not output. Only the last pruning of columns sets it.
	Dropped []*expr.Column
}

// SetCall is one call of an Expand.
type SetCall struct {
	Call *expr.Call
	// Outputs is one column for the value or, with Spread, one for each of its fields.
	Outputs []*expr.Column
	Spread  bool
}

// Kept returns the input's columns that are output.
func (n *Expand) Kept() []*expr.Column {
	dropped := expr.SetOf(n.Dropped)
	return slices.DeleteFunc(slices.Clone(n.Input.Columns()), func(c *expr.Column) bool { return dropped.Has(c.ID) })
}

// Columns implements Node.
func (n *Expand) Columns() []*expr.Column {
	columns := n.Kept()
	for _, call := range n.Calls {
		columns = append(columns, call.Outputs...)
	}
	if n.Ordinality != nil {
		columns = append(columns, n.Ordinality)
	}
	return columns
}

func (n *Expand) rewrite(r *rewriter) Node {
	expand := &Expand{Input: r.input(n.Input), Ordinality: r.optionalColumn(n.Ordinality), Dropped: r.columns(n.Dropped)}
	expand.Calls = mapSlice(n.Calls, func(c SetCall) SetCall {
		call := &expr.Call{Function: c.Call.Function, Args: r.exprs(c.Call.Args), T: c.Call.T}
		return SetCall{Call: call, Outputs: r.columns(c.Outputs), Spread: c.Spread}
	})
	return expand
}

// Sort orders rows. The nodes above it that handle a row at a time keep that order.
type Sort struct {
	Input Node
	Keys  []expr.SortKey
}

// Columns implements Node.
func (n *Sort) Columns() []*expr.Column { return n.Input.Columns() }

func (n *Sort) rewrite(r *rewriter) Node { return &Sort{Input: r.input(n.Input), Keys: r.keys(n.Keys)} }

// IsSorted reports whether a tree's rows come in the order of a sort within it.
func IsSorted(node Node) bool {
	switch n := node.(type) {
	case *TopN, *Sort:
		return true
	case *Project, *Filter, *Limit:
		return IsSorted(Inputs(node)[0])
	case *With:
		return IsSorted(n.Body)
	}
	return false
}

// Limit skips Offset rows and keeps Count. Either may be NULL.
type Limit struct {
	Input         Node
	Count, Offset expr.Expr
	// Ties, if set, also keeps the rows that equal the last on these keys.
	Ties []expr.SortKey
	// Hides marks the barrier above a view that hides rows. It limits nothing, but rules move nothing past a Limit unless
	// they know that to be safe. IsProbed says that the reader's own values have passed it, and so decide what is read below.
	Hides, IsProbed bool
}

// Hiding puts a barrier above the query of a view.
func Hiding(input Node) Node {
	return &Limit{Input: input, Count: expr.Null(expr.Int(0).T), Offset: expr.Int(0), Hides: true}
}

// IsHiding reports whether a node is such a barrier.
func IsHiding(node Node) bool {
	limit, isLimit := node.(*Limit)
	return isLimit && limit.Hides
}

// Columns implements Node.
func (n *Limit) Columns() []*expr.Column { return n.Input.Columns() }

func (n *Limit) rewrite(r *rewriter) Node {
	c := *n
	c.Input = r.input(n.Input)
	c.Count = r.expr(n.Count)
	c.Offset = r.expr(n.Offset)
	c.Ties = r.keys(n.Ties)
	return &c
}

// TopN gives the first Count rows in the order of Keys, after skipping Offset. Only the optimizer makes one.
type TopN struct {
	Input         Node
	Keys          []expr.SortKey
	Count, Offset int64
	WithTies      bool
	// Boundary, if not 0, is the id under which the last row's keys are published.
	Boundary int32
	// NoBoundary says why no scan has a boundary, if none has.
	NoBoundary string
}

// Columns implements Node.
func (n *TopN) Columns() []*expr.Column { return n.Input.Columns() }

func (n *TopN) rewrite(r *rewriter) Node {
	c := *n
	c.Input, c.Keys = r.input(n.Input), r.keys(n.Keys)
	return &c
}

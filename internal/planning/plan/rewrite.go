package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
)

// rewriter maps the three kinds of part that a node has.
type rewriter struct {
	input func(Node) Node
	expr  func(expr.Expr) expr.Expr
	// column maps a column that the node declares or lists.
	column func(*expr.Column) *expr.Column
}

func same[T any](part T) T { return part }

func mapSlice[T any](list []T, f func(T) T) []T {
	if list == nil {
		return nil
	}
	mapped := make([]T, len(list))
	for i, item := range list {
		mapped[i] = f(item)
	}
	return mapped
}

func (r *rewriter) exprs(list []expr.Expr) []expr.Expr { return expr.Map(list, r.expr) }

func (r *rewriter) columns(list []*expr.Column) []*expr.Column { return mapSlice(list, r.column) }

func (r *rewriter) optionalExpr(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	return r.expr(e)
}

func (r *rewriter) optionalColumn(c *expr.Column) *expr.Column {
	if c == nil {
		return nil
	}
	return r.column(c)
}

func (r *rewriter) keys(keys []expr.SortKey) []expr.SortKey { return MapKeys(keys, r.expr) }

func (r *rewriter) assignments(list Assignments) Assignments {
	return mapSlice(list, func(a Assignment) Assignment { return Assignment{Column: r.column(a.Column), Expr: r.expr(a.Expr)} })
}

func (r *rewriter) branch(b Branch) Branch {
	return Branch{Input: r.input(b.Input), Outputs: r.columns(b.Outputs)}
}

func (r *rewriter) call(c AggregateCall) AggregateCall {
	c.Column = r.column(c.Column)
	return c.Map(r.expr)
}

// MapKeys returns the keys with f applied to each expression.
func MapKeys(keys []expr.SortKey, f func(expr.Expr) expr.Expr) []expr.SortKey {
	return mapSlice(keys, func(key expr.SortKey) expr.SortKey {
		key.Expr = f(key.Expr)
		return key
	})
}

// Inputs returns the children of n.
func Inputs(n Node) []Node {
	switch n := n.(type) {
	case *Filter:
		return []Node{n.Input}
	case *Project:
		return []Node{n.Input}
	case *Expand:
		return []Node{n.Input}
	case *Sort:
		return []Node{n.Input}
	case *Limit:
		return []Node{n.Input}
	case *TopN:
		return []Node{n.Input}
	case *KeyLimit:
		return []Node{n.Input}
	case *Rounds:
		return []Node{n.Input}
	case *Aggregate:
		return []Node{n.Input}
	case *Window:
		return []Node{n.Input}
	case *Write:
		return []Node{n.Input}
	case *Join:
		return []Node{n.Left, n.Right}
	case *With:
		return []Node{n.Definition.Input, n.Body}
	case *Recursive:
		return []Node{n.Anchor.Input, n.Step.Input}
	case *Union:
		inputs := make([]Node, len(n.Branches))
		for i, branch := range n.Branches {
			inputs[i] = branch.Input
		}
		return inputs
	}
	return nil
}

// MapInputs returns n with f applied to each child in order, or n itself if none changed.
func MapInputs(n Node, f func(Node) Node) Node {
	inputs, changed := Inputs(n), false
	for i, input := range inputs {
		inputs[i] = f(input)
		changed = changed || inputs[i] != input
	}
	if !changed {
		return n
	}
	return WithInputs(n, inputs...)
}

// WithInputs returns a copy of n over other children.
func WithInputs(n Node, inputs ...Node) Node {
	next := func(Node) Node {
		input := inputs[0]
		inputs = inputs[1:]
		return input
	}
	return n.rewrite(&rewriter{input: next, expr: same[expr.Expr], column: same[*expr.Column]})
}

// MapExprs returns n with f applied to each of its own expressions, or n itself if none changed.
func MapExprs(n Node, f func(expr.Expr) expr.Expr) Node {
	changed := false
	mapped := n.rewrite(&rewriter{input: same[Node], column: same[*expr.Column], expr: func(e expr.Expr) expr.Expr {
		result := f(e)
		changed = changed || result != e
		return result
	}})
	if !changed {
		return n
	}
	return mapped
}

// OwnExprs returns the expressions of n itself.
func OwnExprs(n Node) []expr.Expr {
	var exprs []expr.Expr
	MapExprs(n, func(e expr.Expr) expr.Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// Transform applies f to every node, children first.
func Transform(n Node, f func(Node) Node) Node {
	return f(MapInputs(n, func(input Node) Node { return Transform(input, f) }))
}

// Walk calls visit for every node, parents first.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
}

// Contains reports whether match is true of any node.
func Contains(n Node, match func(Node) bool) bool {
	found := false
	Walk(n, func(n Node) { found = found || match(n) })
	return found
}

// IsVolatile reports whether the tree calls a function that may give two results for the same arguments.
func IsVolatile(n Node) bool {
	return Contains(n, func(n Node) bool { return slices.ContainsFunc(OwnExprs(n), expr.IsVolatile) })
}

// Substitute replaces references to columns that the tree does not itself declare.
func Substitute(n Node, replacements map[expr.ColumnID]expr.Expr) Node {
	return Transform(n, func(n Node) Node {
		return MapExprs(n, func(e expr.Expr) expr.Expr { return expr.Substitute(e, replacements) })
	})
}

// declared calls visit for every column that the tree declares, perhaps more than once, and
// returns those that its expressions use.
func declared(n Node, visit func(*expr.Column)) (used expr.ColumnSet) {
	r := rewriter{
		input: same[Node],
		column: func(c *expr.Column) *expr.Column {
			visit(c)
			return c
		},
		expr: func(e expr.Expr) expr.Expr {
			expr.EachColumn(e, func(c *expr.Column) { used.Add(c.ID) })
			return e
		},
	}
	Walk(n, func(n Node) { n.rewrite(&r) })
	return used
}

// OuterColumns returns the columns that the tree uses but does not declare: those of an outer query.
func OuterColumns(n Node) expr.ColumnSet {
	var own expr.ColumnSet
	return declared(n, func(c *expr.Column) { own.Add(c.ID) }).Minus(own)
}

// Clone copies a tree under new column ids, and returns what each old column has become.
func Clone(n Node, ids *IDs) (Node, map[expr.ColumnID]expr.Expr) {
	renamed := map[expr.ColumnID]expr.Expr{}
	declared(n, func(c *expr.Column) {
		if renamed[c.ID] == nil {
			renamed[c.ID] = ids.NewColumn(c.Name, c.T)
		}
	})
	ctes := map[int32]int32{}
	r := rewriter{
		expr:   func(e expr.Expr) expr.Expr { return expr.Substitute(e, renamed) },
		column: func(c *expr.Column) *expr.Column { return renamed[c.ID].(*expr.Column) },
	}
	r.input = func(n Node) Node {
		switch n := n.(type) {
		case *With:
			ctes[n.ID] = ids.Next()
		case *Recursive:
			ctes[n.ID] = ids.Next()
		}
		clone := n.rewrite(&r)
		switch clone := clone.(type) {
		case *With:
			clone.ID = ctes[clone.ID]
		case *Recursive:
			clone.ID = ctes[clone.ID]
		case *CTEScan:
			if id, ok := ctes[clone.ID]; ok {
				clone.ID = id
			}
		}
		return clone
	}
	return r.input(n), renamed
}

// Renamed returns what Clone made of each of the columns.
func Renamed(columns []*expr.Column, renamed map[expr.ColumnID]expr.Expr) []*expr.Column {
	return mapSlice(columns, func(c *expr.Column) *expr.Column { return renamed[c.ID].(*expr.Column) })
}

// EachCall visits every use of a function in a tree. That of an aggregate or a window function is given
// as a call with the same arguments and result.
func EachCall(root Node, visit func(*expr.Call)) {
	visitAggregate := func(call AggregateCall) {
		visit(&expr.Call{Function: call.Function, Args: call.Args, T: call.Column.T})
	}
	Walk(root, func(node Node) {
		switch n := node.(type) {
		case *Aggregate:
			for _, call := range n.Calls {
				visitAggregate(call)
			}
		case *Window:
			for _, call := range n.Calls {
				visitAggregate(call.AggregateCall)
			}
		}
		for _, e := range OwnExprs(node) {
			expr.Contains(e, func(e expr.Expr) bool {
				if call, ok := e.(*expr.Call); ok {
					visit(call)
				}
				return false
			})
		}
	})
}

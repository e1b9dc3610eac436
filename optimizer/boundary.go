package optimizer

import (
	"cmp"
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/plan"
)

// maxKeyLimit is the most distinct keys that are tracked for a grouping's boundary.
const maxKeyLimit = 100_000

// placeBoundary hands a TopN's boundary to the scans that feed its first key.
//
//	TopN o.ts                         TopN o.ts → #1
//	  Inner                     ⇒       Inner
//	    probe: Scan o                     probe: Scan o ← #1
//	    build: Scan c                     build: Scan c
//
// It passes only where dropping a losing row cannot change a winning one.
func (o *optimizer) placeBoundary(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.TopN:
		c, p := *n, &placement{optimizer: o, id: o.ids.Next(), count: n.Count + n.Offset}
		if !o.TopKPruning {
			c.NoBoundary = "pggateway.topk_pruning is off"
		} else if c.Input = p.descend(n.Input, n.Keys, true); p.used {
			c.Boundary = p.id
		} else if c.Input == n.Input {
			c.NoBoundary = p.obstacle
		}
		return &c
	case *plan.KeyLimit:
		return o.limitKeys(n.Input, n.Keys, n.Count, new(string))
	}
	return node
}

// limitKeys puts a KeyLimit over input, if its boundary reaches a scan.
func (o *optimizer) limitKeys(input plan.Node, keys []expr.SortKey, count int64, obstacle *string) plan.Node {
	p := &placement{optimizer: o, id: o.ids.Next(), count: count}
	if bounded := p.descend(input, keys, false); p.used {
		return &plan.KeyLimit{Input: bounded, Keys: keys, Count: count, Boundary: p.id}
	}
	*obstacle = cmp.Or(*obstacle, p.obstacle)
	return input
}

// placement is one boundary on its way down.
type placement struct {
	*optimizer
	id    int32
	count int64
	used  bool
	// obstacle says what first stopped it.
	obstacle string
}

func (p *placement) stop(n plan.Node, obstacle string) plan.Node {
	p.obstacle = cmp.Or(p.obstacle, obstacle)
	return n
}

// leadingKeys returns the keys up to the first for which holds is false.
func leadingKeys(keys []expr.SortKey, holds func(expr.Expr) bool) []expr.SortKey {
	if i := slices.IndexFunc(keys, func(key expr.SortKey) bool { return !holds(key.Expr) }); i >= 0 {
		return keys[:i:i]
	}
	return keys
}

func keysWithin(keys []expr.SortKey, columns expr.ColumnSet) []expr.SortKey {
	return leadingKeys(keys, func(e expr.Expr) bool { return expr.Columns(e).SubsetOf(columns) && !expr.IsVolatile(e) })
}

// descend returns the tree with the boundary placed. whole says that each of its rows reaches the TopN.
func (p *placement) descend(node plan.Node, keys []expr.SortKey, whole bool) plan.Node {
	below := func(keys []expr.SortKey, whole bool) plan.Node {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return p.descend(input, keys, whole) })
	}
	switch n := node.(type) {
	case *plan.Scan:
		return p.scan(n, keys, whole)
	case *plan.Project:
		return below(substituteKeys(keys, n.Outputs.Definitions()), whole)
	case *plan.Filter:
		return below(keys, false)
	case *plan.Sort:
		return below(keys, whole)
	case *plan.Expand:
		if keys = keysWithin(keys, columnSet(n.Input)); len(keys) > 0 {
			return below(keys, false)
		}
		return p.stop(n, "the first sort key comes from a set-returning function")
	case *plan.With:
		if body := p.descend(n.Body, keys, whole); body != n.Body {
			return plan.WithInputs(n, n.Definition.Input, body)
		}
		return n
	case *plan.Union:
		branches := n.Branches
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			own := substituteKeys(keys, plan.Rename(n.Outputs, branches[0].Outputs).Definitions())
			branches = branches[1:]
			return p.descend(input, own, whole)
		})
	case *plan.Join:
		return p.join(n, keys, whole)
	case *plan.Aggregate:
		return p.grouping(n, keys, whole)
	case *plan.Window:
		return p.stop(n, "a window function below the sort needs every row")
	case *plan.Limit, *plan.TopN:
		return p.stop(n, "a LIMIT below the sort decides which rows there are")
	case *plan.CTEScan, *plan.Recursive:
		return p.stop(n, "the rows come from a WITH query that is computed in full")
	}
	return p.stop(node, "the rows do not come from a table")
}

func (p *placement) scan(n *plan.Scan, keys []expr.SortKey, whole bool) plan.Node {
	if keys = keysWithin(keys, columnSet(n)); len(keys) == 0 || p.orderedBy(keys[0].Expr) == nil {
		return p.stop(n, "the first sort key is not a column, or known to follow the order of one")
	}
	c, use := *n, &plan.BoundaryUse{ID: p.id, Keys: keys, Keep: p.count}
	if !whole {
		// A later key might fail on a row that was never going to reach the sort.
		use.Keys, use.Keep = keys[:1+len(leadingKeys(keys[1:], isHarmless))], 0
	}
	c.TopK, p.used = use, true
	return &c
}

func (p *placement) join(n *plan.Join, keys []expr.SortKey, whole bool) plan.Node {
	if n.Kind == plan.Full || n.BuildLeft && n.Kind != plan.Inner {
		return p.stop(n, "a join below the sort outputs rows of its build side, which is read in full first")
	}
	if n.Kind == plan.Inner {
		equal := map[expr.ColumnID]expr.Expr{}
		for _, key := range n.Keys {
			if column, ok := key.Right.(*expr.Column); ok && key.Left.Type().Equal(column.T) && column.T.EqualMeansSame() {
				equal[column.ID] = key.Left
			}
		}
		keys = substituteKeys(keys, equal)
	}
	if keys = keysWithin(keys, columnSet(n.Left)); len(keys) == 0 && n.Kind == plan.Inner {
		return p.stop(n, "the first sort key comes from a join's build side, which is read in full first")
	} else if len(keys) == 0 {
		return p.stop(n, "the first sort key comes from the side of an outer join that may be NULL")
	}
	if left := p.descend(n.Left, keys, whole && keepsEveryLeftRow(n)); left != n.Left {
		return plan.WithInputs(n, left, n.Right)
	}
	return n
}

// grouping gives way to a boundary of the grouping's own, since the TopN sees no row until it ends.
func (p *placement) grouping(n *plan.Aggregate, keys []expr.SortKey, whole bool) plan.Node {
	keys = keysWithin(substituteKeys(keysWithin(keys, expr.SetOf(n.Keys.Columns())), n.Keys.Definitions()), columnSet(n.Input))
	switch {
	case len(keys) == 0:
		return p.stop(n, "the first sort key is an aggregate, which needs every row")
	case !whole:
		return p.stop(n, "a filter or a join between the grouping and the sort may drop groups")
	case p.count > maxKeyLimit:
		return p.stop(n, "the limit is too large to track for a grouping")
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.limitKeys(input, keys, p.count, &p.obstacle) })
}

// orderedBy returns the one column whose order, or its reverse, a value follows, or nil.
func (o *optimizer) orderedBy(value expr.Expr) *expr.Column {
	call, ok := value.(*expr.Call)
	if !ok || call.Function.Monotonic == nil {
		column, _ := value.(*expr.Column)
		return column
	}
	varying, args := -1, make([]any, len(call.Args))
	for i, arg := range call.Args {
		if constant, ok := arg.(*expr.Const); ok {
			args[i] = constant.Value
		} else if varying < 0 {
			varying = i
		} else {
			return nil
		}
	}
	if varying < 0 || call.Function.Monotonic(call.NewCall(o.Env), args, varying) == function.Unordered {
		return nil
	}
	return o.orderedBy(call.Args[varying])
}

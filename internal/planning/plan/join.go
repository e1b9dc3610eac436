package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// JoinKind says which rows a join outputs. A right join is a left join with its inputs swapped.
type JoinKind uint8

// The kinds of join.
const (
	Inner JoinKind = iota
	Left
	Full
	// Semi and Anti output the left rows that have a match, and those that have none.
	Semi
	Anti
	// Mark outputs each left row with a column that says whether it has a match.
	Mark
	// Single is a left join in which a second match is an error: a scalar subquery.
	Single
)

func (k JoinKind) String() string {
	return [...]string{"Inner", "Left", "Full", "Semi", "Anti", "Mark", "Single"}[k]
}

// OutputsRight reports whether the right input's columns are in the output.
func (k JoinKind) OutputsRight() bool { return k != Semi && k != Anti && k != Mark }

// Join pairs rows for which its Keys are equal and its Conditions hold.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Conditions  []expr.Expr
	// Dependent says that Right may refer to Left's columns.
	Dependent bool
	// Mark is a Mark join's output column. Without a Test, it says whether the row has a match. With one, it is SQL's
	// ANY of Test over the matches, and so may be NULL.
	Mark *expr.Column
	Test expr.Expr

	// The optimizer sets the remaining fields.
	Keys []JoinKey
	// Bounds repeat the Conditions that compare a probe column with a value of the build side.
	Bounds []JoinBound
	// Checks repeat the other conditions that read one probe column.
	Checks []JoinCheck
	// BuildLeft says that the hash table holds Left, and Right probes it.
	BuildLeft bool
	// Outputs, if not nil, is the part of the output that is needed.
	Outputs []*expr.Column
	// Rows, if not 0, is the estimate by which the join's place was chosen.
	Rows float64
	// Swap, if set, says that the join had better start with its sides swapped.
	Swap *JoinSwap
	// MostProbeRows, if not 0, lets the join swap its sides once it has read a build side of far more rows than this.
	MostProbeRows float64
	// FirstRows, if set, says that the first rows of the probe side are likely to be all that the query needs.
	FirstRows *JoinFirstRows
}

// JoinFirstRows has a join under a boundary start swapped, with only the first Count rows of its probe side by Keys, and their
// ties. It gives that up if they are more than Most. If the boundary admits later rows, the join runs for those as planned.
type JoinFirstRows struct {
	Keys        []expr.SortKey
	Count, Most int64
	Boundary    int32
	Swap        JoinSwap
}

// JoinSwap has a join's Keys, Bounds and Checks with the filters that it publishes if its probe side builds.
type JoinSwap struct {
	Keys   []JoinKey
	Bounds []JoinBound
	Checks []JoinCheck
}

// Swapped returns the join with its other side building, and with no filters to publish.
func (n *Join) Swapped() *Join {
	c := *n
	c.BuildLeft = !n.BuildLeft
	c.Keys = slices.Clone(n.Keys)
	for i := range c.Keys {
		c.Keys[i].Filter = 0
	}
	c.Bounds = nil
	c.Checks = nil
	c.Swap = nil
	c.MostProbeRows = 0
	c.FirstRows = nil
	return &c
}

// AsSwap returns the filters of a join that came from Swapped.
func (n *Join) AsSwap() JoinSwap { return JoinSwap{Keys: n.Keys, Bounds: n.Bounds, Checks: n.Checks} }

// SwappedWith is Swapped, with the filters of a swap.
func (n *Join) SwappedWith(swap JoinSwap) *Join {
	c := n.Swapped()
	c.Keys = swap.Keys
	c.Bounds = swap.Bounds
	c.Checks = swap.Checks
	return c
}

// AsStarted returns the join with its Swap applied.
func (n *Join) AsStarted() *Join {
	if n.Swap == nil {
		return n
	}
	c := n.SwappedWith(*n.Swap)
	c.MostProbeRows = n.MostProbeRows
	return c
}

// JoinKey is an equality between the two inputs.
type JoinKey struct {
	Left, Right expr.Expr
	NullsMatch  bool
	// Filter, if not 0, is the id under which the build side's values are published.
	Filter int32
}

// JoinBound describes a condition such as probe < build. A probe row can then match only if it is below the greatest
// value of Build. For > and >=, the least value counts. The join publishes that value under the id Filter.
type JoinBound struct {
	Op     function.Comparison
	Build  expr.Expr
	Filter int32
}

// JoinCheck is a condition on one probe column and the build side. If that has from 1 to MaxCheckedRows rows, the join
// publishes under the id Filter that a probe row must pass the condition with one of them.
type JoinCheck struct {
	Condition expr.Expr
	Column    *expr.Column
	// RejectsMatches says that it must pass with none instead, as for an anti join.
	RejectsMatches bool
	Filter         int32
}

// MaxCheckedRows is the largest build side whose values are put into a JoinCheck.
const MaxCheckedRows = 16

// Columns implements Node.
func (n *Join) Columns() []*expr.Column {
	switch {
	case n.Outputs != nil:
		return n.Outputs
	case n.Kind == Mark:
		return append(slices.Clip(n.Left.Columns()), n.Mark)
	case n.Kind.OutputsRight():
		return slices.Concat(n.Left.Columns(), n.Right.Columns())
	}
	return n.Left.Columns()
}

// AllConditions returns the keys, as equalities, and then the other conditions.
func (n *Join) AllConditions() []expr.Expr {
	var conditions []expr.Expr
	for _, key := range n.Keys {
		conditions = append(conditions, key.Condition())
	}
	return append(conditions, n.Conditions...)
}

// Sides returns the input that probes and the input that builds.
func (n *Join) Sides() (probe, build Node) {
	if n.BuildLeft {
		return n.Right, n.Left
	}
	return n.Left, n.Right
}

// Sides returns the key as the probing and the building input compute it.
func (k JoinKey) Sides(buildLeft bool) (probe, build expr.Expr) {
	if buildLeft {
		return k.Right, k.Left
	}
	return k.Left, k.Right
}

// KeyOf returns the condition as a key, if it is an equality with one side over each set of columns.
func KeyOf(condition expr.Expr, left, right expr.ColumnSet) (JoinKey, bool) {
	var key JoinKey
	switch e := condition.(type) {
	case *expr.Compare:
		if !e.IsEquality() {
			return key, false
		}
		key = JoinKey{Left: e.Left, Right: e.Right}
	case *expr.NotDistinct:
		key = JoinKey{Left: e.Left, Right: e.Right, NullsMatch: true}
	default:
		return key, false
	}
	a := expr.Columns(key.Left)
	b := expr.Columns(key.Right)
	if a.Intersects(right) {
		a, b = b, a
		key.Left, key.Right = key.Right, key.Left
	}
	return key, a.Intersects(left) && !a.Intersects(right) && b.Intersects(right) && !b.Intersects(left) && !expr.IsVolatile(condition)
}

// TestKeys returns a Mark join's test as keys, or nil unless it is only equalities between the inputs.
func (n *Join) TestKeys() (keys []JoinKey) {
	for _, term := range expr.Conjuncts(n.Test) {
		key, ok := KeyOf(term, expr.SetOf(n.Left.Columns()), expr.SetOf(n.Right.Columns()))
		if !ok || key.NullsMatch {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}

// Condition returns the key as an expression.
func (k JoinKey) Condition() expr.Expr {
	if k.NullsMatch {
		return &expr.NotDistinct{Left: k.Left, Right: k.Right}
	}
	return expr.Equals(k.Left, k.Right)
}

func (n *Join) rewrite(r *rewriter) Node {
	c := *n
	c.Left, c.Right = r.input(n.Left), r.input(n.Right)
	c.Conditions = r.exprs(n.Conditions)
	c.Mark = r.optionalColumn(n.Mark)
	c.Test = r.optionalExpr(n.Test)
	c.Keys = r.joinKeys(n.Keys)
	c.Bounds = r.joinBounds(n.Bounds)
	c.Checks = r.joinChecks(n.Checks)
	if n.Swap != nil {
		c.Swap = new(r.joinSwap(*n.Swap))
	}
	if n.FirstRows != nil {
		c.FirstRows = new(*n.FirstRows)
		c.FirstRows.Keys = r.keys(n.FirstRows.Keys)
		c.FirstRows.Swap = r.joinSwap(n.FirstRows.Swap)
	}
	c.Outputs = r.columns(n.Outputs)
	return &c
}

func (r *rewriter) joinSwap(swap JoinSwap) JoinSwap {
	return JoinSwap{Keys: r.joinKeys(swap.Keys), Bounds: r.joinBounds(swap.Bounds), Checks: r.joinChecks(swap.Checks)}
}

func (r *rewriter) joinKeys(keys []JoinKey) []JoinKey {
	return mapSlice(keys, func(k JoinKey) JoinKey {
		k.Left, k.Right = r.expr(k.Left), r.expr(k.Right)
		return k
	})
}

func (r *rewriter) joinBounds(bounds []JoinBound) []JoinBound {
	return mapSlice(bounds, func(b JoinBound) JoinBound {
		b.Build = r.expr(b.Build)
		return b
	})
}

func (r *rewriter) joinChecks(checks []JoinCheck) []JoinCheck {
	return mapSlice(checks, func(check JoinCheck) JoinCheck {
		check.Condition = r.expr(check.Condition)
		check.Column = r.column(check.Column)
		return check
	})
}

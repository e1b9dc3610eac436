package plan

import "github.com/pggateway/pggateway/internal/compute/expr"

// MaxKeyLimit is the most keys that a KeyLimit tracks, and MaxListedGroups the most groups of one that is PerGroup.
const (
	MaxKeyLimit     = 100_000
	MaxListedGroups = 1024
)

// KeyLimit lets a scan skip data for a grouping or a window, below which the optimizer puts it. It passes its rows on, and
// publishes as a boundary the Count-th distinct value of Keys that it has seen.
type KeyLimit struct {
	Input    Node
	Keys     []expr.SortKey
	Count    int64
	Boundary int32
	// Groups, if set, makes it count groups, each by its best key, as for ORDER BY max(ts) DESC.
	Groups []expr.Expr
	// PerGroup makes it count Count rows of each group instead. The scan's conditions must list the groups.
	PerGroup bool
	// IsDense makes one that is PerGroup count the rows that tie as one, as dense_rank does.
	IsDense bool
	// Listed is how many groups those conditions are expected to list.
	Listed float64
}

// Columns implements Node.
func (n *KeyLimit) Columns() []*expr.Column { return n.Input.Columns() }

func (n *KeyLimit) rewrite(r *rewriter) Node {
	c := *n
	c.Input = r.input(n.Input)
	c.Keys = r.keys(n.Keys)
	c.Groups = r.exprs(n.Groups)
	return &c
}

// GroupsThenKeys returns the order that keeps each group's rows together, and sorts them by the keys.
func GroupsThenKeys(groups []expr.Expr, keys []expr.SortKey) (order []expr.SortKey) {
	for _, value := range groups {
		order = append(order, expr.SortKey{Expr: value})
	}
	return append(order, keys...)
}

// Rounds gives the rows of a grouping or a window for one stretch of Keys after another, the best first. Below that node is
// a KeyLimit, which ends each stretch. Rows beyond it were made from only some of their input, and are dropped.
type Rounds struct {
	Input Node
	Keys  []expr.SortKey
	// ID is the KeyLimit's Boundary.
	ID int32
	// Count is the number of keys in the first round. The rows of Margin more are read, for a window that looks ahead.
	Count, Margin int64
	// Resumes says that a row needs only the input with its own key, so that no round reads again what an earlier one did.
	Resumes bool
	// Boundary is the id of the boundary at which the rounds end. If it is 0, the first round is enough.
	Boundary int32
}

// Columns implements Node.
func (n *Rounds) Columns() []*expr.Column { return n.Input.Columns() }

func (n *Rounds) rewrite(r *rewriter) Node {
	c := *n
	c.Input, c.Keys = r.input(n.Input), r.keys(n.Keys)
	return &c
}

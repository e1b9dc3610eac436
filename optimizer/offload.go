package optimizer

import (
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/planning/trino"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Offload says when a query goes to Trino.
type Offload struct {
	Cluster *trino.Cluster
	// User is whom the query runs for.
	User string
	// Always sends every query. Otherwise those go whose cost, as EXPLAIN shows it, passes Threshold.
	Always    bool
	Threshold float64
	// Pinned tells whether a table's name and snapshot id, given to another engine, mean its rows.
	Pinned func(catalog.Stored) bool
}

// offload replaces each largest part of the plan that Trino computes exactly by a scan of its
// result, and says where the query runs and why.
//
//	Aggregate avg(x)          ⇒       Project sum / count
//	  Join ...                          Trino Query: SELECT sum(x), count(x) FROM ...
func (o *optimizer) offload(root plan.Node) (_ plan.Node, where string) {
	why := "pggateway.engine is trino"
	if !o.query.Offload.Always {
		total := o.estimator.Estimate(root).Cost * cost.Unit
		if total <= o.query.Offload.Threshold {
			return root, fmt.Sprintf("local, as its cost of %.0f is within pggateway.trino_threshold", total)
		}
		why = fmt.Sprintf("its cost of %.0f passes pggateway.trino_threshold", total)
	}
	r := &offloading{optimizer: o, definitions: map[int32]plan.Branch{}}
	root = r.send(plan.Transform(root, o.splitAverages))
	switch {
	case r.parts == 0:
		return root, "local, as Trino cannot be given " + r.refusal
	case r.refusal != "":
		return root, "trino, as " + why + "; the gateway finishes it, as Trino cannot be given " + r.refusal
	}
	return root, "trino, as " + why
}

// offloading is the state of sending one plan's parts to Trino.
type offloading struct {
	*optimizer
	parts int
	// refusal is the last reason for which a step stayed.
	refusal string
	// definitions are those of the CTEs that Trino may compute again for each use.
	definitions map[int32]plan.Branch
}

func (r *offloading) send(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.CTEScan:
		return n
	case *plan.Join:
		if n.Dependent {
			return plan.WithInputs(n, r.send(n.Left), n.Right)
		}
	}
	query, refusal := r.translate(node)
	if grouping, ok := node.(*plan.Aggregate); ok && grouping.Known != nil {
		r.refusal = refusal
		return node
	}
	top, isTop := node.(*plan.TopN)
	_, isSort := node.(*plan.Sort)
	// Trino keeps only the order of its outermost step, so the steps above a sort stay here.
	isAboveSort := !isTop && !isSort && plan.IsSorted(node)
	if lifted := r.liftProjection(node); query == nil && lifted != nil {
		r.refusal = refusal
		return r.sendInputs(lifted)
	}
	if query == nil || isAboveSort {
		if !isAboveSort {
			r.refusal = refusal
		}
		return r.sendInputs(node)
	}
	scan := &plan.Scan{Table: query, Output: len(node.Columns())}
	for i, column := range node.Columns() {
		scan.Reads = append(scan.Reads, catalog.ScanColumn{Column: column, Index: i})
	}
	r.parts++
	r.estimator.Inherit(scan, node)
	if isTop {
		return &plan.TopN{Input: scan, Keys: top.Keys, Count: top.Count, Offset: top.Offset, WithTies: top.WithTies}
	}
	return scan
}

// liftProjection returns a Sort with the projection under it moved above, if Trino can then do the sort. Otherwise it
// returns nil.
func (r *offloading) liftProjection(node plan.Node) plan.Node {
	sort, isSort := node.(*plan.Sort)
	if !isSort {
		return nil
	}
	project, isProject := sort.Input.(*plan.Project)
	if !isProject {
		return nil
	}
	values := map[expr.ColumnID]expr.Expr{}
	for _, output := range project.Outputs {
		values[output.Column.ID] = output.Expr
	}
	lowered := plan.MapExprs(plan.WithInputs(sort, project.Input), rewrite.Substituting(values))
	if query, _ := r.translate(lowered); query == nil {
		return nil
	}
	return plan.WithInputs(project, lowered)
}

func (r *offloading) translate(node plan.Node) (query *trino.Query, refusal string) {
	offload := r.query.Offload
	return offload.Cluster.Translate(r.withoutCTEs(node), offload.User, offload.Pinned)
}

// sendInputs keeps a step on the gateway, unless it is a CTE that is then no longer read there.
func (r *offloading) sendInputs(node plan.Node) plan.Node {
	with, isWith := node.(*plan.With)
	if !isWith {
		return plan.MapInputs(node, r.send)
	}
	body := r.send(with.Body)
	isRead := plan.Contains(body, func(n plan.Node) bool {
		scan, isScan := n.(*plan.CTEScan)
		return isScan && scan.ID == with.ID
	})
	if !isRead {
		return body
	}
	return plan.WithInputs(with, r.send(with.Definition.Input), body)
}

// withoutCTEs puts a CTE's definition in the place of each of its uses, as Trino would do itself. It leaves alone one that
// might give other rows each time.
func (r *offloading) withoutCTEs(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.With:
		if definition := r.withoutCTEs(n.Definition.Input); canRepeat(definition) {
			r.definitions[n.ID] = plan.Branch{Input: definition, Outputs: n.Definition.Outputs}
			return r.withoutCTEs(n.Body)
		}
	case *plan.CTEScan:
		if definition, ok := r.definitions[n.ID]; ok {
			return &plan.Project{Input: definition.Input, Outputs: plan.Rename(n.Outputs, definition.Sources(n))}
		}
	}
	return plan.MapInputs(node, r.withoutCTEs)
}

// mostRepeatedNodes bounds a definition that is repeated, since each level of CTEs multiplies its size.
const mostRepeatedNodes = 200

// canRepeat reports whether a tree is small, and gives rows that do not depend on how ties fall.
func canRepeat(tree plan.Node) bool {
	nodes := 0
	return !plan.Contains(tree, func(node plan.Node) bool {
		nodes++
		switch n := node.(type) {
		case *plan.TopN, *plan.Sort:
			return true
		case *plan.Window:
			return slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
				isOverPeers := call.Function.Kind == function.Aggregate && call.Frame.Unit != plan.Rows
				return !isOverPeers && !call.Function.Windowing.DependsOnPeers()
			})
		}
		return nodes > mostRepeatedNodes
	})
}

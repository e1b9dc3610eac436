package optimizer

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// sharedInput is a tree that a rule wants to read more than once. It is run again for each reader if that gives the
// same rows and costs less than storing them.
type sharedInput struct {
	input plan.Node
	// with is nil if the rows are not stored.
	with *plan.With
	// cost is what each reader after the first adds, at most.
	cost float64
}

func (o *optimizer) share(input plan.Node, name string) sharedInput {
	again := o.estimator.Estimate(input).Cost
	storing := o.estimator.OfStoring(input)
	if again <= storing && rewrite.IsRepeatable(input) {
		return sharedInput{input: input, cost: again + cost.OfPipeline}
	}
	rows, _ := plan.Clone(input, &o.IDs)
	with := &plan.With{ID: o.IDs.Next(), Name: name, Definition: plan.Branch{Input: rows, Outputs: rows.Columns()}}
	o.estimator.DefineCTE(with.ID, with.Definition)
	return sharedInput{input: input, with: with, cost: storing + cost.OfPipeline}
}

// read returns a new reader of the rows, and what the input's columns are called there.
func (o *optimizer) read(s sharedInput) (plan.Node, map[expr.ColumnID]expr.Expr) {
	if s.with == nil {
		return plan.Clone(s.input, &o.IDs)
	}
	scan := plan.NewCTEScan(&o.IDs, s.with.ID, s.with.Name, s.input.Columns())
	return scan, plan.Rename(s.input.Columns(), scan.Outputs).Definitions()
}

// around returns a tree that holds all the readers, under the With that stores their rows if there is one.
func (s sharedInput) around(body plan.Node) plan.Node {
	if s.with == nil {
		return body
	}
	return plan.WithInputs(s.with, s.with.Definition.Input, body)
}

// defineCTEs lets the estimator price any part of a tree by itself.
func (o *optimizer) defineCTEs(root plan.Node) {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.With:
			o.estimator.DefineCTE(n.ID, n.Definition)
		case *plan.Recursive:
			o.estimator.DefineCTE(n.ID, n.Anchor)
		}
	})
}

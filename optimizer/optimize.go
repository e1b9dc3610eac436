package optimizer

import (
	"context"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/decorrelate"
	"github.com/pggateway/pggateway/optimizer/internal/joinorder"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// Query is a bound plan and the choices that the optimizer may make for it.
type Query struct {
	Plan *plan.Plan
	Env  function.Env
	// Each switch allows one optimization. None changes a result.
	TopKPruning, StaticPruning, JoinFilters, JoinReorder bool
	// Reflections are those that may be substituted.
	Reflections []matview.Reflection
	// Offload is nil where queries run only here.
	Offload *Offload
}

// optimizer is the state of one call of Optimize.
type optimizer struct {
	*rewrite.Rewriter
	ctx       context.Context
	query     Query
	estimator *cost.Estimator
}

// lateEstimates bounds the reading of metadata for estimates that are asked for after planning.
const lateEstimates = time.Minute

// Optimize returns a plan that operators.Run can execute. It does not modify the bound one.
func Optimize(ctx context.Context, query Query) (*plan.Plan, error) {
	o := newOptimizer(ctx, query)
	result := &plan.Plan{Outputs: query.Plan.Outputs}
	outputs := expr.SetOf(query.Plan.OutputColumns())
	root := o.normalize(query.Plan.Root, outputs)
	if len(query.Reflections) == 0 {
		result.Root = o.finish(root, outputs)
	} else {
		result.Root, result.Candidates = o.chooseReflections(root, outputs)
	}
	if query.Offload != nil {
		result.Root, result.Engine = o.offload(result.Root)
	}
	o.estimator.ForgetSamples()
	result.Estimates = sync.OnceValue(func() map[plan.Node]plan.Estimate {
		late, cancel := context.WithTimeout(context.WithoutCancel(ctx), lateEstimates)
		defer cancel()
		return o.estimator.ForExplain(late, result.Root)
	})
	result.IDs = o.IDs
	o.Fail(ctx.Err())
	return result, o.Failure
}

// Define prepares the bound query of a materialized view, by the same rules as the queries that it will be matched with.
func Define(ctx context.Context, query Query) (*matview.Definition, error) {
	return DefineWithLayout(ctx, query, matview.LatestLayout)
}

// DefineWithLayout is Define for a view that may have been stored by an earlier release.
func DefineWithLayout(ctx context.Context, query Query, layout matview.Layout) (*matview.Definition, error) {
	o := newOptimizer(ctx, query)
	normalized := o.normalize(query.Plan.Root, expr.SetOf(query.Plan.OutputColumns()))
	return matview.Define(ctx, o.Rewriter, query.Plan, normalized, o.pushDownAll, layout)
}

func (o *optimizer) pushDownAll(root plan.Node) plan.Node { return o.pushDown(root, nil, nil) }

func newOptimizer(ctx context.Context, query Query) *optimizer {
	rewriter := &rewrite.Rewriter{IDs: query.Plan.IDs, Env: query.Env}
	estimator := cost.NewEstimator(ctx, query.Env, rewriter.Fail)
	return &optimizer{Rewriter: rewriter, ctx: ctx, query: query, estimator: estimator}
}

// chooseReflections finishes a normalized plan with the Reflections that make it cheapest.
func (o *optimizer) chooseReflections(root plan.Node, outputs expr.ColumnSet) (plan.Node, []plan.Candidate) {
	chooser := matview.Chooser{
		Rewriter:  o.Rewriter,
		Estimator: o.estimator,
		Normalize: func(n plan.Node) plan.Node { return o.pruneColumns(o.pushDown(n, nil, nil), outputs) },
		PushDown:  o.pushDownAll,
		Finish:    func(n plan.Node) plan.Node { return o.finish(n, outputs) },
	}
	return chooser.Choose(o.ctx, o.query.Reflections, root, outputs)
}

// normalize applies the rewrites that always pay, and that need no estimate.
func (o *optimizer) normalize(n plan.Node, outputs expr.ColumnSet) plan.Node {
	p := pipeline{outputs: outputs}
	p.replace("binding", n)
	p.eachNode("simplify", func(n plan.Node) plan.Node { return plan.MapExprs(n, o.Simplify) })
	p.eachNode("inlineCTE", o.inlineCTE)
	p.eachNode("liftCTEs", liftCTEs)
	p.replace("placeBarriers", placeBarriers(p.root))
	p.replace("pruneColumns", o.pruneColumns(p.root, outputs))
	p.eachNode("lowerGroupingSets", o.lowerGroupingSets)
	p.eachNode("limitEarly", o.limitEarly(isCorrelated))
	p.eachNode("decorrelate", o.decorrelate)
	p.replace("pushDown", o.pushDown(p.root, nil, nil))
	p.replace("readFields", o.readFields(p.root))
	p.replace("pruneColumns", o.pruneColumns(p.root, outputs))
	return p.root
}

func (o *optimizer) decorrelate(n plan.Node) plan.Node {
	if o.isAsOfLookup(n) {
		return n
	}
	return decorrelate.Join(o.Rewriter, n)
}

// finish makes the choices that depend on the data, and fills in what the operators need.
func (o *optimizer) finish(n plan.Node, outputs expr.ColumnSet) plan.Node {
	p := pipeline{outputs: outputs}
	p.replace("choosing Reflections", n)
	if o.query.TopKPruning {
		p.eachNode("inlineForExtremes", o.inlineForExtremes)
		o.defineCTEs(p.root)
		p.eachNode("filterBestRows", o.filterBestRows)
	}
	p.eachNode("compareWithExtremes", o.compareWithExtremes)
	p.eachNode("dropNeedlessSort", dropNeedlessSort)
	p.eachNode("answerFromMetadata", o.answerFromMetadata)
	p.eachNode("limitEarly", o.limitEarly(joinsManyRows))
	if o.query.TopKPruning {
		o.defineCTEs(p.root)
		p.eachNode("keepFirstOfGroups", o.keepFirstOfGroups)
	}
	if o.query.JoinReorder {
		o.defineCTEs(p.root)
		p.eachNode("groupWholePartitions", o.groupWholePartitions)
	}
	p.eachNode("makeTopN", o.makeTopN)
	if o.query.TopKPruning {
		p.eachNode("findGroupsFirst", o.findGroupsFirst)
	}
	p.eachNode("dropNeedlessDistinct", dropNeedlessDistinct)
	p.eachNode("mergeDistincts", mergeDistincts)
	p.eachNode("groupDistinct", o.groupDistinct)
	joins := joinorder.Options{Reorder: o.query.JoinReorder, JoinFilters: o.query.JoinFilters, TopK: o.query.TopKPruning}
	p.replace("orderJoins", joinorder.Order(o.Rewriter, o.estimator, joins, p.root))
	if o.query.JoinReorder {
		p.eachNode("splitDisjunction", o.splitDisjunction)
		p.eachNode("groupEarly", o.groupEarly)
	}
	p.eachNode("filterCases", o.filterCases)
	p.replace("pruneColumnsExactly", o.pruneColumnsExactly(p.root, outputs))
	if o.query.JoinFilters {
		p.eachNode("sinkWith", sinkWith)
		p.eachNode("placeJoinFilters", o.placeJoinFilters)
	}
	if o.query.StaticPruning {
		p.eachNode("skipRepeats", o.skipRepeats)
	}
	p.eachNode("placeBoundary", o.newBoundaryPlacer(p.root).placeBoundary)
	if o.query.JoinFilters {
		p.replace("allowSwaps", o.allowSwaps(p.root, nil))
	}
	return p.root
}

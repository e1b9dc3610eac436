package cost

import (
	"context"
	"math"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/stats"
)

// Costs are in the time that it takes to probe a hash table with one row.
const (
	costPerValueRead = 0.15
	costPerByteRead  = 0.02
	costPerExpr      = 0.1
	costToBuild      = 3
	costToOutput     = 0.7
	costToGroup      = 1.5
	costPerGroup     = 4
	costToCompare    = 0.4
	// Each worker has its own set for a DISTINCT call, and one worker merges them.
	costPerSetEntry = 6
	// A value that is stored is copied in and read back.
	costPerValueStored = 0.3
	costPerByteStored  = 0.04
	// A sketch or a set is merged a member at a time, until it is large enough to be an array or a bitmap.
	costPerSummaryByte = 2
	denseSummaryBytes  = 512
	// OfPipeline is what it takes to set one up, however few its rows.
	OfPipeline = 500
	// Unit scales a cost to the size that PostgreSQL's has.
	Unit = 0.01
)

// Estimator estimates the trees of one query.
type Estimator struct {
	ctx  context.Context
	env  function.Env
	fail func(error)

	estimates map[plan.Node]*Estimate
	columns   map[expr.ColumnID]*Values
	scans     []*cachedScan
	// measures says that estimates use the tables' samples.
	measures bool
	// guessed has the estimates by which a plan was chosen, once measureFinished has replaced them.
	guessed map[plan.Node]*Estimate
	// samples, groupings and scanSamples have those that have been made. One is nil where there is none.
	samples     map[plan.Node]*stats.Sampled
	groupings   map[*plan.Aggregate]*stats.Grouped
	scanSamples map[*cachedScan]*stats.Sampled
	// origins counts those that have been made.
	origins int
	// definitions has the definition of each CTE that has been passed.
	definitions map[int32]plan.Branch
}

// NewEstimator returns an Estimator that calls fail when it cannot read a table's metadata, and then goes on with defaults.
func NewEstimator(ctx context.Context, env function.Env, fail func(error)) *Estimator {
	return &Estimator{
		ctx:         ctx,
		env:         env,
		fail:        fail,
		estimates:   map[plan.Node]*Estimate{},
		columns:     map[expr.ColumnID]*Values{},
		samples:     map[plan.Node]*stats.Sampled{},
		groupings:   map[*plan.Aggregate]*stats.Grouped{},
		scanSamples: map[*cachedScan]*stats.Sampled{},
		definitions: map[int32]plan.Branch{},
	}
}

// DefineCTE says what the scans of a CTE read. It is needed to estimate a tree apart from the With above it.
func (est *Estimator) DefineCTE(id int32, definition plan.Branch) {
	est.definitions[id] = definition
}

// Inherit gives a node the estimate of the tree that it replaces.
func (est *Estimator) Inherit(replacement, original plan.Node) {
	est.estimates[replacement] = est.Estimate(original)
}

// Estimate is a node's rows and cost. The cost includes that of the node's inputs.
type Estimate struct {
	plan.Estimate
	// ScanCost is the part of the cost that is spent in reading tables.
	ScanCost float64
	// isSampled says that the tree reads only tables that have samples.
	isSampled bool
}

const (
	unknownDistinct = 200
	unknownWidth    = 8
	recursionDepth  = 10
	MaxRows         = 1e30
	// havingShare makes a HAVING clause more selective than its conditions suggest, as it is mostly
	// written to find the few unusual groups.
	havingShare = 0.2
)

// ForExplain returns the estimate of each node, in the units that EXPLAIN shows. The costs are those by which the plan
// was chosen, and the rows are measured on samples even if those were not. EXPLAIN may ask after the
// statement's own context has ended, so ctx replaces the one that the Estimator was made with.
func (est *Estimator) ForExplain(ctx context.Context, root plan.Node) map[plan.Node]plan.Estimate {
	est.ctx = ctx
	defer est.ForgetSamples()
	result := map[plan.Node]plan.Estimate{}
	est.Estimate(root)
	plan.Walk(root, func(n plan.Node) {
		e := est.Estimate(n).Estimate
		e.Startup = e.Startup * Unit
		e.Cost = e.Cost * Unit
		for _, column := range n.Columns() {
			e.Width += int(est.ValuesOf(column).Width)
		}
		result[n] = e
	})
	if !est.measures {
		est.measureFinished(root)
	}
	running := map[plan.Node]float64{}
	est.recordRunningRows(root, nil, running)
	for n, e := range result {
		e.Rows = running[n]
		e.Source = est.Estimate(n).Source
		result[n] = e
	}
	return result
}

// Estimate returns the estimate of a tree, and remembers it. It also records what is known of the values of the
// tree's columns, so a tree must be estimated before anything is asked about its columns.
func (est *Estimator) Estimate(n plan.Node) *Estimate {
	if known := est.estimates[n]; known != nil {
		return known
	}
	switch n := n.(type) {
	case *plan.With:
		est.definitions[n.ID] = n.Definition
	case *plan.Recursive:
		est.definitions[n.ID] = n.Anchor
	}
	e := &Estimate{Estimate: plan.Estimate{Source: plan.FromInputs}, isSampled: len(plan.Inputs(n)) > 0}
	for _, input := range plan.Inputs(n) {
		below := est.Estimate(input)
		e.isSampled = e.isSampled && below.isSampled
		e.Rows = e.Rows + below.Rows
		e.Startup = e.Startup + below.Startup
		e.Cost = e.Cost + below.Cost
		e.ScanCost = e.ScanCost + below.ScanCost
	}
	est.estimateNode(n, e)
	e.Rows = min(e.Rows, MaxRows)
	est.estimates[n] = e
	return e
}

// estimateNode turns e, which starts as the sum of the inputs' estimates, into the node's.
func (est *Estimator) estimateNode(node plan.Node, e *Estimate) {
	blocking := func(cost float64) {
		e.Startup = e.Cost + cost
		e.Cost = e.Cost + cost
	}
	switch n := node.(type) {
	case *plan.Scan:
		est.estimateScan(n, e)
	case *plan.Values:
		e.Rows = float64(len(n.Rows))
		e.Source = "the query"
		e.isSampled = true
		est.recordUnique(n.Outputs, e.Rows)
	case *plan.CTEScan:
		definition := est.definitions[n.ID]
		e.Rows = est.Estimate(definition.Input).Rows
		e.isSampled = est.Estimate(definition.Input).isSampled
		e.Cost = costPerExpr * e.Rows
		est.recordAssignments(plan.Rename(n.Outputs, definition.Sources(n)))
	case *plan.With:
		e.Rows = est.Estimate(n.Body).Rows
	case *plan.Recursive:
		e.Rows *= recursionDepth
		est.recordUnique(n.Outputs, e.Rows)
	case *plan.Union:
		est.recordUnion(n, e.Rows)
	case *plan.Filter:
		e.Cost += costPerExpr * e.Rows
		_, rows := est.passing(n)
		e.Rows = max(rows, min(e.Rows, 1))
	case *plan.Project:
		est.recordAssignments(n.Outputs)
	case *plan.Expand:
		e.Rows *= est.valuesPerRow(n)
		e.Cost += e.Rows
	case *plan.Sort:
		blocking(ofSorting(e.Rows))
	case *plan.Window:
		blocking(OfWindow(e.Rows))
		est.recordWindow(n, e.Rows)
	case *plan.TopN:
		blocking(costPerExpr*e.Rows + ofSorting(min(e.Rows, float64(n.Count+n.Offset))))
		e.Rows = min(max(e.Rows-float64(n.Offset), 0), float64(n.Count))
	case *plan.Limit:
		if count, offset, ok := rewrite.LimitOf(n); ok {
			e.Rows = min(max(e.Rows-float64(offset), 0), float64(count))
		}
	case *plan.Aggregate:
		groups := est.Groups(n.Keys.Exprs(), e.Rows)
		e.Source = fromCounts
		if len(n.Keys) > 0 && est.groupsOf(n) != nil {
			groups = min(est.groupsOf(n).Count, e.Rows)
			e.Source = fromSamples
		}
		blocking(OfGrouping(e.Rows, groups, len(n.Keys), len(n.Calls)) + e.Rows*est.ofMergingSummaries(n.Calls))
		e.Rows = groups
		est.recordAssignments(n.Keys)
		est.recordUnique(n.Columns()[len(n.Keys):], groups)
	case *plan.Join:
		est.estimateJoin(n, e)
	}
}

// ofMergingSummaries returns what one row's stored sketches and sets cost to decode and merge.
func (est *Estimator) ofMergingSummaries(calls []plan.AggregateCall) (cost float64) {
	for _, call := range calls {
		if call.Function.MergesSummaries {
			cost += costPerSummaryByte * min(est.ValuesOf(call.Args[0]).Width, denseSummaryBytes)
		}
	}
	return cost
}

func ofSorting(rows float64) float64 { return costToCompare * rows * math.Log2(rows+2) }

// OfWindow returns the cost of a window that sorts its rows.
func OfWindow(rows float64) float64 { return ofSorting(rows) + rows }

// OfGrouping returns the cost of making groups of some rows.
func OfGrouping(rows, groups float64, keys, calls int) float64 {
	return rows*(costToGroup*float64(min(keys, 1))+costPerExpr*float64(calls)) + costPerGroup*groups
}

// OfMergingSets returns what DISTINCT calls cost beyond a grouping by their arguments, given how many values they keep.
func OfMergingSets(entries float64) float64 { return costPerSetEntry * entries }

// OfStoring returns the cost of keeping a tree's rows in memory.
func (est *Estimator) OfStoring(n plan.Node) float64 {
	rows := est.Estimate(n).Rows
	perRow := costPerValueStored
	for _, column := range n.Columns() {
		perRow += costPerValueStored + costPerByteStored*est.ValuesOf(column).Width
	}
	return rows * perRow
}

package cost

import (
	"maps"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/stats"
)

// The sources of the estimate of a join or a grouping.
const (
	fromSamples = "samples"
	fromCounts  = "distinct counts"
)

const (
	// typicalSample is about the most rows that a table's sample has.
	typicalSample = 80_000
	// costPerSampledRow is four times what it costs to carry a row of a sample through a plan.
	costPerSampledRow = 100
)

// StartMeasuring makes later estimates use samples, if a plan with joins costs so much that this takes little beside
// running it. It reports whether they have changed, so that the joins should be ordered again.
func (est *Estimator) StartMeasuring(root plan.Node) bool {
	if est.measures || !rewrite.HasJoin(root) {
		return false
	}
	cost := est.Estimate(root).Cost
	var sampled float64
	plan.Walk(root, func(node plan.Node) {
		if scan, isScan := node.(*plan.Scan); isScan && est.Estimate(scan).isSampled {
			sampled += min(est.scanStatistics(est.queryOf(scan)).TableRows, typicalSample)
		}
	})
	if sampled == 0 || cost < costPerSampledRow*sampled {
		return false
	}
	est.measureFromNowOn()
	return true
}

// GuessesGroups reports whether a tree's estimate rests on the groups of several keys, with no sample of them. Such keys
// often depend on each other, and the estimate is then far too high.
func (est *Estimator) GuessesGroups(root plan.Node) bool {
	return plan.Contains(root, func(node plan.Node) bool {
		n, isGrouping := node.(*plan.Aggregate)
		return isGrouping && len(n.Keys) > 1 && est.Estimate(n).Source == fromCounts
	})
}

// measureFromNowOn forgets the estimates that samples could change.
func (est *Estimator) measureFromNowOn() {
	est.measures = true
	est.ForgetSamples()
	maps.DeleteFunc(est.estimates, func(node plan.Node, _ *Estimate) bool {
		_, isScan := node.(*plan.Scan)
		return !isScan
	})
}

// measureFinished measures a plan that was made without samples. What its joins were expected to give is the first guess.
func (est *Estimator) measureFinished(root plan.Node) {
	est.guessed = maps.Clone(est.estimates)
	est.measureFromNowOn()
	est.Estimate(root)
}

// guessFor returns the rows that a join of a finished plan was expected to give, allowing for what its inputs now are.
func (est *Estimator) guessFor(n *plan.Join) float64 {
	rows := n.Rows
	for _, input := range plan.Inputs(n) {
		if before := est.guessed[input]; before != nil && before.Rows > 0 {
			rows *= est.Estimate(input).Rows / before.Rows
		}
	}
	return rows
}

// ForgetSamples frees the samples, which are large beside a plan. They are made again if they are needed.
func (est *Estimator) ForgetSamples() {
	clear(est.samples)
	clear(est.groupings)
	clear(est.scanSamples)
}

// sampleOf returns a sample of a tree's rows, or nil.
func (est *Estimator) sampleOf(n plan.Node) *stats.Sampled {
	rows := est.Estimate(n).Rows
	if !est.measures {
		return nil
	}
	sample, isKnown := est.samples[n]
	if !isKnown {
		sample = est.draw(n).Scaled(rows)
		est.samples[n] = sample
	}
	return sample
}

// draw makes a tree's sample from those of its inputs.
func (est *Estimator) draw(node plan.Node) *stats.Sampled {
	switch n := node.(type) {
	case *plan.Scan:
		return est.drawScan(n)
	case *plan.Project:
		return est.sampleOf(n.Input).With(n.Outputs.Definitions())
	case *plan.Filter:
		sample, _ := est.passing(n)
		return sample
	case *plan.Values:
		return stats.Listed(est.env, n.Outputs, n.Rows)
	case *plan.Sort, *plan.Window, *plan.KeyLimit, *plan.Rounds, *plan.TopN, *plan.Limit:
		return est.sampleOf(plan.Inputs(n)[0])
	case *plan.With:
		return est.sampleOf(n.Body)
	case *plan.CTEScan:
		definition := est.definitions[n.ID]
		return est.sampleOf(definition.Input).With(plan.Rename(n.Outputs, definition.Sources(n)).Definitions())
	case *plan.Union:
		var parts []*stats.Sampled
		for _, branch := range n.Branches {
			if est.Estimate(branch.Input).Rows > 0 {
				parts = append(parts, est.sampleOf(branch.Input).With(plan.Rename(n.Outputs, branch.Outputs).Definitions()))
			}
		}
		return stats.Concat(parts)
	case *plan.Aggregate:
		if groups := est.groupsOf(n); groups != nil {
			return groups.WithCalls(plainCalls(n)).With(n.Keys.Definitions())
		}
	case *plan.Join:
		return est.joined(n, est.Estimate(n).Rows).sample()
	}
	return nil
}

// drawScan reads a table's sample once, however often the scan's node is copied.
func (est *Estimator) drawScan(n *plan.Scan) *stats.Sampled {
	known := est.scanStatistics(est.queryOf(n))
	sample, isKnown := est.scanSamples[known]
	if !isKnown {
		sample = stats.SampleOf(est.ctx, known.query, known.Estimate)
		est.scanSamples[known] = sample
	}
	return sample
}

// passing estimates the rows of a filter, and returns a sample of them or nil.
func (est *Estimator) passing(n *plan.Filter) (*stats.Sampled, float64) {
	_, isHaving := n.Input.(*plan.Aggregate)
	guess := func(conditions []expr.Expr) float64 {
		if isHaving && len(conditions) > 0 {
			return havingShare * est.Selectivity(conditions)
		}
		return est.Selectivity(conditions)
	}
	if sample := est.sampleOf(n.Input); sample != nil {
		return sample.Filter(n.Conditions, guess)
	}
	return nil, est.Estimate(n.Input).Rows * guess(n.Conditions)
}

// groupsOf returns a sample of a grouping's groups, or nil.
func (est *Estimator) groupsOf(n *plan.Aggregate) *stats.Grouped {
	groups, isKnown := est.groupings[n]
	if isKnown || n.Known != nil {
		return groups
	}
	if sample := est.sampleOf(n.Input); sample != nil {
		groups = sample.Groups(est.ctx, n.Keys.Exprs(), est.Groups(n.Keys.Exprs(), est.Estimate(n.Input).Rows))
	}
	est.groupings[n] = groups
	return groups
}

// plainCalls returns those of a grouping's calls that take all the values of at most one argument.
func plainCalls(n *plan.Aggregate) (calls []stats.Call) {
	for _, call := range n.Calls {
		if call.Distinct || call.Filter != nil || len(call.Args) > 1 {
			continue
		}
		plain := stats.Call{Column: call.Column, Function: call.Function}
		if len(call.Args) == 1 {
			plain.Arg = call.Args[0]
		}
		calls = append(calls, plain)
	}
	return calls
}

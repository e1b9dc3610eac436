package cost

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/stats"
)

// The sources of the estimate of a join or a grouping.
const (
	fromSamples = "samples"
	fromCounts  = "distinct counts"
)

// ForgetSamples frees the samples, which are large beside a plan. They are made again if they are needed.
func (est *Estimator) ForgetSamples() {
	clear(est.samples)
	clear(est.scanSamples)
}

// sampleOf returns a sample of a tree's rows, or nil.
func (est *Estimator) sampleOf(n plan.Node) *stats.Sampled {
	rows := est.Estimate(n).Rows
	sample, isKnown := est.samples[n]
	if !isKnown {
		sample = est.draw(n).Scaled(rows)
		est.samples[n] = sample
	}
	return sample
}

// isSampled reports whether each table of a tree has a sample.
func (est *Estimator) isSampled(root plan.Node) bool {
	isSampled := true
	plan.Walk(root, func(node plan.Node) {
		if scan, isScan := node.(*plan.Scan); isScan {
			isSampled = isSampled && est.scanStatistics(est.queryOf(scan)).HasSample
		}
	})
	return isSampled
}

// draw makes a tree's sample from those of its inputs.
func (est *Estimator) draw(node plan.Node) *stats.Sampled {
	switch n := node.(type) {
	case *plan.Scan:
		return est.drawScan(n)
	case *plan.Project:
		return est.sampleOf(n.Input).With(n.Outputs.Definitions())
	case *plan.Filter:
		sample, _ := est.filtered(est.sampleOf(n.Input), 0, n.Conditions)
		return sample
	case *plan.Sort, *plan.Window:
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
		sample, _ := est.grouped(n.Input, n.Keys.Exprs())
		return sample.With(n.Keys.Definitions())
	case *plan.Join:
		return est.joined(n, n.Rows).sample()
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

// filtered estimates how many of some rows pass the conditions. Their sample may be nil, and then so is the result's.
func (est *Estimator) filtered(sample *stats.Sampled, rows float64, conditions []expr.Expr) (*stats.Sampled, float64) {
	if sample == nil || len(conditions) == 0 {
		return sample, rows * est.Selectivity(conditions)
	}
	return sample.Filter(conditions, est.Selectivity)
}

// grouped estimates the distinct values of keys among a tree's rows. The sample of them may be nil.
func (est *Estimator) grouped(n plan.Node, keys []expr.Expr) (*stats.Sampled, float64) {
	most := est.Groups(keys, est.Estimate(n).Rows)
	if len(keys) == 0 || est.sampleOf(n) == nil {
		return nil, most
	}
	return est.sampleOf(n).Groups(est.ctx, keys, most)
}

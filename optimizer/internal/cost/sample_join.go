package cost

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/stats"
)

// joinEstimate is what the samples of a join's inputs say of it.
type joinEstimate struct {
	rows float64
	// sample makes one of the join's rows, or returns nil.
	sample func() *stats.Sampled
}

func estimateOf(sample *stats.Sampled, rows float64) joinEstimate {
	return joinEstimate{rows: rows, sample: func() *stats.Sampled { return sample.Scaled(rows) }}
}

// Measure sets a join's Rows to what the samples of its inputs show. What it had there is the guess without them.
func (est *Estimator) Measure(n *plan.Join) {
	n.Rows = max(est.joined(n, n.Rows).rows, min(n.Rows, 1))
}

// MeasuredDomain is KeyDomain for a join of two trees, as far as their samples show it.
func (est *Estimator) MeasuredDomain(left, right plan.Node, keys []plan.JoinKey) float64 {
	pairs := est.Estimate(left).Rows * est.Estimate(right).Rows
	domain := est.KeyDomain(keys)
	if match := est.match(left, right, keys, pairs/domain); match != nil && match.IsMeasured {
		return pairs / max(match.Rows, min(pairs/domain, 1))
	}
	return domain
}

// match returns nil unless both trees have samples.
func (est *Estimator) match(left, right plan.Node, keys []plan.JoinKey, guess float64) *stats.Match {
	if est.sampleOf(left) == nil || est.sampleOf(right) == nil {
		return nil
	}
	leftKeys, rightKeys := sidesOf(keys)
	return stats.Join(
		est.ctx,
		stats.Keyed{Sampled: est.sampleOf(left), Keys: leftKeys},
		stats.Keyed{Sampled: est.sampleOf(right), Keys: rightKeys},
		guess,
	)
}

func sidesOf(keys []plan.JoinKey) (left, right []expr.Expr) {
	for _, key := range keys {
		left = append(left, key.Left)
		right = append(right, key.Right)
	}
	return left, right
}

// joined estimates a join from the samples of its inputs. guess, unless 0, is the rows that an inner join is expected to
// have without them.
func (est *Estimator) joined(n *plan.Join, guess float64) joinEstimate {
	left := est.sampleOf(n.Left)
	leftRows := est.Estimate(n.Left).Rows
	if guess == 0 || n.Kind != plan.Inner {
		guess = leftRows * est.FanOut(n)
	}
	switch {
	case n.Kind == plan.Full:
		return estimateOf(nil, est.fullRows(n))
	case n.Kind == plan.Inner && !n.Dependent && est.sampleOf(n.Right) != nil && left != nil:
		return est.pairs(n, guess)
	case n.Dependent || n.Kind == plan.Mark || n.Kind == plan.Single || n.Kind == plan.Inner:
		return estimateOf(left, guess)
	}
	keys, rest := rewrite.SplitKeys(n)
	if len(keys) == 0 || len(rest) > 0 || left == nil || est.sampleOf(n.Right) == nil {
		return estimateOf(left, guess)
	}
	leftKeys, rightKeys := sidesOf(keys)
	known := est.distinctKeys(est.sampleOf(n.Right), est.Estimate(n.Right).Rows, rightKeys)
	if n.Kind != plan.Left {
		return estimateOf(est.among(left, leftRows, leftKeys, known, n.Kind == plan.Semi))
	}
	_, matched := est.among(left, leftRows, leftKeys, known, true)
	est.recordPadding(n, 1-matched/leftRows)
	return estimateOf(left, max(est.pairs(n, est.innerRows(n)).rows-matched, 0)+leftRows)
}

// innerRows guesses at the pairs that a join's conditions accept.
func (est *Estimator) innerRows(n *plan.Join) float64 {
	inner := *n
	inner.Kind = plan.Inner
	return est.Estimate(n.Left).Rows * est.FanOut(&inner)
}

// fullRows estimates a full join: each input's rows, of which those that match count once.
func (est *Estimator) fullRows(n *plan.Join) float64 {
	left := est.Estimate(n.Left).Rows
	right := est.Estimate(n.Right).Rows
	pairs := est.innerRows(n)
	if est.sampleOf(n.Left) != nil && est.sampleOf(n.Right) != nil {
		pairs = est.pairs(n, pairs).rows
	}
	return pairs + max(left-pairs, 0) + max(right-pairs, 0)
}

// recordPadding notes that a left join makes a share of the values of its right side NULL.
func (est *Estimator) recordPadding(n *plan.Join, share float64) {
	for _, column := range n.Right.Columns() {
		padded := *est.ValuesOf(column)
		padded.NullFraction = max(padded.NullFraction, share)
		est.columns[column.ID] = &padded
	}
}

// pairs estimates the pairs that a join's conditions accept. Both inputs have samples.
func (est *Estimator) pairs(n *plan.Join, guess float64) joinEstimate {
	keys, rest := rewrite.SplitKeys(n)
	if len(rest) > 0 {
		guess = est.Estimate(n.Left).Rows * est.Estimate(n.Right).Rows / est.KeyDomain(keys)
	}
	match := est.match(n.Left, n.Right, keys, guess)
	if len(rest) == 0 {
		return joinEstimate{rows: match.Rows, sample: match.Pairs}
	}
	return estimateOf(est.filtered(match.Pairs(), match.Rows, rest))
}

// distinctKeys is the values that some keys take.
type distinctKeys struct {
	// Keyed has a row for each value, or no sample.
	stats.Keyed
	count float64
}

// distinctKeys describes the values of keys among so many rows, whose sample may be nil.
func (est *Estimator) distinctKeys(sample *stats.Sampled, rows float64, keys []expr.Expr) distinctKeys {
	known := distinctKeys{Keyed: stats.Keyed{Keys: keys}, count: est.Groups(keys, rows)}
	if sample != nil {
		known.Sampled, known.count = sample.Groups(est.ctx, keys, known.count)
	}
	return known
}

// among estimates those of some rows whose keys are among the known ones, or else those whose keys are not. Their sample
// may be nil, and then so is the result's.
func (est *Estimator) among(sample *stats.Sampled, rows float64, keys []expr.Expr, known distinctKeys, wanted bool) (*stats.Sampled, float64) {
	equalities := make([]plan.JoinKey, len(keys))
	for i, key := range keys {
		equalities[i] = plan.JoinKey{Left: key, Right: known.Keys[i]}
	}
	matched := rows * min(known.count/est.KeyDomain(equalities), 1)
	leastLeft := rows * leastUnmatched
	if sample != nil && known.Sampled != nil {
		match := stats.Join(est.ctx, stats.Keyed{Sampled: sample, Keys: keys}, known.Keyed, matched)
		if match.Rows != matched {
			leastLeft /= 10
		}
		matched = min(match.Rows, rows)
		sample = match.LeftRows(wanted)
	}
	if !wanted {
		matched = max(rows-matched, leastLeft)
	}
	return sample.Scaled(matched), matched
}

package cost

import (
	"slices"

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
	// A key that a sample lacks, such as a rank, is taken to thin out the pairs of the others evenly.
	sampled, lacking := rewrite.Split(keys, func(key plan.JoinKey) bool {
		return est.sampleOf(left).Has(key.Left) && est.sampleOf(right).Has(key.Right)
	})
	thinning := est.KeyDomain(lacking)
	leftKeys, rightKeys := sidesOf(sampled)
	match := stats.Join(
		est.ctx,
		stats.Keyed{Sampled: est.sampleOf(left), Keys: leftKeys},
		stats.Keyed{Sampled: est.sampleOf(right), Keys: rightKeys, NullsMatch: nullsMatch(sampled)},
		guess*thinning,
	)
	if match.IsRough() {
		if domain := est.domainOfScans(left, right, sampled); domain > 0 {
			match.Weigh(est.Estimate(left).Rows * est.Estimate(right).Rows / domain)
		}
	}
	match.Rows /= thinning
	return match
}

func nullsMatch(keys []plan.JoinKey) bool {
	return rewrite.All(keys, func(key plan.JoinKey) bool { return key.NullsMatch })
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
	keys, rest := rewrite.SplitKeys(n)
	keys = slices.Concat(keys, n.TestKeys())
	// A condition on a subquery's own rows stays in its join if it can fail.
	onRight, rest := rewrite.Split(rest, readsOnly(n.Right))
	isGuardedMark := n.Kind == plan.Mark && rewrite.All(rest, readsOnly(n.Left))
	switch {
	case n.Kind == plan.Full:
		return estimateOf(nil, est.fullRows(n))
	case n.Dependent || left == nil || est.sampleOf(n.Right) == nil:
		return estimateOf(left, guess)
	case n.Kind == plan.Inner:
		return est.pairs(n, guess)
	case n.Kind.OutputsRight() && len(keys)+len(rest)+len(onRight) == 0:
		return est.pairs(n, guess)
	case len(keys) == 0 || len(rest) > 0 && !isGuardedMark:
		return estimateOf(left, guess)
	}
	leftKeys, rightKeys := sidesOf(keys)
	right, rightRows := est.sampleOf(n.Right).Filter(onRight, est.Selectivity)
	known := est.distinctKeys(right, rightRows, rightKeys)
	known.NullsMatch = nullsMatch(keys)
	split := est.among(left, leftRows, leftKeys, known)
	switch n.Kind {
	case plan.Semi, plan.Anti:
		return estimateOf(split.rowsThat(n.Kind == plan.Semi))
	case plan.Mark:
		return joinEstimate{rows: leftRows, sample: func() *stats.Sampled { return split.marked(n.Mark, expr.AllOf(rest...)) }}
	}
	pairs := est.pairs(n, est.innerRows(n))
	if n.Kind == plan.Left {
		leftRows += max(pairs.rows-split.matched, 0)
	}
	return joinEstimate{rows: leftRows, sample: func() *stats.Sampled { return split.padded(pairs.sample(), n.Right.Columns()) }}
}

func readsOnly(input plan.Node) func(expr.Expr) bool {
	columns := rewrite.ColumnSet(input)
	return func(condition expr.Expr) bool { return expr.Columns(condition).SubsetOf(columns) }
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
	if pairs := match.Pairs(); pairs != nil {
		return estimateOf(pairs.Filter(rest, est.Selectivity))
	}
	return estimateOf(nil, 0)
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
	if sample == nil {
		return known
	}
	if groups := sample.Groups(est.ctx, keys, known.count); groups != nil {
		known.Sampled = groups.Sampled
		known.count = groups.Count
	}
	return known
}

// division splits some rows into those whose keys are among some known ones, and the others.
type division struct {
	rows, matched float64
	// sample is of all the rows. It and match may be nil.
	sample *stats.Sampled
	match  *stats.Match
	// leastUnmatched is the fewest rows that are taken to have no match.
	leastUnmatched float64
}

func (est *Estimator) among(sample *stats.Sampled, rows float64, keys []expr.Expr, known distinctKeys) division {
	equalities := make([]plan.JoinKey, len(keys))
	for i, key := range keys {
		equalities[i] = plan.JoinKey{Left: key, Right: known.Keys[i]}
	}
	guess := rows * min(known.count/est.KeyDomain(equalities), 1)
	d := division{rows: rows, matched: guess, sample: sample, leastUnmatched: rows * leastUnmatched}
	if sample != nil && known.Sampled != nil {
		d.match = stats.Join(est.ctx, stats.Keyed{Sampled: sample, Keys: keys}, known.Keyed, guess)
		d.matched = min(d.match.Rows, rows)
		if d.match.IsPrecise {
			d.leastUnmatched = 0
		}
	}
	return d
}

// rowsThat estimates the rows that have a match, or those that have none. The sample of them may be nil.
func (d division) rowsThat(match bool) (*stats.Sampled, float64) {
	rows := d.matched
	if !match {
		rows = max(d.rows-d.matched, d.leastUnmatched)
	}
	if d.match == nil {
		return d.sample.Scaled(rows), rows
	}
	return d.match.LeftRows(match).Scaled(rows), rows
}

// marked returns a sample of all the rows, with a column that says which have a match and pass a guard.
func (d division) marked(mark *expr.Column, guard expr.Expr) *stats.Sampled {
	matched, _ := d.rowsThat(true)
	unmatched, _ := d.rowsThat(false)
	// If it is not known which rows match, both samples have them all, and no row would seem to be rare.
	if d.match == nil || !d.match.IsPrecise {
		matched = matched.Half(0)
		unmatched = unmatched.Half(1)
	}
	return concat(
		matched.With(map[expr.ColumnID]expr.Expr{mark.ID: guard}),
		unmatched.With(map[expr.ColumnID]expr.Expr{mark.ID: expr.False}),
	)
}

// padded returns a sample of some pairs, and of the rows that have no match with NULLs in some columns.
func (d division) padded(pairs *stats.Sampled, columns []*expr.Column) *stats.Sampled {
	nulls := map[expr.ColumnID]expr.Expr{}
	for _, column := range columns {
		nulls[column.ID] = expr.Null(column.T)
	}
	unmatched, _ := d.rowsThat(false)
	return concat(pairs, unmatched.With(nulls))
}

// concat returns the rows of those of some samples that are not nil.
func concat(parts ...*stats.Sampled) *stats.Sampled {
	return stats.Concat(slices.DeleteFunc(parts, func(part *stats.Sampled) bool { return part == nil }))
}

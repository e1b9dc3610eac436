package cost

import (
	"math"

	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

func (est *Estimator) estimateJoin(n *plan.Join, e *Estimate) {
	left := est.Estimate(n.Left)
	right := est.Estimate(n.Right)
	keys, _ := rewrite.SplitKeys(n)
	e.Rows = n.Rows
	if n.Rows == 0 || est.guessed != nil && e.isSampled {
		e.Rows = max(est.joined(n, est.guessFor(n)).rows, min(left.Rows, right.Rows, 1))
	}
	e.Source = fromCounts
	if e.isSampled && est.measures {
		e.Source = fromSamples
	}
	probe, build := left, right
	if n.BuildLeft {
		probe, build = right, left
	}
	e.Startup = build.Cost + costToBuild*build.Rows + probe.Startup
	e.Cost += OfJoin(probe.Rows, build.Rows, e.Rows, len(keys) > 0 || n.TestKeys() != nil || n.Alternatives() != nil)
	if n.Dependent {
		e.Cost += left.Rows * right.Cost
	}
}

// OfJoin returns the cost of a join from its row counts. With no key, it compares every pair of rows.
func OfJoin(probe, build, output float64, keyed bool) float64 {
	if !keyed {
		probe *= max(build, 1)
	}
	return costToBuild*build + probe + costToOutput*output
}

// KeyDomain estimates how many values the keys can take together. Several keys are taken to be a
// foreign key, with no more combinations than the smaller table has rows.
func (est *Estimator) KeyDomain(keys []plan.JoinKey) float64 {
	product := 1.0
	largest := 1.0
	smallestSource := MaxRows
	for _, key := range keys {
		a := est.ValuesOf(key.Left)
		b := est.ValuesOf(key.Right)
		distinct := SharedDomain(a, b)
		product *= distinct
		largest = max(largest, distinct)
		smallestSource = min(smallestSource, a.origin.rows, b.origin.rows)
	}
	// The keys of one side may come from several tables, and then combine more freely.
	left, right := sidesOf(keys)
	combined := min(est.Groups(left, MaxRows), est.Groups(right, MaxRows))
	return min(product, max(largest, smallestSource, combined))
}

// SharedDomain estimates how many values two equated columns draw from, which is what their join divides by.
//
// Say that a calendar has 200 years of days, and sales have 5 years of them. If a filter leaves the calendar
// about as few days as the sales have, or fewer, those are assumed to be days that have sales: one year
// then matches a fifth of the sales. A looser filter, such as on the month, says less about which days
// remain, so the result is the geometric mean of the counts before and after the filter.
func SharedDomain(a, b *Values) float64 {
	if a.Distinct < b.Distinct {
		a, b = b, a
	}
	const aboutAsFew = 1.5
	if a.KeptDistinct() <= aboutAsFew*b.Distinct {
		return max(a.KeptDistinct(), b.Distinct)
	}
	return math.Sqrt(a.KeptDistinct() * a.Distinct)
}

// leastUnmatched keeps an anti join from being taken to drop everything.
const leastUnmatched = 0.1

// FanOut estimates the rows that a join outputs for each left row. Both inputs have been estimated.
func (est *Estimator) FanOut(n *plan.Join) float64 {
	keys, rest := rewrite.SplitKeys(n)
	matches := est.Estimate(n.Right).Rows / est.KeyDomain(keys) * est.Selectivity(rest)
	switch n.Kind {
	case plan.Inner:
		return matches
	case plan.Left, plan.Full:
		return max(matches, 1)
	case plan.Semi:
		return min(matches, 1)
	case plan.Anti:
		return max(1-matches, leastUnmatched)
	}
	return 1
}

package cost

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// domainOfScans is KeyDomain for a join of which few sampled rows match. It goes back to the scans that the keys come from,
// whose samples no other join has thinned out. It returns 0 if they tell nothing more.
func (est *Estimator) domainOfScans(left, right plan.Node, keys []plan.JoinKey) float64 {
	domain := 1.0
	for len(keys) > 0 {
		a := scanOf(left, keys[0].Left)
		b := scanOf(right, keys[0].Right)
		if a == nil || b == nil {
			return 0
		}
		if a == left && b == right {
			return est.domainOfRanges(a, b, keys)
		}
		var between []plan.JoinKey
		between, keys = rewrite.Split(keys, func(key plan.JoinKey) bool { return scanOf(left, key.Left) == a && scanOf(right, key.Right) == b })
		domain *= est.MeasuredDomain(a, b, between)
	}
	return domain
}

// domainOfRanges settles what SharedDomain must guess: whether a filter on the table with more keys has kept just those that the
// other table has. Its sample shows how many of the rows that are left lie in the other's range, and within that the filter is
// taken to be blind to the key. It returns 0 unless there is one key, whose ranges are known.
func (est *Estimator) domainOfRanges(left, right plan.Node, keys []plan.JoinKey) float64 {
	wide := left
	wideKey := keys[0].Left
	narrowKey := keys[0].Right
	if est.ValuesOf(wideKey).Distinct < est.ValuesOf(narrowKey).Distinct {
		wide = right
		wideKey, narrowKey = narrowKey, wideKey
	}
	narrow := est.ValuesOf(narrowKey)
	if len(keys) > 1 || narrow.Min == nil || narrow.Max == nil || !wideKey.Type().IsInteger() || !narrowKey.Type().IsInteger() {
		return 0
	}
	inRange := []expr.Expr{
		&expr.Compare{Op: function.GreaterOrEqual, Left: wideKey, Right: &expr.Const{T: narrowKey.Type(), Value: narrow.Min}},
		&expr.Compare{Op: function.LessOrEqual, Left: wideKey, Right: &expr.Const{T: narrowKey.Type(), Value: narrow.Max}},
	}
	_, rowsInRange := est.sampleOf(wide).Filter(inRange, est.Selectivity)
	keysInRange := max(est.ValuesOf(wideKey).Distinct*est.Selectivity(inRange), narrow.Distinct)
	return keysInRange * est.Estimate(wide).Rows / max(rowsInRange, 1)
}

// scanOf returns the scan whose rows bring a value to the top of a tree through joins and filters alone, or nil.
func scanOf(node plan.Node, value expr.Expr) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		if expr.Columns(value).SubsetOf(expr.SetOf(n.ReadColumns())) {
			return n
		}
	case *plan.Join, *plan.Filter, *plan.Project:
		for _, input := range plan.Inputs(n) {
			if scan := scanOf(input, value); scan != nil {
				return scan
			}
		}
	}
	return nil
}

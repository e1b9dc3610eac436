package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// changedSources returns those that a relation reads and that have changed.
func (s *Stored) changedSources(r relation) (changed []Source) {
	for _, table := range plan.Tables(r.node) {
		if source := s.Sources[table.Name()]; source.Before != nil {
			changed = append(changed, source)
		}
	}
	return changed
}

// changesPass reports whether each changed source passes a test, and each of its rows adds to the result whatever its other
// rows are. That is not so on the right of an outer, semi or anti join, or under a window.
func (d *Definition) changesPass(stored *Stored, test func(relation, Source) bool) bool {
	return d.block != nil && rewrite.All(d.block.relations, func(r relation) bool {
		return rewrite.All(stored.changedSources(r), func(source Source) bool { return r.attach == nil && onlyUnites(r.node) && test(r, source) })
	})
}

// onlyUnites reports whether each row of a tree comes from one row of one table.
func onlyUnites(root plan.Node) bool {
	return !plan.Contains(root, func(n plan.Node) bool {
		switch n.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project, *plan.Union:
			return false
		}
		return true
	})
}

// takesAppends reports whether the changes are only further rows.
func (d *Definition) takesAppends(stored *Stored) bool {
	return d.changesPass(stored, func(_ relation, source Source) bool { return source.Appended != nil })
}

// takesDifferences reports whether the changes can be added to the counts and sums, and taken out of them.
func (d *Definition) takesDifferences(stored *Stored) bool {
	changed := 0
	return d.changesPass(stored, func(r relation, source Source) bool {
		changed++
		return source.Appended != nil || source.Difference != nil && r.scan() != nil
	}) && d.block.grouping != nil && (changed == 1 || !d.mayFailOrOverflow()) // A deleted row would meet ones that came after it.
}

// isExactSum reports whether a value can be taken out of a call's result, and leave no trace in its digits.
func isExactSum(root plan.Node, call plan.AggregateCall) bool {
	return call.Function.Merging == function.Summed && !call.Distinct && call.OrderBy == nil &&
		(call.Column.T.IsInteger() || call.Column.T.Kind == types.KindNumeric) && plan.Scale(root, call.Args[0]) >= 0
}

// countOfValues returns the call that counts what a sum adds up.
func (p *planner) countOfValues(sum plan.AggregateCall) plan.AggregateCall {
	count := p.NewCall("count", sum.Args[0])
	count.Filter = sum.Filter
	return count
}

func (d *Definition) positionOf(call plan.AggregateCall) int {
	return slices.IndexFunc(d.holds, func(h holding) bool { return h.call != nil && h.call.SameAs(call) })
}

// subtracted returns the rows outside the regions after any changes, or nil unless all the aggregates in use are counts
// and exact sums. It reads only the rows that were inserted or deleted.
//
//	Filter sum(count) > 0
//	  Aggregate (keys) sum(count), sum(sum)
//	    Union: the table, the definition over the inserted rows, its negation over the deleted rows
func (s *supply) subtracted() plan.Node {
	d := s.definition
	if !d.takesDifferences(s.stored) {
		return nil
	}
	counts, exact := s.countsBehindSums()
	if !exact || !s.differencesAreSmall() {
		return nil
	}
	total := d.positionOf(s.NewCall("count"))
	inner := *s
	inner.isRegrouped = true
	inner.used = s.used.Union(expr.Columns(s.columns[total]))
	for _, position := range counts {
		inner.used.Add(s.columns[position].ID)
	}
	rows := unionOf(s.IDs.Like(s.outputs()), append(inner.changedRows(), inner.keptRows()))
	grouping := &plan.Aggregate{Input: rows}
	merged := func(i int) expr.Expr { return s.MergePart(*d.holds[i].call, rows.Columns()[i], &grouping.Calls) }
	isPositive := func(i int) expr.Expr { return &expr.Compare{Op: function.Greater, Left: merged(i), Right: expr.Int(0)} }
	var values []expr.Expr
	for i, output := range s.outputs() {
		count, isSum := counts[i]
		switch {
		case !s.used.Has(output.ID):
			values = append(values, expr.Null(output.T))
		case i >= len(d.holds) || d.holds[i].call == nil:
			values = append(values, s.addKey(grouping, rows.Columns()[i]))
		case isSum:
			values = append(values, onlyWhere(isPositive(count), merged(i)))
		default:
			values = append(values, merged(i))
		}
	}
	return &plan.Project{Input: plan.Where(grouping, isPositive(total)), Outputs: rewrite.Assign(s.IDs.Like(s.outputs()), values)}
}

// countsBehindSums gives, by position, the count that tells whether each sum in use has any value left. exact is false if
// some column in use would not be what computing it again gives.
func (s *supply) countsBehindSums() (counts map[int]int, exact bool) {
	d := s.definition
	counts = map[int]int{}
	for i, h := range d.holds {
		switch {
		case !s.used.Has(s.columns[i].ID):
		case h.value != nil:
			if !d.Types[i].EqualMeansSame() && plan.Scale(d.core, d.values[i]) < 0 {
				return nil, false
			}
		case h.call == nil:
			return nil, false
		case isExactSum(d.core, *h.call):
			counts[i] = d.positionOf(s.countOfValues(*h.call))
			if counts[i] < 0 {
				return nil, false
			}
		case h.call.Function.Merging != function.Counted || h.call.Distinct:
			return nil, false
		}
	}
	return counts, true
}

// differencesAreSmall reports whether each Difference has fewer rows than its table. After a compaction it has each row twice.
func (s *supply) differencesAreSmall() bool {
	for _, source := range s.stored.Sources {
		if source.Difference == nil {
			continue
		}
		var rows int64
		s.eachChangedFile(source, nil, func(zone *catalog.Zone, isInBoth bool) {
			if !isInBoth {
				rows += zone.Rows
			}
		})
		if rows > source.Current.(catalog.Stored).Info().Rows {
			return false
		}
	}
	return true
}

package matview

import (
	"slices"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/optimizer/internal/timegrain"
)

// maxChangedRanges bounds the condition that picks what is computed again.
const maxChangedRanges = 256

// patched returns the rows after any change to one source. It bounds a stored key or column over the files that have
// changed, and computes again only the rows within those bounds. It returns nil if that would read the whole source.
//
//	Union
//	  Filter NOT day IN (changed): the Reflection's table
//	  Filter day IN (changed): its definition
func (s *supply) patched() plan.Node {
	best := 1.0
	for _, column := range s.definition.patchColumns(s.stored) {
		if changed := s.changedRegion(column); changed != nil {
			if share := s.shareOfRows(column, changed); share < best {
				s.changed, best = changed, share
			}
		}
	}
	if s.changed == nil {
		return nil
	}
	return s.union(s.withMissing(s.keptRows()))
}

// patchColumn is a stored column that follows a column of the one changed source.
type patchColumn struct {
	position int
	source   Source
	read     catalog.ScanColumn
	// bucket is set if the stored column cuts the source's time.
	bucket *timegrain.Bucket
}

// patchColumns returns the stored columns that are a time's buckets, or are computed from a column by which the source is
// laid out. That source must be the only one that has changed, be read once, and not be on the right of an outer, semi or anti join.
func (d *Definition) patchColumns(stored *Stored) (columns []patchColumn) {
	if d.block == nil {
		return nil
	}
	changed, _ := rewrite.Split(d.block.relations, func(r relation) bool { return stored.changedSources(r) != nil })
	if len(changed) != 1 || changed[0].attach != nil || changed[0].scan() == nil {
		return nil
	}
	source := stored.changedSources(changed[0])[0]
	info := source.Current.(catalog.Stored).Info()
	for i, h := range d.holds {
		c := patchColumn{position: i, source: source}
		value := h.value
		if len(h.buckets) > 0 {
			c.bucket = &h.buckets[len(h.buckets)-1]
			value = c.bucket.Time
		}
		if value == nil || !value.Type().EqualMeansSame() {
			continue
		}
		var only *expr.Column
		expr.EachColumn(value, func(column *expr.Column) { only = column })
		scan, read := readOf(changed, only)
		if scan == nil || expr.Columns(value).Len() > 1 || read.Path != nil || !read.T.EqualMeansSame() {
			continue
		}
		c.read = read
		if column := scan.Table.Columns()[read.Index]; c.bucket != nil || info.IsPartitionedBy(column) || info.IsSortedBy(column) {
			columns = append(columns, c)
		}
	}
	return columns
}

// bucketRegion returns some ranges of the time that a stored column cuts.
func bucketRegion(bucket timegrain.Bucket, position int, ranges ...timegrain.Range) *region {
	return &region{
		onSource: bucket.Time,
		onStored: func(columns []*expr.Column) expr.Expr { return bucket.Member(columns[position]) },
		holds: func(time expr.Expr) expr.Expr {
			var terms []expr.Expr
			for _, r := range ranges {
				terms = append(terms, r.Holds(time))
			}
			return expr.AnyOf(terms...)
		},
	}
}

// changedRegion returns a region that holds all the changed rows, or nil.
func (s *supply) changedRegion(c patchColumn) *region {
	value := s.definition.holds[c.position].value
	if c.bucket != nil {
		value = c.bucket.Time
	}
	ranges, hasNulls, known := s.changedRanges(c, value)
	if !known {
		return nil
	}
	changed := valueRegion(value, c.position, ranges)
	if c.bucket != nil {
		span := sync.OnceValues(func() (int64, int64) { return s.spanOf(value, s.definition.block.relations, s.stored) })
		var whole []timegrain.Range
		for _, b := range ranges {
			r, found := c.bucket.Around(b.Min.(int64), b.Max.(int64), span)
			if !found {
				return nil
			}
			whole = append(whole, r)
		}
		changed = bucketRegion(*c.bucket, c.position, slices.Compact(whole)...)
	}
	if hasNulls {
		holds := changed.holds
		changed.hasNulls = true
		changed.holds = func(value expr.Expr) expr.Expr { return expr.AnyOf(&expr.IsNull{Arg: value}, holds(value)) }
	}
	return changed
}

func valueRegion(onSource expr.Expr, position int, ranges []prune.Bounds) *region {
	holds := func(value expr.Expr) expr.Expr {
		compared := func(op function.Comparison, bound any) expr.Expr {
			return &expr.Compare{Op: op, Left: value, Right: &expr.Const{Value: bound, T: value.Type().WithoutMod()}}
		}
		var terms []expr.Expr
		for _, b := range ranges {
			terms = append(terms, expr.AllOf(compared(function.GreaterOrEqual, b.Min), compared(function.LessOrEqual, b.Max)))
		}
		return expr.AnyOf(terms...)
	}
	return &region{onSource: onSource, onStored: func(columns []*expr.Column) expr.Expr { return columns[position] }, holds: holds}
}

// changedRanges bounds a value over the changed files, as ranges in order that do not overlap.
func (s *supply) changedRanges(c patchColumn, value expr.Expr) (ranges []prune.Bounds, hasNulls, known bool) {
	judge := prune.NewJudge([]*expr.Column{c.read.Column}, s.Env)
	var files []prune.Bounds
	known = true
	s.eachChangedFile(c.source, []catalog.ScanColumn{c.read}, func(zone *catalog.Zone, _ bool) {
		b := judge.Bounds(value, zone.Bounds)
		hasNulls = hasNulls || !b.NoNulls
		if !b.AllNulls {
			known = known && b.Min != nil && b.Max != nil
			files = append(files, b)
		}
	})
	if !known {
		return nil, false, false
	}
	order := expr.SortKey{Expr: value}
	slices.SortFunc(files, func(a, b prune.Bounds) int { return order.Compare(a.Min, b.Min) })
	for _, b := range files {
		if last := len(ranges) - 1; last >= 0 && order.Compare(b.Min, ranges[last].Max) <= 0 {
			ranges[last] = ranges[last].Union(value.Type(), b)
		} else {
			ranges = append(ranges, b)
		}
	}
	return ranges, hasNulls, len(ranges) <= maxChangedRanges
}

// shareOfRows returns the fraction of the source's rows that are in files which a region may reach.
func (s *supply) shareOfRows(c patchColumn, r *region) float64 {
	judge := prune.NewJudge([]*expr.Column{c.read.Column}, s.Env)
	condition := r.holds(r.onSource)
	var reached, all float64
	s.eachFile(c.source.Current, []catalog.ScanColumn{c.read}, func(zone *catalog.Zone) {
		all += float64(zone.Rows)
		switch judge.Test(zone.Bounds, condition) {
		case prune.All:
			reached += float64(zone.Rows)
		case prune.Some: // Its row groups and pages may yet be skipped.
			reached += float64(zone.Rows) / 2
		}
	})
	return reached / max(all, 1)
}

// eachChangedFile visits the files that were appended, if that is all that happened. Otherwise it visits those that
// only one of the two snapshots has, and twice those that both have with other deletes.
func (p *planner) eachChangedFile(source Source, columns []catalog.ScanColumn, visit func(zone *catalog.Zone, isInBoth bool)) {
	if source.Appended != nil {
		p.eachFile(source.Appended, columns, func(zone *catalog.Zone) { visit(zone, false) })
		return
	}
	deletesOf := func(zone *catalog.Zone) string {
		return strings.Join(slices.Sorted(slices.Values(zone.DeleteFiles)), "\x00")
	}
	for _, pair := range [][2]catalog.Table{{source.Before, source.Current}, {source.Current, source.Before}} {
		others := map[string]string{}
		p.eachFile(pair[1], nil, func(zone *catalog.Zone) { others[zone.Path] = deletesOf(zone) })
		p.eachFile(pair[0], columns, func(zone *catalog.Zone) {
			if deletes, isInBoth := others[zone.Path]; !isInBoth || deletes != deletesOf(zone) {
				visit(zone, isInBoth)
			}
		})
	}
}

func (p *planner) eachFile(table catalog.Table, columns []catalog.ScanColumn, visit func(*catalog.Zone)) {
	p.Fail(table.(catalog.Zoned).Zones(p.ctx, columns, func(zone *catalog.Zone) bool {
		if zone.Kind == catalog.File {
			visit(zone)
		}
		return true
	}))
}

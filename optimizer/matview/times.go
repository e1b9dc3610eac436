package matview

import (
	"math"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/timegrain"
)

// storedTime is a time that a stored column holds cut to buckets. Its Time is over the query's columns.
type storedTime struct {
	timegrain.Analysis
	// position is the column's, and own is the bucket over the definition's columns.
	position int
	own      timegrain.Bucket
}

// cut is a condition of the query that the stored columns do not decide for every row, and that the rows bring as a column.
//
// A bound inside a bucket is one. With days stored, ts >= '2024-03-01 12:00' is day >= '2024-03-01 12:00' for all
// but that one day, which is ragged. Its rows come from the source.
type cut struct {
	column *expr.Column
	// onSource is the condition over the definition's relations, and onStored over the stored columns outside ragged.
	onSource expr.Expr
	onStored func(columns []*expr.Column) expr.Expr
	ragged   *region
}

func (s *substitution) newStoredTime(position int, bucket timegrain.Bucket, inQuery expr.Expr) storedTime {
	t := storedTime{position: position, own: bucket, Analysis: timegrain.Analysis{Bucket: bucket, Zone: styleOf(s.Env).Location()}}
	t.Time = inQuery
	inQueryNow := sync.OnceValues(func() (int64, int64) { return s.spanOf(inQuery, s.block.relations, nil) })
	withDeleted := sync.OnceValues(func() (int64, int64) { return s.spanOf(bucket.Time, s.definition.block.relations, s.stored) })
	t.Span = func() (least, greatest int64) {
		if s.stored != nil && !s.stored.OnlyAppended() {
			return withDeleted()
		}
		return inQueryNow()
	}
	return t
}

// fromBuckets writes e over a stored column that holds a time cut to buckets, or returns nil.
//
//	to_char(ts, 'YYYY-MM')   ⇒   to_char(day, 'YYYY-MM')
func (s *substitution) fromBuckets(e expr.Expr) expr.Expr {
	for _, t := range s.times {
		if t.IsConstant(e) {
			return replacing(e, t.Time, t.Member(s.columns[t.position]))
		}
	}
	for _, t := range s.times {
		if ragged, found := t.Ragged(e); found {
			return s.addCut(e, bucketRegion(t.own, t.position, ragged), func(columns []*expr.Column) expr.Expr {
				return replacing(e, t.Time, t.Member(columns[t.position]))
			})
		}
	}
	return nil
}

// condition is value for one of the query's conditions, which all the stored rows may be known to pass.
func (s *substitution) condition(e expr.Expr) expr.Expr {
	isOwn := !expr.Contains(e, func(part expr.Expr) bool {
		column, ok := part.(*expr.Column)
		return ok && s.original[column.ID] == nil
	})
	if s.unmet != nil && isOwn && s.all.imply(e) && s.tryValue(e) == nil {
		return s.addCut(e, nil, func([]*expr.Column) expr.Expr { return expr.True })
	}
	return s.value(e)
}

func (s *substitution) addCut(condition expr.Expr, ragged *region, onStored func([]*expr.Column) expr.Expr) expr.Expr {
	onSource := expr.Substitute(condition, s.original)
	if i := slices.IndexFunc(s.cuts, func(c cut) bool { return expr.Equal(c.onSource, onSource) }); i >= 0 {
		return s.cuts[i].column
	}
	c := cut{column: s.IDs.NewColumn("passes", types.Bool), onSource: onSource, onStored: onStored, ragged: ragged}
	s.cuts = append(s.cuts, c)
	return c.column
}

func (s *substitution) usesCuts() bool {
	return slices.ContainsFunc(s.cuts, func(c cut) bool { return s.used.Has(c.column.ID) })
}

// replacing returns e with a replacement for each occurrence of a part.
func replacing(e, part, replacement expr.Expr) expr.Expr {
	if expr.Equal(e, part) {
		return replacement
	}
	return expr.MapChildren(e, func(child expr.Expr) expr.Expr { return replacing(child, part, replacement) })
}

// spanOf bounds a time by the files of the relation that it is a column of. With stored, those are the files of its
// source both now and at the refresh.
func (p *planner) spanOf(time expr.Expr, relations []relation, stored *Stored) (least, greatest int64) {
	scan, read := readOf(relations, p.OrderedBy(time))
	if scan == nil {
		return math.MinInt64, math.MaxInt64
	}
	tables := []catalog.Table{scan.Table}
	if stored != nil {
		source := stored.Sources[scan.Table.Name()]
		tables = slices.DeleteFunc([]catalog.Table{source.Current, source.Before}, func(t catalog.Table) bool { return t == nil })
	}
	judge := prune.NewJudge([]*expr.Column{read.Column}, p.Env)
	all := prune.Only(nil)
	for _, table := range tables {
		zoned, bounded := table.(catalog.Zoned)
		if !bounded {
			return math.MinInt64, math.MaxInt64
		}
		p.Fail(zoned.Zones(p.ctx, []catalog.ScanColumn{read}, func(zone *catalog.Zone) bool {
			if zone.Kind < catalog.Files {
				return true
			}
			all = all.Union(time.Type(), judge.Bounds(time, zone.Bounds))
			return false
		}))
	}
	least, hasLeast := all.Min.(int64)
	greatest, hasGreatest := all.Max.(int64)
	if !all.AllNulls && (!hasLeast || !hasGreatest) {
		return math.MinInt64, math.MaxInt64
	}
	return timegrain.Micros(time.Type(), least), timegrain.Micros(time.Type(), greatest)
}

// readOf finds the scan that reads a column, which may be nil.
func readOf(relations []relation, column *expr.Column) (*plan.Scan, catalog.ScanColumn) {
	for _, r := range relations {
		if scan, ok := r.node.(*plan.Scan); ok && column != nil {
			if i := slices.IndexFunc(scan.Reads, func(read catalog.ScanColumn) bool { return read.ID == column.ID }); i >= 0 {
				return scan, scan.Reads[i]
			}
		}
	}
	return nil, catalog.ScanColumn{}
}

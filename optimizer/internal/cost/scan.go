package cost

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/stats"
)

// originOfScan returns the same origin for each copy of a scan, whichever of its columns that reads.
func (est *Estimator) originOfScan(columns []catalog.ScanColumn, rows float64) origin {
	for _, read := range columns {
		if known := est.columns[read.ID]; known != nil {
			return origin{id: known.origin.id, rows: rows}
		}
	}
	return est.newOrigin(rows)
}

// queryOf leaves out the conditions that a dependent join's scan has on values that are not known yet.
func (est *Estimator) queryOf(n *plan.Scan) stats.ScanQuery {
	filter, _ := splitFilter(n)
	return stats.ScanQuery{Table: n.Table, Columns: n.Reads, Filter: filter, Env: est.env}
}

// splitFilter returns a scan's conditions on its own columns alone, and the others.
func splitFilter(n *plan.Scan) (own, outer []expr.Expr) {
	columns := expr.SetOf(n.ReadColumns())
	return rewrite.Split(n.Filter, func(e expr.Expr) bool { return expr.Columns(e).SubsetOf(columns) })
}

func (est *Estimator) estimateScan(n *plan.Scan, e *Estimate) {
	filter, outer := splitFilter(n)
	found := est.scanStatistics(est.queryOf(n))
	e.Rows = found.Rows * est.Selectivity(outer)
	e.Source = found.Source
	e.isSampled = found.HasSample
	e.Manifests = found.Manifests
	e.Cost = costPerValueRead*found.ScannedRows*float64(max(len(n.Reads), 1)) + costPerByteRead*found.Bytes
	e.Cost *= est.shareRead(n, filter)
	e.ScanCost = e.Cost
}

// A table's layout lets a scan skip row groups inside the files that pruning leaves. These are the shares
// still read: under a Top-K boundary on the sort column, under a boundary on a partition column, and under
// a filter on the sort column.
const (
	sortedShare       = 0.002
	partitionedShare  = 0.02
	sortedFilterShare = 0.7
)

// shareRead estimates what a table's layout saves beyond the files that statistics rule out.
func (est *Estimator) shareRead(n *plan.Scan, filter []expr.Expr) float64 {
	table, ok := n.Table.(catalog.Stored)
	if !ok {
		return 1
	}
	share := 1.0
	for _, read := range n.Reads {
		column := table.Columns()[read.Index]
		sorted := table.Info().IsSortedBy(column)
		bounded := n.TopK != nil && expr.Columns(n.TopK.Keys[0].Expr).Has(read.ID)
		switch {
		case sorted && bounded:
			share *= sortedShare
		case bounded && table.Info().IsPartitionedBy(column):
			share *= partitionedShare
		case sorted && slices.ContainsFunc(filter, rewrite.BoundsOn(read.Column)):
			share *= sortedFilterShare
		}
	}
	return share
}

// IsLaidOutBy reports whether a tree scans a column by which its table is sorted or partitioned.
func IsLaidOutBy(root plan.Node, column *expr.Column) (found bool) {
	plan.Walk(root, func(node plan.Node) {
		scan, isScan := node.(*plan.Scan)
		if !isScan {
			return
		}
		table, isStored := scan.Table.(catalog.Stored)
		for _, read := range scan.Reads {
			if isStored && read.ID == column.ID {
				stored := table.Columns()[read.Index]
				found = table.Info().IsSortedBy(stored) || table.Info().IsPartitionedBy(stored)
			}
		}
	})
	return found
}

// scanStatistics asks for statistics once, however often the scan's node is copied.
func (est *Estimator) scanStatistics(query stats.ScanQuery) *cachedScan {
	for _, known := range est.scans {
		if known.query.Table == query.Table && slices.EqualFunc(known.query.Filter, query.Filter, expr.Equal) &&
			rewrite.All(query.Columns, func(c catalog.ScanColumn) bool {
				return slices.ContainsFunc(known.query.Columns, func(other catalog.ScanColumn) bool { return other.ID == c.ID })
			}) {
			return known
		}
	}
	found, err := stats.Scan(est.ctx, query)
	answer := &cachedScan{query, found}
	est.scans = append(est.scans, answer)
	if err != nil {
		est.fail(err)
		return answer
	}
	from := est.originOfScan(query.Columns, found.TableRows)
	for i, read := range query.Columns {
		column := &Values{ColumnEstimate: found.Columns[i], origin: from, KeptRows: max(found.Rows, 1)}
		est.columns[read.ID] = column
		own, _ := rewrite.Split(query.Filter, rewrite.BoundsOn(read.Column))
		column.Distinct = max(column.Distinct*est.Selectivity(own), 1)
	}
	return answer
}

// cachedScan is an answer of stats.Scan.
type cachedScan struct {
	query stats.ScanQuery
	stats.Estimate
}

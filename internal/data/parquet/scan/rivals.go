package scan

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// If a row group is not sorted by a boundary's keys, its pages overlap, and the rows of the best seldom rule out the others.
// Those are its rivals. Readers start on them at once, and do not wait for the boundary that the best page will give.

// bestPage is the most promising page of a row group so far.
type bestPage struct {
	rank prune.Rank
	zone prune.Zone
}

func (b *bestPage) consider(plan *Plan, rank prune.Rank, zone prune.Zone) {
	if b.zone == nil || rank.Compare(b.rank, plan.TopK.Keys) < 0 {
		b.rank = rank
		b.zone = append(b.zone[:0], zone...)
	}
}

// countRivals counts the morsels, besides the best page's own, that overlap it.
func (p *Pruner) countRivals(best bestPage, morsels []Morsel) int {
	if best.zone == nil || len(morsels) < 2 || p.plan.Threads < 2 {
		return 0
	}
	top := p.plan.TopK
	worst := p.judge.Worst(best.zone, top.Keys)
	rivals := -1
	for _, m := range morsels {
		if overlaps(m.Rank, best.rank, worst, top.Keys) {
			rivals++
		}
	}
	if top.Keep > 0 {
		// So many rows lie in at most so many pages.
		return min(rivals, int(top.Keep)-1)
	}
	return rivals
}

// overlaps reports whether a rank ties with a page's best, or lies before its worst on the first key in which the two differ.
func overlaps(rank, best, worst prune.Rank, keys []expr.SortKey) bool {
	for i := range min(len(rank), len(best)) {
		if keys[i].Compare(rank[i], best[i]) != 0 {
			return i < len(worst) && keys[i].Compare(rank[i], worst[i]) < 0
		}
	}
	return true
}

// admitRivals widens a scan of local files for the rivals of a row group whose page is about to be read.
func (q *Queue) admitRivals(g *RowGroup) {
	if !q.remote && q.width <= g.rivals {
		q.width = g.rivals + 1
		q.signal()
	}
}

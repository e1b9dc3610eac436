package scan

import (
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// Fate is what a scan's conditions decide about a zone.
type Fate uint8

// The fates. Under Whole, every row of the zone passes the filter and there is no join filter.
const (
	Partial Fate = iota
	Whole
	PrunedByFilter
	PrunedByJoin
	PrunedByBoundary
)

// Pruned reports whether the zone need not be read.
func (f Fate) Pruned() bool { return f >= PrunedByFilter }

// Level holds the profile counters for one kind of zone, such as manifests or pages.
type Level struct {
	filter, join, checked, pruned profile.Counter
}

// The levels.
var (
	Manifests = Level{
		profile.StaticManifestsPruned,
		profile.JoinFilterManifestsPruned,
		profile.TopNManifestsChecked,
		profile.TopNManifestsPruned,
	}
	DataFiles = Level{
		profile.StaticDataFilesPruned,
		profile.JoinFilterDataFilesPruned,
		profile.TopNDataFilesChecked,
		profile.TopNDataFilesPruned,
	}
	RowGroups = Level{
		profile.StaticRowGroupsPruned,
		profile.JoinFilterRowGroupsPruned,
		profile.TopNRowGroupsChecked,
		profile.TopNRowGroupsPruned,
	}
	Pages = Level{profile.StaticPagesPruned, profile.JoinFilterPagesPruned, profile.TopNPagesChecked, profile.TopNPagesPruned}
	// Partitions are counted only against a boundary.
	Partitions = Level{checked: profile.TopNPartitionsChecked, pruned: profile.TopNPartitionsPruned}
)

// CountPruned counts n zones as pruned, by the query's filter, a join filter or the boundary as fate says.
func (p *Plan) CountPruned(level Level, fate Fate, n int) {
	switch fate {
	case PrunedByJoin:
		p.Metrics.Add(level.join, int64(n))
	case PrunedByBoundary:
		p.CountRanked(level, true, n)
	default:
		p.Metrics.Add(level.filter, int64(n))
	}
}

// CountRanked counts n zones as compared with the boundary, and as pruned if lost. Without a boundary it does nothing.
func (p *Plan) CountRanked(level Level, lost bool, n int) {
	if !p.hasBoundary() {
		return
	}
	p.Metrics.Add(level.checked, int64(n))
	if lost {
		p.Metrics.Add(level.pruned, int64(n))
	}
}

// Pruner judges zones for one goroutine.
type Pruner struct {
	plan  *Plan
	judge *prune.Judge
	// ranks is spare memory from which ranks are cut, so that they are not allocated one by one.
	ranks prune.Rank
}

// NewPruner returns a pruner of zones that have bounds for the Judged slots.
func (p *Plan) NewPruner() *Pruner { return &Pruner{plan: p, judge: prune.NewJudge(p.columns, p.Env)} }

// NewZone returns a zone of which nothing is known.
func (p *Plan) NewZone() prune.Zone { return make(prune.Zone, len(p.columns)) }

// Test decides a zone's fate.
func (p *Pruner) Test(zone prune.Zone) Fate { return p.test(zone, nil, nil) }

// test decides a zone's fate. It skips the conditions marked in known, and marks in proven those that all rows pass.
func (p *Pruner) test(zone prune.Zone, known, proven []bool) Fate {
	fate := Whole
	for i := range p.plan.conditions {
		verdict := prune.Some
		if known != nil && known[i] {
			verdict = prune.All
		} else if p.plan.prunesBy(i) {
			verdict = p.judge.Test(zone, p.plan.conditions[i].expr)
		}
		switch {
		case verdict == prune.None && i < p.plan.required:
			return PrunedByFilter
		case verdict == prune.None:
			return PrunedByJoin
		case verdict == prune.Some || i >= p.plan.required:
			fate = Partial
		}
		if proven != nil {
			proven[i] = verdict == prune.All
		}
	}
	if p.IsUnwanted(zone) {
		return PrunedByBoundary
	}
	return fate
}

// IsUnwanted reports whether the boundary's own condition, if it has one, rules out a zone by now.
func (p *Pruner) IsUnwanted(zone prune.Zone) bool {
	if p.plan.TopK == nil {
		return false
	}
	wanted := p.plan.TopK.Boundary.Wanted()
	return wanted != nil && p.judge.Test(zone, wanted) == prune.None
}

// Rank returns the best key that a zone could hold, or nil if the scan has no boundary.
func (p *Pruner) Rank(zone prune.Zone) prune.Rank {
	const ranksPerBlock = 32
	if p.plan.TopK == nil {
		return nil
	}
	keys := p.plan.TopK.Keys
	if cap(p.ranks) < len(keys) {
		p.ranks = make(prune.Rank, 0, ranksPerBlock*len(keys))
	}
	rank := p.judge.Best(p.ranks, zone, keys)
	p.ranks = rank[len(rank):]
	return rank
}

// Vouch appends a guarantee for a zone if all its rows pass the filter, since such zones can set the boundary before
// any row is read. The caller must know that none of the zone's rows is deleted.
func (p *Pruner) Vouch(list []prune.Guarantee, zone prune.Zone, fate Fate, rows int64) []prune.Guarantee {
	if top := p.plan.TopK; top != nil && top.Keep > 0 && fate == Whole {
		return append(list, prune.Guarantee{Rows: rows, Worst: p.judge.Worst(zone, top.Keys)})
	}
	return list
}

// Seed tightens the boundary as far as the guarantees allow. No row may be counted in two of them.
func (p *Plan) Seed(list []prune.Guarantee) {
	if len(list) > 0 {
		p.TopK.Boundary.Seed(list, p.TopK.Keep)
	}
}

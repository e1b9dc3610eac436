package scan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/prune"
)

// standIn returns a row group of one row that stands for a whole file, if all the file's rows pass and agree on the
// request's DistinctOn. Otherwise it returns nil. The row has each column's lower bound, so no page is read for it.
func (p *Pruner) standIn(file *File, zone prune.Zone) *RowGroup {
	plan := p.plan
	if plan.DistinctOn == nil || file.Deleted != nil || file.Footer.Rows == 0 || p.Test(zone) != Whole {
		return nil
	}
	for _, value := range plan.DistinctOn {
		lacksBound := func(slot int) bool { return zone[slot].Min == nil || !zone[slot].NoNulls }
		if _, isShared := p.judge.Shared(value, zone); !isShared || slices.ContainsFunc(plan.slots(value), lacksBound) {
			return nil
		}
	}
	for slot := range file.Inputs {
		file.Inputs[slot] = Constant(zone[slot].Min)
	}
	return &RowGroup{Rank: p.Rank(zone), file: file, rows: 1, zone: zone, proven: slices.Repeat([]bool{true}, len(plan.conditions))}
}

package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Estimates and counters come of all a table's rows. By trying one condition after another, the reader of a view could find
// in them the values that it hides. So a report that Withholds has no estimate, and below a view's barrier only the plan's shape.
// A scan there keeps its counts of manifests and files, unless the reader's values have decided them.

const withheld = "withheld, as a view hides rows"

func (r Report) candidates() []plan.Candidate {
	if r.Withholds {
		return nil
	}
	return r.Plan.Candidates
}

var fileLevelCounters = []profile.Counter{
	profile.ManifestsTotal, profile.ManifestsRead, profile.DataFilesTotal, profile.DataFilesRead,
	profile.TopNManifestsChecked, profile.TopNManifestsPruned, profile.TopNDataFilesChecked, profile.TopNDataFilesPruned,
}

func isJoin(node plan.Node) bool {
	_, is := node.(*plan.Join)
	return is
}

// withoutJoins lists only a plan's scans, by name. The order and the sides of its joins would tell of its estimates.
func (d *describer) withoutJoins() *step {
	root := &step{node: d.Plan.Root, kind: barrier, title: barrier, actual: d.Profile[d.Plan.Root]}
	root.estimate.Source = withheld
	plan.Walk(d.Plan.Root, func(node plan.Node) {
		if _, isScan := node.(*plan.Scan); isScan {
			scan := d.step(node)
			scan.details = nil
			scan.identity = slices.Insert(scan.identity, 0, property{"Parent Relationship", "Member"})
			root.inputs = append(root.inputs, scan)
		}
	})
	slices.SortFunc(root.inputs, func(a, b *step) int { return strings.Compare(a.title, b.title) })
	conceal(root.inputs, isProbedOrJoined(d.Plan.Root))
	return root
}

// isProbedOrJoined reports whether the reader's values or joins may have decided what a tree's scans read.
func isProbedOrJoined(node plan.Node) bool {
	if limit, isLimit := node.(*plan.Limit); isLimit && limit.Hides {
		// A barrier over another may be the reader's own.
		return limit.IsProbed || plan.Contains(limit.Input, plan.IsHiding)
	}
	return isJoin(node) || slices.ContainsFunc(plan.Inputs(node), isProbedOrJoined)
}

// concealed completes the step of a barrier. The names that are defined below it stay there, as they show the text of the view.
func (d *describer) concealed(n *plan.Limit, s *step) *step {
	below := &describer{Report: d.Report, names: newNames(n.Input)}
	input := below.step(n.Input)
	input.identity = slices.Insert(input.identity, 0, property{"Parent Relationship", "Outer"})
	s.inputs = []*step{input}
	s.kind = barrier
	s.title = barrier
	s.estimate.Source = withheld
	conceal(s.inputs, n.IsProbed)
	return s
}

// conceal strips the steps below a barrier.
func conceal(steps []*step, isProbed bool) {
	for _, s := range steps {
		s.details = slices.DeleteFunc(s.details, func(p property) bool { return p.key != runtimeFilters })
		s.metrics = slices.DeleteFunc(s.metrics, func(p property) bool {
			return isProbed || !slices.ContainsFunc(fileLevelCounters, func(c profile.Counter) bool { return c.String() == p.key })
		})
		s.counterLines = nil
		if len(s.metrics) == 0 {
			s.metrics = nil
		} else if total := s.actual.Get(profile.DataFilesTotal); total > 0 {
			s.counterLines = []string{fmt.Sprintf("Read: %d of %d data files", s.actual.Get(profile.DataFilesRead), total)}
		}
		s.actual = nil
		s.projections = nil
		conceal(s.inputs, isProbed)
	}
}

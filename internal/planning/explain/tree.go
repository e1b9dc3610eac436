package explain

import (
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Step is a node of a plan that has run or is running, for drawing.
type Step struct {
	Title   string
	Details []Detail
	// Rows and Estimate are for one loop.
	Rows, Estimate, Loops int64
	// Time is for all Loops and leaves the inputs out. Share is that as a part of the whole execution's time.
	Time  time.Duration
	Share float64
	// Memory is the most that it has held.
	Memory int64
	// IsSlowest marks the step with the most Time. Miss is set on the one whose Estimate is furthest off, if that is far: it is
	// the ratio of the larger to the smaller.
	IsRunning, IsSlowest bool
	Miss                 int64
	// Levels, RowsRead and BytesRead describe a scan of stored data.
	Levels              []Level
	RowsRead, BytesRead int64
	Inputs              []*Step

	node plan.Node
	// total includes the inputs.
	total time.Duration
}

// Detail is a labelled fact about a step.
type Detail struct{ Label, Text string }

// Tree returns the steps of a report that has a Profile.
func (r Report) Tree() *Step {
	root := r.draw(r.steps())
	steps := root.all(nil)
	for _, s := range steps {
		if with, isWith := s.node.(*plan.With); isWith {
			s.discountDefinition(with.ID)
		}
	}
	for _, s := range steps {
		s.Share = rounded(min(s.Time.Seconds()/max(r.Execution, 1).Seconds(), 1), 3)
	}
	if len(steps) > 1 {
		slices.MaxFunc(steps, byTime).IsSlowest = true
	}
	if !r.Withholds {
		root.markWorstEstimate()
	}
	return root
}

func byTime(a, b *Step) int { return int(a.Time - b.Time) }

func (s *Step) all(steps []*Step) []*Step {
	steps = append(steps, s)
	for _, input := range s.Inputs {
		steps = input.all(steps)
	}
	return steps
}

// discountDefinition takes a CTE's time from the scan that was the first to need its rows, and so waited for them.
func (s *Step) discountDefinition(id int32) {
	scans := slices.DeleteFunc(s.all(nil), func(below *Step) bool {
		scan, isScan := below.node.(*plan.CTEScan)
		return !isScan || scan.ID != id
	})
	if len(scans) > 0 {
		first := slices.MaxFunc(scans, byTime)
		first.Time = max(first.Time-s.Inputs[0].total, 0)
	}
}

// markWorstEstimate passes over the steps whose rows a limit or a run-time filter may have cut, since estimates leave those out.
func (s *Step) markWorstEstimate() {
	const far = 10
	var worst *Step
	var most int64 = far - 1
	var visit func(s *Step) (isCut bool)
	visit = func(s *Step) (isCut bool) {
		switch n := s.node.(type) {
		case *plan.Limit:
			return false
		case *plan.Scan:
			isCut = n.TopK != nil || n.JoinFilters != nil
		}
		for _, input := range s.Inputs {
			isCut = visit(input) || isCut
		}
		miss := s.Rows / max(s.Estimate, 1)
		if !isCut && !s.IsRunning && s.Loops > 0 {
			miss = max(miss, s.Estimate/max(s.Rows, 1))
		}
		if miss > most {
			worst = s
			most = miss
		}
		return isCut
	}
	visit(s)
	if worst != nil {
		worst.Miss = most
	}
}

func (r Report) draw(s *step) *Step {
	drawn := &Step{Title: s.title, Details: s.detailTexts(), Estimate: wholeRows(s.estimate.Rows), node: s.node}
	for _, input := range s.inputs {
		drawn.Inputs = append(drawn.Inputs, r.draw(input))
	}
	drawn.measure(s.actual)
	for _, p := range s.projections {
		drawn = &Step{Title: "Compute", Details: []Detail{{Label: "Values", Text: p.text}}, Estimate: drawn.Estimate, Inputs: []*Step{drawn}}
		drawn.measure(p.actual)
	}
	return drawn
}

// measure fills in what a step did, once its Inputs are known. actual may be nil.
func (s *Step) measure(actual *profile.Node) {
	if actual == nil {
		return
	}
	s.IsRunning = actual.IsRunning()
	s.Rows, s.Loops, _, _ = perLoop(actual)
	s.Memory = actual.PeakMemory()
	_, s.total = actual.Time()
	s.Time = s.total
	for _, input := range s.Inputs {
		s.Time = max(s.Time-input.total, 0) // An input that started early has also run beside it.
	}
	if spilled := actual.Get(profile.SpilledBytes); spilled > 0 {
		s.Details = append(s.Details, Detail{Label: "Spilled", Text: size(spilled)})
	}
	if scan, isScan := s.node.(*plan.Scan); isScan && actual.Get(profile.DataFilesTotal) > 0 {
		s.Levels = levels(scan, actual)
		s.RowsRead = actual.Get(profile.RowsRead)
		s.BytesRead = actual.Get(profile.BytesRead)
	}
}

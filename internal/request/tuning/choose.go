package tuning

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/planning/advice"
)

// choice is a Reflection that exists or might, and the shapes that it serves.
type choice struct {
	design advice.Design
	name   string
	shapes []*shape
	// rows is how many a query reads of it, and mostRows the most that its shapes allow.
	rows, mostRows float64
}

func (c *choice) runs() (runs float64) {
	for _, s := range c.shapes {
		runs += s.Runs
	}
	return runs
}

// plainMillis is how long all its queries would take without it.
func (c *choice) plainMillis() (total float64) {
	for _, s := range c.shapes {
		total += s.Runs * s.Millis
	}
	return total
}

// savedMillis is the part of that time which goes to the rows that need not be read.
func (w *workbench) savedMillis(c *choice) float64 {
	return c.plainMillis() * max(1-c.rows/max(w.sizes.tableRows(c.design), 1), 0)
}

// alone returns the choice that serves one shape, or nil if its tables have changed so that it cannot.
func (w *workbench) alone(s *shape) *choice {
	if w.bindDesign(s.Design) == nil {
		return nil
	}
	rows := w.sizes.rowsRead(s.Design)
	tableRows := w.sizes.tableRows(s.Design)
	if rows > tableRows/leastGain {
		return nil
	}
	// A query gives up some speed so that fewer Reflections need refreshing.
	const slack = 3
	mostRows := min(max(slack*rows, smallRows(tableRows)), tableRows/leastGain)
	return &choice{design: s.Design, name: s.Design.Name(), shapes: []*shape{s}, rows: rows, mostRows: mostRows}
}

// choose gives each shape to a Reflection that exists, or else, if it has run leastRuns times, to a new one. It then merges
// them for as long as each stays small, and within mostBytes.
func (w *workbench) choose(shapes map[string]*shape, existing []*choice, leastRuns, mostBytes float64) []*choice {
	var single []*choice
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		if c := w.alone(shapes[name]); c != nil {
			w.sizes.expect(c.design)
			single = append(single, c)
		}
	}
	slices.SortStableFunc(existing, func(a, b *choice) int { return cmp.Compare(a.rows, b.rows) })
	choices := slices.Clone(existing)
	for _, c := range single {
		// An estimate of rows may be somewhat off, and the next round's somewhat different.
		const tolerance = 1.5
		at := slices.IndexFunc(existing, func(e *choice) bool { return e.design.Covers(c.design) && e.rows <= tolerance*c.mostRows })
		switch {
		case at >= 0:
			existing[at].shapes = append(existing[at].shapes, c.shapes...)
			existing[at].mostRows = min(existing[at].mostRows, c.mostRows)
		case c.runs() >= leastRuns:
			choices = append(choices, c)
		}
	}
	return w.mergeAll(choices, mostBytes)
}

const (
	// fewChoices is how many Reflections are worth having for the sake of speed alone. Each must be refreshed, and tried on each query.
	fewChoices = 5
	// negligibleLoss is a loss that is not worth another Reflection.
	negligibleLoss = 0.25
	// overheadRows is how many rows can be grouped in the time that any query takes to plan and start.
	overheadRows = 10_000
)

// loss says how much slower a choice's queries would be with so many rows. It adds up logarithms, so that making one query four
// times slower counts as much as making two twice as slow.
func (c *choice) loss(rows float64) float64 {
	var queries int
	for _, s := range c.shapes {
		queries += max(len(s.texts), 1)
	}
	return float64(queries) * math.Log((rows+overheadRows)/(c.rows+overheadRows))
}

// mergeAll merges the pair whose queries lose least by it, for as long as they lose little or the choices are many.
func (w *workbench) mergeAll(choices []*choice, mostBytes float64) []*choice {
	type pair [2]*choice
	// merges has nil for a pair that cannot be merged.
	merges := map[pair]*choice{}
	for w.failure == nil {
		var best pair
		leastLoss := negligibleLoss
		if len(choices) > fewChoices {
			leastLoss = math.Inf(1)
		}
		for i, a := range choices {
			for _, b := range choices[:i] {
				merged, isKnown := merges[pair{a, b}]
				if !isKnown {
					merged = w.merge(a, b, mostBytes)
					merges[pair{a, b}] = merged
				}
				if merged == nil {
					continue
				}
				if loss := a.loss(merged.rows) + b.loss(merged.rows); loss < leastLoss {
					best = pair{a, b}
					leastLoss = loss
				}
			}
		}
		merged := merges[best]
		if merged == nil {
			break
		}
		merges[best] = nil
		if w.servesAll(merged) {
			choices = append(slices.DeleteFunc(choices, func(c *choice) bool { return c == best[0] || c == best[1] }), merged)
		}
	}
	return choices
}

// merge returns nil if two choices cannot be one, or if that would be too large.
func (w *workbench) merge(a, b *choice, mostBytes float64) *choice {
	design, possible := a.design.Merge(b.design)
	mostRows := min(a.mostRows, b.mostRows)
	if !possible || a.shapes == nil || b.shapes == nil || max(a.rows, b.rows) > mostRows {
		return nil
	}
	rows := w.sizes.rowsRead(design)
	if rows > mostRows || w.sizes.bytes(design) > mostBytes {
		return nil
	}
	return &choice{design: design, name: design.Name(), shapes: slices.Concat(a.shapes, b.shapes), rows: rows, mostRows: mostRows}
}

// queryOf returns a query that has a shape, or nil.
func (w *workbench) queryOf(s *shape) *bound {
	if s.example != nil {
		if q := w.bindExample(*s.example); q != nil {
			return q
		}
	}
	return w.bindDesign(s.Design)
}

func (w *workbench) servesAll(c *choice) bool {
	return !slices.ContainsFunc(c.shapes, func(s *shape) bool {
		q := w.queryOf(s)
		if q == nil {
			return true
		}
		_, isUsed := w.try(q, c.design, c.rows)
		return !isUsed
	})
}

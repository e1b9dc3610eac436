package tuning

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/planning/advice"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// shape is what some queries have in common: the smallest design that serves a part of each. Its JSON is a stored format.
type shape struct {
	Design advice.Design `json:"design"`
	// Runs counts the queries, and is halved with each period. Millis is how long the part takes without a Reflection.
	Runs   float64 `json:"runs"`
	Millis float64 `json:"ms"`
	recency

	// example is one of the queries, if this gateway has seen any. copied and read are set with it if the design is a copy.
	example *history.Example
	copied  advice.Copy
	read    history.Read
	// texts are those of the queries that have just been counted.
	texts []string
}

const (
	// leastGain is by how much a design must divide the rows that a query reads.
	leastGain = 5
	// millisPerCost turns the optimizer's cost into a time, for a query that has never run without a Reflection.
	millisPerCost = 0.0004
)

// smallRows is a size at which a summary of a table is so quick to read that a smaller one would gain little.
func smallRows(tableRows float64) float64 { return min(max(tableRows/50, 5000), tableRows/leastGain) }

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// study is one example, as it is being looked into.
type study struct {
	*workbench
	example history.Example
	query   *bound
	needs   []advice.Need
	// others are the Reflections that a design has to improve on.
	others []matview.Reflection
	// plain is the plan with no Reflection, and current that with the others.
	plain, current verdict
}

// studies binds the examples that read a large table.
func (w *workbench) studies(examples []history.Example) (studies []*study) {
	for _, example := range examples {
		if example.Reads != nil && !slices.ContainsFunc(example.Reads, func(read history.Read) bool { return read.Rows > advice.FewRows }) {
			continue
		}
		s := &study{workbench: w, example: example, query: w.bindExample(example)}
		if s.query == nil {
			continue
		}
		s.needs = w.needsOf(s.query, DesignSettings(example.Setting))
		for _, need := range s.needs {
			for _, design := range slices.Concat(need.Summaries...) {
				w.sizes.expect(design)
			}
			for _, c := range need.Copies {
				w.sizes.expect(c.Design)
			}
		}
		if s.needs != nil {
			s.others = s.query.store.CandidatesFor(w.ctx, s.query.plan)
			studies = append(studies, s)
		}
	}
	return studies
}

func isAutomatic(r matview.Reflection) bool { return r.Name.Schema == reflection.AutomaticSchema }

// addShapes counts the example's runs in a shape for each of its parts that a new Reflection would help.
func (s *study) addShapes(shapes map[string]*shape) {
	s.plain = s.plainVerdict(s.query)
	s.current = s.judge(s.query, s.others...)
	took := s.plain.cost * millisPerCost
	if s.example.Plain > 0 {
		took = millis(s.example.Plain)
	}
	for _, need := range s.needs {
		found := s.shapeFor(need)
		if found == nil {
			continue
		}
		found.example = &s.example
		found.texts = []string{s.example.Text}
		found.Runs = float64(s.example.Runs)
		found.Millis = took / float64(len(s.needs))
		found.IsUsed = true
		name := found.Design.Name()
		if known := shapes[name]; known != nil {
			if s.example.Plain == 0 {
				found.Millis = known.Millis
			}
			found.Millis = (found.Millis*found.Runs + known.Millis*known.Runs) / (found.Runs + known.Runs)
			found.Runs += known.Runs
			found.texts = append(found.texts, known.texts...)
		}
		shapes[name] = found
	}
}

func (s *study) shapeFor(need advice.Need) *shape {
	var read history.Read
	for _, r := range s.example.Reads {
		if r.Table == need.Table.Name() && r.Rows > read.Rows {
			read = r
		}
	}
	if s.example.Reads != nil && read.Rows <= advice.FewRows {
		return nil
	}
	if design, found := s.bestSummary(need, read); found {
		return &shape{Design: design}
	}
	if c, found := s.bestCopy(need, read); found {
		return &shape{Design: c.Design, copied: c, read: read}
	}
	return nil
}

// helps reports whether the optimizer would use a design. If other Reflections serve the query, it must save much more.
func (s *study) helps(design advice.Design) (verdict, bool) {
	v, isUsed := s.try(s.query, design, s.sizes.rowsRead(design), s.others...)
	if s.current.chosen != nil {
		table := design.Source().In(s.store.Server.Database)
		return v, isUsed && s.current.cost-v.cost > s.plain.cost/leastGain && v.scans[table] < s.current.scans[table]
	}
	return v, isUsed
}

// bestSummary returns the first that helps and is small, or else one that is much smaller than those before it.
func (s *study) bestSummary(need advice.Need, read history.Read) (best advice.Design, found bool) {
	tableRows := float64(need.Table.Info().Rows)
	bestRows := math.Inf(1)
	for _, summary := range need.Summaries {
		design, rows := s.bestUnit(need, summary, float64(cmp.Or(read.Rows, need.Table.Info().Rows)))
		// A later one serves fewer other queries, and has to make up for that.
		if rows*leastGain < bestRows {
			best = design
			bestRows = rows
		}
		if bestRows <= min(smallRows(tableRows), overheadRows) {
			break
		}
	}
	return best, !math.IsInf(bestRows, 1)
}

// bestUnit returns the coarsest design that helps. If the ends of the query's range of time, which come from the table, would
// be much of the rowsRead that it has now, it takes a finer one that is small. rows is infinite if none helps.
func (s *study) bestUnit(need advice.Need, summary advice.Summary, rowsRead float64) (best advice.Design, rows float64) {
	tableRows := float64(need.Table.Info().Rows)
	rows = math.Inf(1)
	most := tableRows / leastGain
	for _, design := range summary {
		groups := s.sizes.groups(design)
		if groups > most {
			break
		}
		v, helps := s.helps(design)
		if !helps {
			continue
		}
		best = design
		rows = groups
		const smallShare = 1.0 / 20
		hasEnds := v.scans[need.Table.Name()] >= s.plain.scans[need.Table.Name()]
		if !hasEnds || tableRows/s.sizes.groups(design.TimesOnly()) < smallShare*rowsRead {
			break
		}
		most = smallRows(tableRows) / 2
	}
	return best, rows
}

// bestCopy chooses the column that would let a scan which wanted few of its rows skip most.
func (s *study) bestCopy(need advice.Need, read history.Read) (best advice.Copy, found bool) {
	// A lookup among fewer values than this leaves so many rows that a limit skips more.
	const manyValues = 100
	// A copy takes as much room as the table's columns, which is too much for a scan that already skips nearly all of them.
	const largeScan = 1_000_000
	if read.Rows <= min(need.Table.Info().Rows/20, largeScan) || read.Returned*leastGain > read.Rows {
		return best, false
	}
	var bestScore float64
	for _, c := range need.Copies {
		score := float64(leastGain)
		switch info := need.Table.Info(); {
		case info.IsSortedBy(c.Column) && info.SnapshotID != read.Snapshot:
			return best, false // The table may have been sorted since the query ran.
		case c.IsEquality:
			score = s.sizes.groups(c.Design)
		case c.IsTopK:
			score = manyValues
		}
		if score > bestScore && !math.IsInf(score, 1) {
			best = c
			bestScore = score
		}
	}
	if bestScore == 0 || s.current.chosen != nil {
		return best, false
	}
	_, helps := s.helps(best.Design)
	return best, helps
}

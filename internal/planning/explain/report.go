package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Report is a plan and what to say about it.
type Report struct {
	Plan *plan.Plan
	// Profile is nil unless the plan has run, or is running.
	Profile             map[plan.Node]*profile.Node
	Planning, Execution time.Duration
	// Costs, Timing, Summary and Verbose are EXPLAIN's options.
	Costs, Timing, Summary, Verbose bool
	// Withholds leaves out what could tell of the values that a view hides, as withheld.go describes.
	Withholds bool
}

// property is one fact about a step. Its value is a string, a number, a list of strings, an
// object or a list of objects.
type property struct {
	key   string
	value any
}

// object is properties in the order in which they are shown.
type object []property

// MarshalJSON keeps that order.
func (o object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, p := range o {
		if i > 0 {
			out = append(out, ',')
		}
		value, err := encode(p.value, "")
		if err != nil {
			return nil, err
		}
		out = append(fmt.Appendf(out, "%q:", p.key), value...)
	}
	return append(out, '}'), nil
}

func encode(value any, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

func rounded(value float64, digits int) float64 {
	scale := math.Pow10(digits)
	return math.Round(value*scale) / scale
}

func milliseconds(d time.Duration) float64 { return rounded(d.Seconds()*1000, 3) }

// wholeRows rounds an estimate to a number that tools can read as an integer.
func wholeRows(rows float64) int64 { return int64(math.Round(min(rows, 1e18))) }

// JSON returns the report in the shape that PostgreSQL's FORMAT JSON has.
func (r Report) JSON() ([]byte, error) {
	top := object{{"Plan", r.stepObject(r.steps())}}
	if r.Plan.Engine != "" {
		top = append(top, property{"Engine", r.Plan.Engine})
	}
	var candidates []object
	for _, c := range r.candidates() {
		candidate := object{{"Name", c.Name.Relation}, {"Schema", c.Name.Schema}, {"Chosen", c.Chosen}, {"Reason", c.Reason}}
		if c.Cost > 0 && r.Costs {
			candidate = append(candidate, object{{"Total Cost", rounded(c.Cost, 2)}, {"Plan Rows", wholeRows(c.Rows)}}...)
		}
		candidates = append(candidates, candidate)
	}
	if candidates != nil {
		top = append(top, property{"Reflection Candidates", candidates})
	}
	return encode([]object{append(top, r.summary()...)}, "  ")
}

func (r Report) summary() (times object) {
	if r.Summary {
		times = (object{{"Planning Time", milliseconds(r.Planning)}})
		if r.Profile != nil {
			times = append(times, property{"Execution Time", milliseconds(r.Execution)})
		}
	}
	return times
}

func (r Report) stepObject(s *step) object {
	o := append(object{{"Node Type", s.kind}}, s.identity...)
	e := s.estimate
	if r.Costs {
		o = append(
			o,
			object{
				{"Startup Cost", rounded(e.Startup, 2)},
				{"Total Cost", rounded(e.Cost, 2)},
				{"Plan Rows", wholeRows(e.Rows)},
				{"Plan Width", e.Width},
			}...)
		o = append(o, property{"Estimate Source", e.Source})
	}
	if s.actual != nil {
		rows, loops, startup, total := perLoop(s.actual)
		if r.Timing {
			o = append(o, object{{"Actual Startup Time", startup}, {"Actual Total Time", total}}...)
		}
		o = append(o, object{{"Actual Rows", rows}, {"Actual Loops", loops}}...)
	}
	o = append(o, s.details...)
	if s.metrics != nil {
		o = append(o, property{"Metrics", s.metrics})
	}
	var inputs []object
	for _, input := range s.inputs {
		inputs = append(inputs, r.stepObject(input))
	}
	if inputs != nil {
		o = append(o, property{"Plans", inputs})
	}
	return o
}

// perLoop gives averages over a node's runs, as PostgreSQL does.
func perLoop(actual *profile.Node) (rows, loops int64, startup, total float64) {
	loops = actual.Loops.Load()
	runs := max(loops, 1)
	first, all := actual.Time()
	return (actual.Rows.Load() + runs/2) / runs, loops, milliseconds(first / time.Duration(runs)), milliseconds(all / time.Duration(runs))
}

// Text returns the report's lines for people.
func (r Report) Text() []string {
	lines := r.stepLines(nil, r.steps(), "", "  ")
	if r.Plan.Engine != "" {
		lines = append(lines, "Engine: "+r.Plan.Engine)
	}
	if r.candidates() != nil {
		lines = append(lines, "Reflections:")
	}
	for _, c := range r.candidates() {
		line := "  " + c.Name.String() + ": " + c.Reason
		if c.Cost > 0 && r.Costs {
			line += fmt.Sprintf(" (cost %.2f, reading %d rows)", c.Cost, wholeRows(c.Rows))
		}
		lines = append(lines, line)
	}
	for _, p := range r.summary() {
		lines = append(lines, fmt.Sprintf("%s: %.3f ms", p.key, p.value))
	}
	return lines
}

func (r Report) stepLines(lines []string, s *step, arrow, indent string) []string {
	line := arrow + s.title
	e := s.estimate
	if r.Costs {
		line += fmt.Sprintf("  (cost=%.2f..%.2f rows=%d width=%d)", e.Startup, e.Cost, wholeRows(e.Rows), e.Width)
	}
	if s.actual != nil {
		switch rows, loops, startup, total := perLoop(s.actual); {
		case loops == 0:
			line += " (never executed)"
		case r.Timing:
			line += fmt.Sprintf(" (actual time=%.3f..%.3f rows=%d loops=%d)", startup, total, rows, loops)
		default:
			line += fmt.Sprintf(" (actual rows=%d loops=%d)", rows, loops)
		}
	}
	lines = append(lines, line)
	for _, detail := range s.detailTexts() {
		lines = append(lines, indent+detail.Label+": "+detail.Text)
	}
	if r.Costs && s.estimate.Source != plan.FromInputs {
		lines = append(lines, indent+"Estimate Source: "+s.estimate.Source)
	}
	for _, counter := range s.counterLines {
		lines = append(lines, indent+counter)
	}
	for _, input := range s.inputs {
		lines = r.stepLines(lines, input, indent+"->  ", indent+"      ")
	}
	return lines
}

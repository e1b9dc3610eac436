package regex

import (
	"regexp/syntax"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/types"
)

// lookaround is a test of a place in the text: a word boundary, or a look-around.
type lookaround struct {
	// boundary is the letter of \m, \M, \y or \Y, or 0 for a look-around.
	boundary        rune
	pattern         *patternPart
	behind, negated bool
	// ends marks each offset at which a look-behind's pattern can end, in the text with the number subject.
	subject int
	ends    []bool
}

// automaton is a part's program, with the memory that a run of it uses.
type automaton struct {
	*syntax.Prog
	// constraints has an entry for each of the program's groups, which is nil unless the group marks one.
	constraints []*lookaround
	// visited holds for each instruction the last step at which it ran.
	visited          []int
	step             int
	pending, waiting []uint32
	// Runs can go through states unless there are constraints. There is a set of states for each kind of run.
	hasConstraints                 bool
	anchoredStates, anywhereStates *states
}

// Where the matches of a run may start: at its first offset, or at any.
const anchored, anywhere = true, false

// run yields in order each offset, up to limit, at which a match of p can end.
func (d *division) run(p *patternPart, from, limit int, isAnchored bool, yield func(end int) bool) {
	if !d.prepare(p) {
		return
	}
	d.Meter.Step(limit - from)
	a := p.automaton
	if d.hasShortcuts && !a.hasConstraints {
		reached, finished := d.runStates(a, from, limit, isAnchored, yield)
		if finished {
			return
		}
		from = reached
	} else {
		a.pending = append(a.pending[:0], uint32(a.Start))
	}
	a.waiting = a.waiting[:0]
	before := runeBefore(d.text, from)
	for at := from; len(a.pending) > 0 && d.err == nil; {
		after, size := runeAt(d.text, at)
		if d.advance(a, at, before, after) && !yield(at) || at >= limit {
			return
		}
		a.pending, a.waiting = a.waiting, a.pending
		if !isAnchored {
			a.pending = append(a.pending, uint32(a.Start))
		}
		before, at = after, at+size
	}
}

// advance runs the pending instructions at one offset, leaves waiting those that take its character, and
// reports whether a match ends there.
func (d *division) advance(a *automaton, at int, before, after rune) (matched bool) {
	a.step++
	d.Meter.Step(len(a.visited))
	for len(a.pending) > 0 {
		last := len(a.pending) - 1
		pc := a.pending[last]
		a.pending = a.pending[:last]
		if a.visited[pc] == a.step {
			continue
		}
		a.visited[pc] = a.step
		switch i := &a.Inst[pc]; i.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			a.pending = append(a.pending, i.Out, i.Arg)
		case syntax.InstNop:
			a.pending = append(a.pending, i.Out)
		case syntax.InstEmptyWidth:
			if i.MatchEmptyWidth(before, after) {
				a.pending = append(a.pending, i.Out)
			}
		case syntax.InstCapture:
			if c := a.constraints[i.Arg/2]; c == nil || i.Arg%2 == 1 || d.isSatisfied(c, at, before, after) {
				a.pending = append(a.pending, i.Out)
			}
		default:
			if after >= 0 && i.MatchRune(after) {
				a.waiting = append(a.waiting, i.Out)
			}
		}
	}
	return matched
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (d *division) isSatisfied(c *lookaround, at int, before, after rune) bool {
	switch c.boundary {
	case 'm':
		return !isWordCharacter(before) && isWordCharacter(after)
	case 'M':
		return isWordCharacter(before) && !isWordCharacter(after)
	case 'y', 'Y':
		return (isWordCharacter(before) != isWordCharacter(after)) == (c.boundary == 'y')
	}
	if c.behind {
		return d.endsBehind(c)[at] != c.negated
	}
	found := false
	d.run(c.pattern, at, len(d.text), anchored, func(int) bool {
		found = true
		return false
	})
	return found != c.negated
}

// endsBehind reads the whole text once for a look-behind, however many places ask.
func (d *division) endsBehind(c *lookaround) []bool {
	if c.subject != d.subject {
		d.Meter.Expect(len(d.text))
		c.subject = d.subject
		c.ends = make([]bool, len(d.text)+1)
		d.run(c.pattern, 0, len(d.text), anywhere, func(end int) bool {
			c.ends[end] = true
			return true
		})
	}
	return c.ends
}

// runeAt returns the character at an offset, or -1 at the end of the text.
func runeAt(text string, at int) (r rune, size int) {
	if at == len(text) {
		return -1, 0
	}
	return utf8.DecodeRuneInString(text[at:])
}

// runeBefore returns the character that ends at an offset, or -1 at the start of the text.
func runeBefore(text string, at int) rune {
	if at == 0 {
		return -1
	}
	r, _ := utf8.DecodeLastRuneInString(text[:at])
	return r
}

// prepare compiles a part at its first use, and reports whether the search may go on.
func (d *division) prepare(p *patternPart) bool {
	const stepsPerReading = 16
	d.steps++
	switch {
	case d.steps == stepsPerReading:
		d.deadline = time.Now().Add(searchLimit)
	case d.steps%stepsPerReading == 0 && time.Until(d.deadline) < 0:
		d.err = errSlowRegex
	}
	if p.automaton == nil && d.err == nil {
		p.automaton, d.err = d.compilePart(p)
	}
	return d.err == nil
}

func (r *Regex) compilePart(p *patternPart) (*automaton, error) {
	tree, err := syntax.Parse(strings.Join(p.tokens, ""), r.flags)
	if err != nil {
		return nil, errRegexSyntax(err)
	}
	a := &automaton{constraints: make([]*lookaround, tree.MaxCap()+1)}
	for group, name := range tree.CapNames() {
		if number, ok := strings.CutPrefix(name, constraintName); ok {
			i, _ := types.CutNumber(number)
			a.constraints[group] = r.constraints[i]
			a.hasConstraints = true
		}
	}
	if a.Prog, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, errRegexSyntax(err)
	}
	a.visited = make([]int, len(a.Inst))
	return a, nil
}

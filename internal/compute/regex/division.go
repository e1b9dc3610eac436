package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// division shares one match out among a pattern's parts. After an error, nothing matches.
type division struct {
	*Regex
	text     string
	deadline time.Time
	// steps counts the runs of automata, between some of which the clock is read.
	steps   int
	offsets []int
	err     error
}

// settle finds the end and the groups of a match at start, which can end no later than limit, and
// reports whether there is one.
func (d *division) settle(start, limit int) bool {
	ends := []int{limit}
	if d.approximate || d.parts.prefers == shortest {
		ends = d.preferredEnds(d.parts, start, limit)
	}
	for _, end := range ends {
		if d.hasPlainGroups && copy(d.offsets, d.backtracker.divide(start, end)) > 0 {
			return true
		}
		for i := range d.offsets {
			d.offsets[i] = -1
		}
		d.offsets[0] = start
		d.offsets[1] = end
		if d.divide(d.parts, start, end) {
			return true
		}
	}
	return false
}

// preferredEnds lists where a part that starts at from can end, the best first.
func (d *division) preferredEnds(p *patternPart, from, limit int) []int {
	var ends []int
	d.run(p, from, limit, anchored, func(end int) bool {
		ends = append(ends, end)
		d.Meter.Expect(16 * len(ends))
		return true
	})
	if p.prefers != shortest {
		slices.Reverse(ends)
	}
	return ends
}

func (d *division) spans(p *patternPart, from, to int) (found bool) {
	d.run(p, from, to, anchored, func(end int) bool {
		found = end == to
		return true
	})
	return found
}

// divide sets the groups of a part that spans a stretch. It fails only if a back reference does not hold.
func (d *division) divide(p *patternPart, from, to int) bool {
	switch {
	case d.err != nil:
		return false
	case !p.divisible:
		return true
	case p.group != 0:
		d.offsets[2*p.group] = from
		d.offsets[2*p.group+1] = to
		return d.divide(p.inner, from, to)
	case p.reference != 0:
		return d.repeatsGroup(p, from, to)
	case p.branches != nil:
		return slices.ContainsFunc(p.branches, func(branch *patternPart) bool {
			return d.spans(branch, from, to) && d.orForget(branch, d.divide(branch, from, to))
		})
	case p.first != nil:
		return d.split(p, from, to)
	case p.refersBack:
		return d.checkRounds(p, from, to, 0)
	case from < to:
		return d.divide(p.inner, d.lastRound(p, from, to), to)
	case p.inner.prefers != shortest && d.spans(p.inner, from, to):
		return d.divide(p.inner, from, to)
	}
	return true
}

// orForget passes on whether an attempt held, and unsets the part's groups if it did not.
func (d *division) orForget(p *patternPart, held bool) bool {
	if !held {
		d.forget(p)
	}
	return held
}

func (d *division) forget(p *patternPart) {
	if p == nil || !p.divisible {
		return
	}
	if p.group != 0 {
		d.offsets[2*p.group] = -1
		d.offsets[2*p.group+1] = -1
	}
	for _, part := range append([]*patternPart{p.inner, p.first, p.rest}, p.branches...) {
		d.forget(part)
	}
}

// split gives the first of two parts the end that it prefers, of those from which the rest reaches to.
func (d *division) split(p *patternPart, from, to int) bool {
	ends := d.preferredEnds(p.first, from, to)
	for i, middle := range ends {
		onlyOneLeft := i == len(ends)-1 && !p.refersBack
		if (onlyOneLeft || d.spans(p.rest, middle, to)) && d.orForget(p, d.divide(p.first, from, middle) && d.divide(p.rest, middle, to)) {
			return true
		}
	}
	return false
}

// lastRound returns where the last match of a repeated part starts.
func (d *division) lastRound(p *patternPart, from, to int) int {
	for round := 1; p.most != round; round++ {
		later := p.roundsAfter(round)
		ends := d.preferredEnds(p.inner, from, to)
		i := slices.IndexFunc(ends, func(end int) bool { return end > from && d.spans(later, end, to) })
		if i < 0 || ends[i] == to {
			break
		}
		from = ends[i]
	}
	return from
}

func (p *patternPart) roundsAfter(round int) *patternPart {
	most := max(p.most-round, unbounded)
	if p.laterRounds == nil {
		p.laterRounds = map[int]*patternPart{}
	}
	if p.laterRounds[most] == nil {
		p.laterRounds[most] = p.inner.repeated(0, most)
	}
	return p.laterRounds[most]
}

// maxCheckedRounds bounds the depth of checkRounds.
const maxCheckedRounds = 100_000

// checkRounds cuts what is left of a stretch into rounds of a repeated part, in each of which its back references hold.
func (d *division) checkRounds(p *patternPart, from, to, done int) bool {
	isValidRound := func(end int) bool {
		d.forget(p.inner)
		return d.orForget(p.inner, d.divide(p.inner, from, end))
	}
	switch {
	case from == to && done >= p.least && (done > 0 || p.inner.prefers == shortest):
		return true
	case from == to:
		return d.spans(p.inner, from, to) && isValidRound(to) || done >= p.least
	case done == p.most:
		return false
	case done == maxCheckedRounds:
		d.err = pgerr.New(pgerr.ProgramLimitExceeded, "a group with a back reference can repeat at most %d times", maxCheckedRounds)
		return false
	}
	return slices.ContainsFunc(d.preferredEnds(p.inner, from, to), func(end int) bool {
		return (end > from || done < p.least) && isValidRound(end) && d.checkRounds(p, end, to, done+1)
	})
}

// repeatsGroup reports whether a stretch is the text of a group, as many times as a back reference allows.
func (d *division) repeatsGroup(p *patternPart, from, to int) bool {
	start := d.offsets[2*p.reference]
	end := d.offsets[2*p.reference+1]
	if start < 0 || start == end {
		return start >= 0 && from == to
	}
	captured := d.text[start:end]
	rest := d.text[from:to]
	times := 0
	for ; rest != ""; times++ {
		next := rest[:types.SkipCharacters(rest, int64(utf8.RuneCountInString(captured)))]
		if next != captured && (d.flags&syntax.FoldCase == 0 || !strings.EqualFold(next, captured)) {
			return false
		}
		rest = rest[len(next):]
	}
	return times >= p.least && (times <= p.most || p.most == unbounded)
}

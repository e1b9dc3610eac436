package function

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Where a pattern can match in several ways, PostgreSQL does not choose as Go does. Each part prefers
// its longest or its shortest match, as its first quantifier does. The whole match is settled first,
// and then shared out among the parts from left to right:
//
//	.*?(\d+).*       on abc123def  matches abc1, and captures 1
//	(Jan|January).*  on January 5  captures January

type preference uint8

const (
	longest preference = 1 << iota
	shortest
)

// regexPart is a stretch of a translated pattern. One that captures is exactly one of: a group around
// inner, a choice of branches, first and then rest, or inner from zero to most times.
type regexPart struct {
	tokens []string
	// prefers is zero for a part with no choice of lengths. within has the preferences of all its parts.
	prefers, within preference
	captures        bool

	group       int
	inner       *regexPart
	branches    []*regexPart
	first, rest *regexPart
	most        int

	program *syntax.Prog
}

const unbounded = -1

// partParser reads the tokens of a pattern that has compiled.
type partParser struct {
	tokens     []string
	at, groups int
	// repeatsGroup is set once a group may capture more than one time.
	repeatsGroup bool
}

// partsToSettle returns nil for a pattern whose matches are left as Go's engine finds them.
func partsToSettle(tokens []string) *regexPart {
	p := partParser{tokens: tokens}
	if whole := p.choice(); whole.within&shortest != 0 || p.repeatsGroup || whole.captures && slices.Contains(tokens, "|") {
		return whole
	}
	return nil
}

func (p *partParser) next() string {
	if p.at == len(p.tokens) {
		return ")"
	}
	return p.tokens[p.at]
}

func (p *partParser) choice() *regexPart {
	start := p.at
	choice := &regexPart{prefers: longest, within: longest}
	for {
		branch := p.sequence()
		choice.branches = append(choice.branches, branch)
		choice.within, choice.captures = choice.within|branch.within, choice.captures || branch.captures
		if p.next() != "|" {
			break
		}
		p.at++
	}
	if len(choice.branches) == 1 {
		return choice.branches[0]
	}
	choice.tokens = p.tokens[start:p.at]
	return choice
}

// sequence takes neighbours that capture nothing and prefer the same as one part.
func (p *partParser) sequence() *regexPart {
	var parts []*regexPart
	var run *regexPart
	for p.next() != ")" && p.next() != "|" {
		switch atom := p.quantified(); {
		case atom.captures || atom.within == longest|shortest || run != nil && run.within|atom.within == longest|shortest:
			parts, run = append(parts, atom), nil
		case run == nil:
			parts, run = append(parts, atom), atom
		default:
			*run = *followedBy(run, atom)
		}
	}
	if parts == nil {
		return new(regexPart)
	}
	whole := parts[len(parts)-1]
	for _, part := range slices.Backward(parts[:len(parts)-1]) {
		whole = followedBy(part, whole)
	}
	return whole
}

// followedBy joins two parts whose tokens are neighbours in one slice.
func followedBy(first, rest *regexPart) *regexPart {
	return &regexPart{
		tokens: first.tokens[:len(first.tokens)+len(rest.tokens)], first: first, rest: rest,
		prefers: cmp.Or(first.prefers, rest.prefers), within: first.within | rest.within, captures: first.captures || rest.captures,
	}
}

func (p *partParser) atom() *regexPart {
	start, token := p.at, p.next()
	if p.at++; token != "(" && token != "(?:" {
		return &regexPart{tokens: p.tokens[start:p.at]}
	}
	group := 0
	if token == "(" {
		p.groups++
		group = p.groups
	}
	inner := p.choice()
	p.at++
	part := *inner
	if group != 0 {
		part = regexPart{prefers: inner.prefers, within: inner.within, captures: true, group: group, inner: inner}
	}
	part.tokens = p.tokens[start:p.at]
	return &part
}

func (p *partParser) quantified() *regexPart {
	start := p.at
	atom := p.atom()
	least, most, prefers, ok := parseQuantifier(p.next())
	if !ok {
		return atom
	}
	p.at++
	p.repeatsGroup = p.repeatsGroup || atom.captures && most != 1
	part := &regexPart{inner: atom, most: most}
	if prefers = cmp.Or(prefers, atom.prefers); most == 0 {
		prefers = 0
	} else if least > 0 { // Only the last time round captures.
		part = &regexPart{first: atom.repeated(least-1, max(most-1, unbounded)), rest: atom}
		part.first.prefers = prefers
	}
	if part.tokens = p.tokens[start:p.at]; most != 0 {
		part.prefers, part.within, part.captures = prefers, prefers|atom.within, atom.captures
	}
	return part
}

// parseQuantifier gives no preference for an exact count.
func parseQuantifier(token string) (least, most int, prefers preference, ok bool) {
	prefers = longest
	if len(token) > 1 && strings.HasSuffix(token, "?") {
		token, prefers = token[:len(token)-1], shortest
	}
	switch {
	case token == "*":
		return 0, unbounded, prefers, true
	case token == "+":
		return 1, unbounded, prefers, true
	case token == "?":
		return 0, 1, prefers, true
	case !bound.MatchString(token):
		return 0, 0, 0, false
	}
	least, rest := cutNumber(token[1:])
	switch rest {
	case "}":
		return least, least, 0, true
	case ",}":
		return least, unbounded, prefers, true
	}
	most, _ = cutNumber(rest[1:])
	return least, most, prefers, true
}

// repeated returns a part that matches p some times, and captures nothing.
func (p *regexPart) repeated(least, most int) *regexPart {
	quantifier := fmt.Sprintf("{%d,}", least)
	if most != unbounded {
		quantifier = fmt.Sprintf("{%d,%d}", least, most)
	}
	return &regexPart{tokens: append(slices.Clone(p.tokens), quantifier)}
}

// division shares one match out among a pattern's parts. After an error, nothing matches.
type division struct {
	text     string
	flags    syntax.Flags
	deadline time.Time
	offsets  []int
	err      error
}

// settle finds the end and the groups of a match that Go's engine found. If the pattern prefers the
// longest, its end stands.
func (d *division) settle(whole *regexPart) {
	if whole.prefers == shortest {
		d.ends(whole, d.offsets[0], d.offsets[1], func(end int) bool { d.offsets[1] = end; return false })
	}
	for i := 2; i < len(d.offsets); i++ {
		d.offsets[i] = -1
	}
	d.divide(whole, d.offsets[0], d.offsets[1])
}

func (d *division) divide(p *regexPart, from, to int) {
	switch {
	case !p.captures || d.err != nil:
	case p.group != 0:
		d.offsets[2*p.group], d.offsets[2*p.group+1] = from, to
		d.divide(p.inner, from, to)
	case p.branches != nil:
		if i := slices.IndexFunc(p.branches, func(branch *regexPart) bool { return d.spans(branch, from, to) }); i >= 0 {
			d.divide(p.branches[i], from, to)
		}
	case p.first != nil:
		middle := d.split(p.first, p.rest, from, from, to)
		d.divide(p.first, from, middle)
		d.divide(p.rest, middle, to)
	case from < to:
		d.divide(p.inner, d.lastRound(p, from, to), to)
	case p.inner.prefers != shortest && d.spans(p.inner, from, to):
		d.divide(p.inner, from, to)
	}
}

// lastRound returns where the last match of a repeated part starts.
func (d *division) lastRound(p *regexPart, from, to int) int {
	others := p.inner.repeated(0, unbounded)
	for round := 1; ; round++ {
		if p.most != unbounded {
			others = p.inner.repeated(0, p.most-round)
		}
		end := d.split(p.inner, others, from, from+1, to)
		if end == to {
			return from
		}
		from = end
	}
}

// split returns the end that first prefers, no sooner than earliest, of those from which rest reaches to.
func (d *division) split(first, rest *regexPart, from, earliest, to int) int {
	var ends []int
	d.ends(first, from, to, func(end int) bool {
		if end < earliest || first.prefers == shortest && !d.spans(rest, end, to) {
			return true
		}
		ends = append(ends, end)
		return first.prefers != shortest
	})
	for i, end := range slices.Backward(ends) {
		if i == 0 || d.spans(rest, end, to) {
			return end
		}
	}
	return to
}

func (d *division) spans(p *regexPart, from, to int) (found bool) {
	d.ends(p, from, to, func(end int) bool { found = end == to; return true })
	return found
}

// ends yields in order each offset, up to limit, at which a match of p that starts at from can end.
func (d *division) ends(p *regexPart, from, limit int, yield func(end int) bool) {
	if !d.prepare(p) {
		return
	}
	// visited holds for each instruction the last offset at which it ran, plus one.
	instructions, visited := p.program.Inst, make([]int, len(p.program.Inst))
	pending, waiting := []uint32{uint32(p.program.Start)}, []uint32(nil)
	before, _ := runeOrEdge(utf8.DecodeLastRuneInString(d.text[:from]))
	for at := from; at <= limit && len(pending) > 0 && d.err == nil; {
		after, size := runeOrEdge(utf8.DecodeRuneInString(d.text[at:]))
		for len(pending) > 0 {
			pc := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; visited[pc] == at+1 {
				continue
			}
			visited[pc] = at + 1
			switch i := &instructions[pc]; i.Op {
			case syntax.InstFail:
			case syntax.InstMatch:
				if !yield(at) {
					return
				}
			case syntax.InstAlt, syntax.InstAltMatch:
				pending = append(pending, i.Out, i.Arg)
			case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
				if i.Op != syntax.InstEmptyWidth || i.MatchEmptyWidth(before, after) {
					pending = append(pending, i.Out)
				}
			default:
				if size > 0 && i.MatchRune(after) {
					waiting = append(waiting, i.Out)
				}
			}
		}
		pending, waiting, before, at = waiting, pending, after, at+size
	}
}

// runeOrEdge gives -1 for either end of the text.
func runeOrEdge(r rune, size int) (rune, int) {
	if size == 0 {
		return -1, 0
	}
	return r, size
}

// prepare compiles a part at its first use, and reports whether the search may go on.
func (d *division) prepare(p *regexPart) bool {
	if time.Until(d.deadline) < 0 {
		d.err = errSlowRegex
	}
	if p.program == nil && d.err == nil {
		var tree *syntax.Regexp
		if tree, d.err = syntax.Parse(strings.Join(p.tokens, ""), d.flags); d.err == nil {
			p.program, d.err = syntax.Compile(tree.Simplify())
		}
	}
	return d.err == nil
}

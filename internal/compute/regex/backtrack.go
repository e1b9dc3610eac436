package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
)

// backtracker finds the match and the groups that Go's engine would, by trying each way through the pattern in turn.
// That is several times as fast for everyday patterns, and exponentially slow for a few. So it has an allowance of work
// in proportion to the text, and gives up when that is spent.
type backtracker struct {
	start *step

	text      string
	allowance int
	meter     *meter.Meter
	// offsets are those of the groups on the way being tried, and best those of the best match so far.
	offsets, best []int
	found         bool
	goal          goal
	// limit is the offset past which no character is taken.
	limit int
}

// goal says when a search is over.
type goal uint8

const (
	firstMatch goal = iota
	// longestMatch goes on after a match, in search of a longer one with the same start.
	longestMatch
	// onlyDivision looks at the matches that end at the limit, until two of them differ in their groups.
	onlyDivision
)

const (
	// maxSteps bounds a backtracker's program, whose compiling takes quadratic time.
	maxSteps = 400
	// maxDepth bounds the choices and groups that one way passes through, each of which takes room on the stack.
	maxDepth = 2000
)

// newBacktracker returns nil for a program that is too large.
func newBacktracker(program *syntax.Prog, groups int) *backtracker {
	if len(program.Inst) > maxSteps {
		return nil
	}
	b := &backtracker{start: compileSteps(program), offsets: make([]int, 2*groups+2), best: make([]int, 2*groups+2)}
	for i := range b.offsets {
		b.offsets[i] = -1
	}
	return b
}

// begin starts on a text. All the searches of it share one allowance.
func (b *backtracker) begin(text string, m *meter.Meter) {
	const workForEachByte, leastWork = 16, 256
	b.text = text
	b.meter = m
	b.allowance = workForEachByte*len(text) + leastWork
}

// find returns the offsets of the first match from an offset on, or nil. They hold until the next search.
// ok is false if it gave up.
func (b *backtracker) find(from int, l *literals, g goal) (offsets []int, ok bool) {
	b.goal = g
	b.limit = len(b.text)
	b.found = false
	for b.allowance >= 0 {
		b.offsets[0] = from
		before := b.allowance
		b.try(b.start, from, 0)
		b.meter.Step(before - b.allowance)
		if b.found || l.atStart || from == len(b.text) {
			break
		}
		_, size := runeAt(b.text, from)
		from += size
		if l.prefix != "" {
			skipped := types.Index(b.text[from:], l.prefix)
			if skipped < 0 {
				break
			}
			from += skipped
		}
		for !b.start.mayStart(b.text, from) {
			from++
		}
	}
	if !b.found {
		return nil, b.allowance >= 0
	}
	return b.best, b.allowance >= 0
}

// divide returns the offsets of a match from start to end, if there is only one way to share it out among the groups.
func (b *backtracker) divide(start, end int) []int {
	b.goal = onlyDivision
	b.limit = end
	b.found = false
	b.offsets[0] = start
	if b.try(b.start, start, 0) || !b.found {
		return nil
	}
	return b.best
}

// try follows every way from a step and an offset, and reports whether the search is over.
func (b *backtracker) try(s *step, at, depth int) (over bool) {
	if depth > maxDepth {
		b.allowance = -1
	}
	text := b.text[:b.limit]
	for ; ; s = s.next {
		b.allowance--
		if b.allowance < 0 {
			return true
		}
		switch s.kind {
		case literalStep:
			if !strings.HasPrefix(text[at:], s.text) {
				return false
			}
			at += len(s.text)
			continue
		case classStep:
			size := s.take(text, at)
			if size == 0 {
				return false
			}
			at += size
			continue
		case repetitionStep:
			end := s.takeAll(text, at)
			b.allowance -= end - at
			if s.keepsAll {
				at = end
			} else if b.giveBack(s.next, at, end, depth) {
				return true
			}
			continue
		case otherStep:
		}
		switch s.Op {
		case syntax.InstFail:
			return false
		case syntax.InstMatch:
			return b.keep(at)
		case syntax.InstEmptyWidth:
			after, _ := runeAt(b.text, at)
			if !s.MatchEmptyWidth(runeBefore(text, at), after) {
				return false
			}
		case syntax.InstCapture:
			previous := b.offsets[s.Arg]
			b.offsets[s.Arg] = at
			over = b.try(s.next, at, depth+1)
			b.offsets[s.Arg] = previous
			return over
		case syntax.InstAlt:
			if !s.other.mayStart(text, at) {
				continue
			}
			return s.next.mayStart(text, at) && b.try(s.next, at, depth+1) || b.try(s.other, at, depth+1)
		}
	}
}

// giveBack tries a step after each character of a repetition, from its end back to its first.
func (b *backtracker) giveBack(next *step, start, end, depth int) (over bool) {
	for end > start {
		if next.mayStart(b.text[:b.limit], end) && b.try(next, end, depth+1) {
			return true
		}
		_, size := utf8.DecodeLastRuneInString(b.text[start:end])
		end -= size
	}
	return false
}

// keep notes a match, and reports whether the search is over.
func (b *backtracker) keep(end int) bool {
	if b.goal == onlyDivision && end != b.limit {
		return false
	}
	if !b.found || end > b.best[1] {
		b.found = true
		copy(b.best, b.offsets)
		b.best[1] = end
	}
	if b.goal == onlyDivision {
		return !slices.Equal(b.best[2:], b.offsets[2:])
	}
	return b.goal == firstMatch || end == len(b.text)
}

package regex

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// step is an instruction of Go's program, with what lets a backtracker do it in bulk.
type step struct {
	*syntax.Inst
	kind stepKind
	// next is the step that follows. That of a choice is its first branch, and other is its second.
	next, other *step
	// text is a literal's. class has the first bytes of the characters that a class or a repetition takes.
	text  string
	class byteSet
	// first has the bytes at which the steps from this one on can succeed. At the end of the text, any step may.
	first byteSet
	// keepsAll is set for a repetition that gains nothing by giving characters back, as [^/]+ in [^/]+/.
	keepsAll bool
	// takesWide is set for a repetition that takes every character past ASCII.
	takesWide bool
}

type stepKind uint8

const (
	// otherStep is told apart by its instruction's Op.
	otherStep stepKind = iota
	// literalStep is a run of single characters.
	literalStep
	// classStep is one character of a class.
	classStep
	// repetitionStep is as many characters of a class as there are. Its Inst is the class's.
	repetitionStep
)

// byteSet has either all the bytes past ASCII, or none of them.
type byteSet [4]uint64

var allBytes = byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

func (s *byteSet) has(b byte) bool { return s[b>>6]>>(b&63)&1 != 0 }

func (s *byteSet) add(other *byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *byteSet) overlaps(other *byteSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2] != 0
}

func isCharacter(i *syntax.Inst) bool {
	return i.Op == syntax.InstRune || i.Op == syntax.InstRune1 || i.Op == syntax.InstRuneAny || i.Op == syntax.InstRuneAnyNotNL
}

// isLiteral leaves out the replacement character, which also matches a byte that is not UTF-8.
func isLiteral(i *syntax.Inst) bool {
	return i.Op == syntax.InstRune1 && i.Rune[0] != utf8.RuneError && utf8.ValidRune(i.Rune[0])
}

// firstBytes returns the bytes that can start a character which an instruction takes.
func firstBytes(i *syntax.Inst) (set byteSet) {
	for r := range rune(utf8.RuneSelf) {
		if i.MatchRune(r) {
			set[r>>6] |= 1 << (r & 63)
		}
	}
	// Ignoring case, k also matches the sign for kelvins.
	if syntax.Flags(i.Arg)&syntax.FoldCase != 0 || slices.ContainsFunc(i.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) {
		copy(set[2:], allBytes[2:])
	}
	return set
}

// compileSteps returns a program's first step.
func compileSteps(program *syntax.Prog) *step {
	steps := make([]step, len(program.Inst))
	for pc := range steps {
		if i := &program.Inst[pc]; isCharacter(i) {
			steps[pc].class = firstBytes(i)
		}
	}
	for pc := range steps {
		steps[pc].Inst = &program.Inst[pc]
		addFirstBytes(&steps[pc].first, program, steps, uint32(pc), make([]bool, len(steps)))
	}
	for pc := range steps {
		steps[pc].link(program, steps, uint32(pc))
	}
	return &steps[program.Start]
}

func addFirstBytes(set *byteSet, program *syntax.Prog, steps []step, pc uint32, visited []bool) {
	if visited[pc] {
		return
	}
	visited[pc] = true
	switch i := &program.Inst[pc]; {
	case isCharacter(i):
		set.add(&steps[pc].class)
	case i.Op == syntax.InstMatch:
		*set = allBytes
	case i.Op == syntax.InstFail, i.Op == syntax.InstEmptyWidth && syntax.EmptyOp(i.Arg)&syntax.EmptyEndText != 0:
	case i.Op == syntax.InstAlt:
		addFirstBytes(set, program, steps, i.Arg, visited)
		fallthrough
	default:
		addFirstBytes(set, program, steps, i.Out, visited)
	}
}

func (s *step) link(program *syntax.Prog, steps []step, pc uint32) {
	s.next = &steps[s.Out]
	body := &program.Inst[s.Out]
	switch {
	case isLiteral(s.Inst):
		s.kind = literalStep
		// A loop has a choice in it, so this ends.
		for ; isLiteral(&program.Inst[pc]); pc = program.Inst[pc].Out {
			s.text += string(program.Inst[pc].Rune[0])
		}
		s.next = &steps[pc]
	case isCharacter(s.Inst):
		s.kind = classStep
	case s.Op == syntax.InstAlt && isCharacter(body) && body.Out == pc:
		s.kind = repetitionStep
		s.class = s.next.class
		s.next = &steps[s.Arg]
		s.keepsAll = !s.class.overlaps(&s.next.first) || onlyMatches(program, s.Arg)
		s.Inst = body
		last := len(body.Rune) - 1
		s.takesWide = last > 0 && body.Rune[last-1] <= utf8.RuneSelf && body.Rune[last] == unicode.MaxRune
	case s.Op == syntax.InstAlt:
		s.other = &steps[s.Arg]
	}
}

// onlyMatches reports whether the instructions from pc on end the match at once, whatever the text.
func onlyMatches(program *syntax.Prog, pc uint32) bool {
	for program.Inst[pc].Op == syntax.InstCapture || program.Inst[pc].Op == syntax.InstNop {
		pc = program.Inst[pc].Out
	}
	return program.Inst[pc].Op == syntax.InstMatch
}

// take returns the size of the character at an offset if it is in the step's class, or else 0.
func (s *step) take(text string, at int) int {
	if at == len(text) || !s.class.has(text[at]) {
		return 0
	}
	if text[at] < utf8.RuneSelf {
		return 1
	}
	if r, size := utf8.DecodeRuneInString(text[at:]); s.MatchRune(r) {
		return size
	}
	return 0
}

// takeAll returns where the run of a repetition's characters that starts at an offset ends.
func (s *step) takeAll(text string, at int) int {
	if s.takesWide {
		low, high := ^s.class[0], ^s.class[1]
		switch bits.OnesCount64(low) + bits.OnesCount64(high) {
		case 0:
			return len(text)
		case 1:
			stop := bits.TrailingZeros64(low)
			if low == 0 {
				stop += bits.TrailingZeros64(high)
			}
			if length := strings.IndexByte(text[at:], byte(stop)); length >= 0 {
				return at + length
			}
			return len(text)
		}
	}
	for {
		for at < len(text) && text[at] < utf8.RuneSelf && s.class.has(text[at]) {
			at++
		}
		size := s.take(text, at)
		if size == 0 {
			return at
		}
		at += size
	}
}

// mayStart reports whether the steps from this one on could succeed at an offset.
func (s *step) mayStart(text string, at int) bool { return at == len(text) || s.first.has(text[at]) }

package regex

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// states is a deterministic automaton that is built as the text needs it. A state is a set of an automaton's pending
// instructions. Once a move from it has been worked out, taking that move again costs one look in a table.
type states struct {
	// moves has a row for each state, and in it a move for each byte. Those past ASCII stay unknown: such a
	// character's move is in wideMoves.
	moves     []move
	wideMoves map[wideMove]move
	list      []state
	byKey     map[string]move
	// starts has the first state for each kind of character that can precede a run: see precedingKind.
	starts [3]move
}

type state struct {
	pending []uint32
	// before stands for the character that was read last.
	before rune
	atEnd  move
}

// move is the position in states.moves of the next state's row, with flags in its low byte.
type move uint32

const (
	unknown move = 1 << iota
	// endsMatch says that a match ends before the character.
	endsMatch
	// deadEnd says that no instruction is left.
	deadEnd

	rowLength move = 256
	moveFlags      = rowLength - 1
)

type wideMove struct {
	from      move
	character rune
}

// maxStateBytes bounds the states of all the parts of one pattern. A pattern such as a[ab]{20}c has millions.
const maxStateBytes = 2 << 20

func newStates() *states {
	return &states{wideMoves: map[wideMove]move{}, byKey: map[string]move{}, starts: [3]move{unknown, unknown, unknown}}
}

// precedingCharacters are all that ^ can tell apart: the start of the text, a newline, and anything else.
var precedingCharacters = [3]rune{-1, '\n', ' '}

func precedingKind(before rune) int {
	switch before {
	case -1:
		return 0
	case '\n':
		return 1
	}
	return 2
}

// runStates is run for an automaton with no constraints. If the states outgrow their memory, it stops unfinished at an
// offset, and leaves that offset's instructions pending.
func (d *division) runStates(a *automaton, from, limit int, isAnchored bool, yield func(end int) bool) (at int, finished bool) {
	s := a.statesFor(isAnchored)
	kind := precedingKind(runeBefore(d.text, from))
	if s.starts[kind] == unknown {
		s.starts[kind] = d.stateOf(s, []uint32{uint32(a.Start)}, kind)
	}
	current := s.starts[kind]
	for at = from; ; {
		current, at = s.skim(current, d.text[:limit], at)
		after, size := runeAt(d.text, at)
		next := s.knownMove(current, after)
		if next == unknown {
			a.pending = append(a.pending[:0], s.list[current/rowLength].pending...)
			if d.stateBytes > maxStateBytes {
				return at, false
			}
			next = d.learnMove(a, current, after, isAnchored)
		}
		if next&endsMatch != 0 && !yield(at) || next&deadEnd != 0 || at >= limit {
			return at, true
		}
		current = next &^ moveFlags
		at += size
	}
}

func (a *automaton) statesFor(isAnchored bool) *states {
	s := &a.anywhereStates
	if isAnchored {
		s = &a.anchoredStates
	}
	if *s == nil {
		*s = newStates()
	}
	return *s
}

// skim takes moves for as long as they have no flag. Nearly all of a search's time is spent here.
func (s *states) skim(current move, text string, at int) (move, int) {
	moves := s.moves
	for ; at < len(text); at++ {
		next := moves[current+move(text[at])]
		if next&moveFlags != 0 {
			break
		}
		current = next
	}
	return current, at
}

func (s *states) knownMove(from move, character rune) move {
	switch {
	case character < 0:
		return s.list[from/rowLength].atEnd
	case character < utf8.RuneSelf:
		return s.moves[from+move(character)]
	}
	if next, found := s.wideMoves[wideMove{from, character}]; found {
		return next
	}
	return unknown
}

// learnMove works out and stores the move of a state, whose instructions are pending in the automaton.
func (d *division) learnMove(a *automaton, from move, character rune, isAnchored bool) (next move) {
	const wideMoveBytes = 24
	s := a.statesFor(isAnchored)
	a.waiting = a.waiting[:0]
	if d.advance(a, 0, s.list[from/rowLength].before, character) { // Only constraints need the offset.
		next = endsMatch
	}
	if !isAnchored {
		a.waiting = append(a.waiting, uint32(a.Start))
	}
	if len(a.waiting) == 0 || character < 0 {
		next |= deadEnd
	} else {
		next |= d.stateOf(s, a.waiting, precedingKind(character))
	}
	switch {
	case character < 0:
		s.list[from/rowLength].atEnd = next
	case character < utf8.RuneSelf:
		s.moves[from+move(character)] = next
	default:
		s.wideMoves[wideMove{from, character}] = next
		d.stateBytes += wideMoveBytes
	}
	return next
}

var unknownRow = slices.Repeat([]move{unknown}, int(rowLength))

// stateOf finds or adds the state of some instructions, which it may reorder.
func (d *division) stateOf(s *states, pending []uint32, preceding int) move {
	slices.Sort(pending)
	pending = slices.Compact(pending)
	key := []byte{byte(preceding)}
	for _, pc := range pending {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	row, found := s.byKey[string(key)]
	if !found {
		row = move(len(s.moves))
		s.byKey[string(key)] = row
		s.moves = append(s.moves, unknownRow...)
		s.list = append(s.list, state{slices.Clone(pending), precedingCharacters[preceding], unknown})
		d.stateBytes += 4*len(unknownRow) + 2*len(key)
	}
	return row
}

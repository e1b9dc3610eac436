package regex

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Regex is one of PostgreSQL's regular expressions, rewritten for Go's engine, which takes linear time.
// It keeps what it learns from one text for the next, so only one goroutine may use it.
type Regex struct {
	linear *regexp.Regexp
	// later is linear after any one character, so that a search from the middle sees what precedes it.
	later  *regexp.Regexp
	groups int
	// approximate is set if there are constraints or back references. Go's engine then finds only the
	// places where a match may be.
	approximate bool
	constraints []*lookaround
	// parts is set for a pattern whose matches need settling, and flags compiles them.
	parts *patternPart
	flags syntax.Flags
	// subject counts the texts that have been searched.
	subject int

	// plainBytes is how much more text is searched before the shortcuts are prepared.
	plainBytes   int
	hasShortcuts bool
	literals     literals
	// whole is the pattern as one part.
	whole *patternPart
	// backtracker is nil for a large pattern.
	backtracker *backtracker
	// goal is firstMatch or longestMatch, as linear and later are.
	goal goal
	// hasPlainGroups is set if no group repeats and there are no constraints or back references. A match that the
	// backtracker can divide in only one way is then divided so by PostgreSQL too.
	hasPlainGroups bool
	// stateBytes is the memory in the states of all the parts.
	stateBytes int

	// These are used again by each search: the offsets that settling finds, and FindAll's result.
	settled, allOffsets []int
	allMatches          [][]int
}

// searchLimit bounds one search, which no cancel can interrupt.
const searchLimit = 2 * time.Second

var errSlowRegex = pgerr.New(pgerr.ProgramLimitExceeded, "regular expression is too complex: one match took more than %s", searchLimit)

// firstPlainBytes is about as much text as Go's engine searches in the time that the shortcuts take to prepare. A pattern
// that comes from a column may be used for only one row.
const firstPlainBytes = 2000

// addShortcuts prepares the literals and the backtracker.
func (r *Regex) addShortcuts() error {
	tree, err := syntax.Parse(r.linear.String(), syntax.Perl)
	if err != nil {
		return errRegexSyntax(err)
	}
	simple := tree.Simplify()
	program, err := syntax.Compile(simple)
	if err != nil {
		return errRegexSyntax(err)
	}
	r.hasShortcuts = true
	r.literals = findLiterals(simple, program)
	r.backtracker = newBacktracker(program, r.linear.NumSubexp())
	r.hasPlainGroups = r.backtracker != nil && !r.approximate && !repeatsAGroup(tree)
	return nil
}

func repeatsAGroup(tree *syntax.Regexp) bool {
	if tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat {
		return tree.MaxCap() > 0
	}
	return slices.ContainsFunc(tree.Sub, repeatsAGroup)
}

// Groups returns the number of groups that capture.
func (r *Regex) Groups() int { return r.groups }

// Matches reports whether there is a match anywhere in s.
func (r *Regex) Matches(s string) (bool, error) {
	if r.approximate {
		match, err := r.Find(s)
		return match != nil, err
	}
	if err := r.begin(s); err != nil {
		return false, err
	}
	if !r.hasShortcuts {
		return r.linear.MatchString(s), nil
	}
	from := r.literals.earliestStart(s, 0)
	if from < 0 {
		return false, nil
	}
	// With few places at which to start, the backtracker reads less of the text than the states do.
	if r.backtracker != nil && (r.literals.atStart || r.literals.prefix != "") {
		if offsets, ok := r.backtracker.find(from, &r.literals, firstMatch); ok {
			return offsets != nil, nil
		}
	}
	found := false
	d := division{Regex: r, text: s}
	d.run(r.whole, from, len(s), r.literals.atStart, func(int) bool {
		found = true
		return false
	})
	return found, d.err
}

// Find returns the byte offsets of the first match and of its groups, or nil. They hold until the next search.
func (r *Regex) Find(s string) ([]int, error) {
	if err := r.begin(s); err != nil {
		return nil, err
	}
	return r.findFrom(s, 0)
}

// begin makes s the current subject.
func (r *Regex) begin(s string) error {
	r.subject++
	if !r.hasShortcuts {
		r.plainBytes -= len(s) + 1
		if r.plainBytes >= 0 {
			return nil
		}
		if err := r.addShortcuts(); err != nil {
			return err
		}
	}
	if r.backtracker != nil {
		r.backtracker.begin(s)
	}
	return nil
}

// findFrom is Find from an offset on, in the current subject.
func (r *Regex) findFrom(s string, from int) ([]int, error) {
	candidate := r.findLinear(s, from)
	if candidate == nil || r.parts == nil {
		return candidate, nil
	}
	d := division{Regex: r, text: s, offsets: r.settled}
	for candidate != nil {
		start, limit := candidate[0], candidate[1]
		if d.settle(start, limit) && d.isReached(from) {
			return d.offsets, nil
		}
		// The other places within the candidate are tried here, which costs less than asking Go's engine again.
		for start < limit && d.err == nil {
			start += types.SkipCharacters(s[start:], 1)
			if d.settle(start, len(s)) && d.isReached(from) {
				return d.offsets, nil
			}
		}
		if start == len(s) || d.err != nil {
			break
		}
		candidate = r.findLinear(s, start+types.SkipCharacters(s[start:], 1))
	}
	return nil, d.err
}

// isReached reports whether PostgreSQL, searching from an offset, would come to the match just settled.
// With back references it moves on from one possible end to the next, and stops short of the text's end.
func (d *division) isReached(from int) bool {
	for d.parts.refersBack && d.offsets[0] == len(d.text) {
		nearest := len(d.text)
		d.run(d.parts, from, len(d.text), anywhere, func(end int) bool {
			nearest = end
			return false
		})
		if nearest == len(d.text) {
			break
		}
		from = nearest + types.SkipCharacters(d.text[nearest:], 1)
		if from == len(d.text) {
			return false
		}
	}
	return d.err == nil
}

// findLinear returns the first match that Go's engine finds from an offset on, in the current subject.
func (r *Regex) findLinear(s string, from int) []int {
	from = r.literals.earliestStart(s, from)
	if from < 0 {
		return nil
	}
	if r.backtracker != nil {
		if offsets, ok := r.backtracker.find(from, &r.literals, r.goal); ok {
			return offsets
		}
	}
	switch {
	case from == 0 && r.parts != nil: // Settling finds the groups.
		return r.linear.FindStringIndex(s)
	case from == 0:
		return r.linear.FindStringSubmatchIndex(s)
	}
	_, size := utf8.DecodeLastRuneInString(s[:from])
	offsets := r.later.FindStringSubmatchIndex(s[from-size:])
	if offsets == nil {
		return nil
	}
	for i, offset := range offsets {
		if offset >= 0 {
			offsets[i] += from - size
		}
	}
	return offsets[2:]
}

// FindAll returns up to limit matches, or all for a negative limit. They hold until the next search.
func (r *Regex) FindAll(s string, from, limit int) ([][]int, error) {
	if err := r.begin(s); err != nil {
		return nil, err
	}
	r.allMatches = r.allMatches[:0]
	r.allOffsets = r.allOffsets[:0]
	for from <= len(s) && len(r.allMatches) != limit {
		match, err := r.findFrom(s, from)
		if match == nil {
			return r.allMatches, err
		}
		r.allOffsets = append(r.allOffsets, match...)
		r.allMatches = append(r.allMatches, r.allOffsets[len(r.allOffsets)-len(match):])
		from = match[1]
		if match[0] == match[1] {
			from += max(types.SkipCharacters(s[from:], 1), 1)
		}
	}
	return r.allMatches, nil
}

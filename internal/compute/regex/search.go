package regex

import (
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Regex is one of PostgreSQL's regular expressions, rewritten for Go's engine, which takes linear time.
// It keeps what it learns from one text for the next, so only one goroutine may use it.
type Regex struct {
	// Meter, if set, counts the steps of each search.
	Meter *meter.Meter

	linear *regexp.Regexp
	// later is linear after any one character, so that a search from the middle sees what precedes it.
	later  *regexp.Regexp
	groups int
	// weight is about the most steps that Go's engine takes for one character.
	weight int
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

	// settled has the offsets that settling finds. Each search uses it again.
	settled []int
}

// searchLimit bounds the settling of one match, which can take exponential time.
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
	if !r.hasShortcuts && !r.isSlow(s) {
		return r.linear.MatchString(s), nil
	}
	if !r.hasShortcuts {
		return r.linear.MatchReader(r.metered(s)), nil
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
	r.Meter.Step(len(s))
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
		r.backtracker.begin(s, r.Meter)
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
	case from == 0 && r.parts != nil && !r.isSlow(s): // Settling finds the groups.
		return r.linear.FindStringIndex(s)
	case from == 0:
		return r.findWith(r.linear, s)
	}
	_, size := utf8.DecodeLastRuneInString(s[:from])
	offsets := r.findWith(r.later, s[from-size:])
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

// isSlow reports whether Go's engine could take so long over a text that it must be stopped on the way.
func (r *Regex) isSlow(s string) bool {
	const mostSteps = 1 << 17
	return len(s)*r.weight > mostSteps
}

func (r *Regex) findWith(engine *regexp.Regexp, s string) []int {
	if r.isSlow(s) {
		return engine.FindReaderSubmatchIndex(r.metered(s))
	}
	r.Meter.Step(len(s))
	return engine.FindStringSubmatchIndex(s)
}

// meteredText gives Go's engine a text one character at a time, which is the only way to stop it.
type meteredText struct {
	*Regex
	rest string
}

func (r *Regex) metered(s string) *meteredText { return &meteredText{r, s} }

func (t *meteredText) ReadRune() (character rune, size int, _ error) {
	if t.rest == "" {
		return 0, 0, io.EOF
	}
	t.Meter.Step(t.weight)
	character, size = utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return character, size, nil
}

// All yields the matches from an offset on, or an error and no more. Each match holds until the next.
func (r *Regex) All(s string, from int) iter.Seq2[[]int, error] {
	return func(yield func([]int, error) bool) {
		const matchSteps = 64
		var match []int
		err := r.begin(s)
		for at := from; err == nil && at <= len(s); {
			r.Meter.Step(matchSteps)
			match, err = r.findFrom(s, at)
			if match == nil {
				break
			}
			at = match[1]
			if match[0] == match[1] {
				at += max(types.SkipCharacters(s[at:], 1), 1)
			}
			if !yield(match, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

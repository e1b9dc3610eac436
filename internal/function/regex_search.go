package function

import (
	"regexp"
	"regexp/syntax"
	"sort"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"

	"github.com/pggateway/pggateway/internal/pgerr"
)

// regex is one of PostgreSQL's regular expressions, rewritten for Go's engine, which takes linear
// time, or for a backtracking one if it has look-arounds, word boundaries or back references.
type regex struct {
	linear *regexp.Regexp
	// later is linear after any one character, so that a search from the middle sees what precedes it.
	later        *regexp.Regexp
	backtracking *regexp2.Regexp
	groups       int
	// parts is set for a linear pattern whose matches need settling, and flags compiles them.
	parts *regexPart
	flags syntax.Flags
	// text is the last that backtracking searched, as its runes and the offset of each and of the end.
	text    string
	runes   []rune
	offsets []int
}

// searchLimit bounds one search, which no cancel can interrupt.
const searchLimit = 2 * time.Second

var errSlowRegex = pgerr.New(pgerr.ProgramLimitExceeded, "regular expression is too complex: one match took more than %s", searchLimit)

func (r *regex) matches(s string) (bool, error) {
	if r.linear != nil {
		return r.linear.MatchString(s), nil
	}
	matched, err := r.backtracking.MatchString(s)
	return checked(matched, err == nil, errSlowRegex)
}

// find returns the byte offsets of the first match at or after from, and of its groups, or nil.
func (r *regex) find(s string, from int) ([]int, error) {
	if r.linear == nil {
		return r.findBacktracking(s, from)
	}
	offsets := r.findLinear(s, from)
	if offsets == nil || r.parts == nil {
		return offsets, nil
	}
	d := division{text: s, flags: r.flags, deadline: time.Now().Add(searchLimit), offsets: offsets}
	if d.settle(r.parts); d.err != nil {
		return nil, d.err
	}
	return offsets, nil
}

func (r *regex) findLinear(s string, from int) []int {
	if from == 0 {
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

func (r *regex) findBacktracking(s string, from int) (offsets []int, _ error) {
	if r.offsets == nil || r.text != s {
		r.text, r.runes, r.offsets = s, r.runes[:0], r.offsets[:0]
		for at, c := range s {
			r.runes, r.offsets = append(r.runes, c), append(r.offsets, at)
		}
		r.offsets = append(r.offsets, len(s))
	}
	match, err := r.backtracking.FindRunesMatchStartingAt(r.runes, sort.SearchInts(r.offsets, from))
	if match == nil || err != nil {
		return checked(offsets, err == nil, errSlowRegex)
	}
	for _, group := range match.Groups() {
		if len(group.Captures) == 0 {
			offsets = append(offsets, -1, -1)
		} else {
			offsets = append(offsets, r.offsets[group.Index], r.offsets[group.Index+group.Length])
		}
	}
	return offsets, nil
}

// findAll returns up to limit matches, or all for a negative limit.
func (r *regex) findAll(s string, from, limit int) (matches [][]int, _ error) {
	for from <= len(s) && len(matches) != limit {
		match, err := r.find(s, from)
		if match == nil {
			return matches, err
		}
		if matches, from = append(matches, match), match[1]; match[0] == match[1] {
			from += max(skip(s[from:], 1), 1)
		}
	}
	return matches, nil
}

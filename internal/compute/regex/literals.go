package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/types"
)

// literals is the plain text in a pattern. Searching for it is many times as fast as running an automaton.
type literals struct {
	// prefix starts every match, and required is the longest other text that every match contains. Either may be empty.
	prefix, required string
	// atStart is set if a match can start only where the text does.
	atStart bool
}

func findLiterals(tree *syntax.Regexp, program *syntax.Prog) literals {
	l := literals{atStart: program.StartCond()&syntax.EmptyBeginText != 0}
	l.prefix, _ = program.Prefix()
	// One byte rules out too few texts to be worth a search of its own.
	if required := requiredText(tree); len(required) > max(len(l.prefix), 1) {
		l.required = required
	}
	return l
}

func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		// The replacement character also matches a byte that is not UTF-8.
		if tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) {
			return string(tree.Rune)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range tree.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// earliestStart returns an offset, from the given one on, before which no match starts. It is -1 if none can.
func (l *literals) earliestStart(s string, from int) int {
	if l.atStart {
		if from > 0 {
			return -1
		}
		return 0
	}
	if l.prefix != "" {
		skipped := types.Index(s[from:], l.prefix)
		if skipped < 0 {
			return -1
		}
		from += skipped
	}
	if l.required != "" && types.Index(s[from:], l.required) < 0 {
		return -1
	}
	return from
}

// RequiredText returns some text that every match contains, and that is worth searching for. It may be empty.
func (r *Regex) RequiredText() string {
	switch l := r.literals; {
	case r.approximate || l.atStart:
		return ""
	case l.required != "":
		return l.required
	default:
		return l.prefix
	}
}

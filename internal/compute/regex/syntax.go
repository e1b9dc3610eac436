package regex

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/invariants"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Source is a pattern with its flags, such as i for ignoring case.
type Source struct{ Pattern, Flags string }

func errRegex(reason string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var embeddedOptions = regexp.MustCompile(`^\(\?([a-z]+)\)`)

const (
	maxBracketDepth    = 1000
	maxTranslatedBytes = 32 * types.MaxPatternBytes
)

var errComplexRegex = errRegex("regular expression is too complex")

// Compile reads one of PostgreSQL's advanced regular expressions.
func Compile(source Source) (*Regex, error) {
	if len(source.Pattern) > types.MaxPatternBytes {
		return nil, types.ErrLongPattern
	}
	pattern := strings.TrimPrefix(source.Pattern, "***:")
	flags := source.Flags
	if literal, ok := strings.CutPrefix(pattern, "***="); ok {
		pattern, flags = literal, flags+"q"
	} else if m := embeddedOptions.FindStringSubmatch(pattern); m != nil && !strings.Contains(flags, "q") {
		pattern = pattern[len(m[0]):]
		flags = flags + m[1]
	}
	t := translator{groupTokens: map[int][]string{}}
	for _, flag := range flags {
		switch flag {
		case 'i', 'c':
			t.foldCase = flag == 'i'
		case 'n', 'm', 'p', 'w', 's':
			t.stopAtNewline = flag != 'w' && flag != 's'
			t.anchorLines = flag != 'p' && flag != 's'
		case 'x', 't':
			t.expanded = flag == 'x'
		case 'q':
			pattern = regexp.QuoteMeta(pattern)
		case 'g':
		case 'b', 'e':
			return nil, pgerr.Unsupported(`the regular expression option "%c"`, flag)
		default:
			return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	if err := t.translate(pattern); err != nil {
		return nil, err
	}
	return t.compile()
}

type translator struct {
	foldCase, stopAtNewline, anchorLines, expanded bool

	tokens       []string
	size, groups int
	// open has the brackets that are not closed yet, and groupTokens the tokens of each group that is.
	open        []openBracket
	groupTokens map[int][]string
	constraints []*lookaround
	refersBack  bool
}

type openBracket struct {
	// start is the position of its token, and group its number if it captures.
	start, group int
}

func (t *translator) compile() (_ *Regex, err error) {
	text := strings.Join(t.tokens, "")
	r := Regex{flags: syntax.Perl, groups: t.groups, constraints: t.constraints, approximate: t.refersBack || t.constraints != nil}
	r.weight = 1 + len(t.tokens)
	if t.foldCase {
		text = "(?i:" + text + ")"
		r.flags = r.flags | syntax.FoldCase
	}
	if r.linear, err = regexp.Compile(text); err == nil {
		r.later, err = regexp.Compile("(?s:.)(" + text + ")")
	}
	if err != nil {
		return nil, errRegexSyntax(err)
	}
	whole, err := parseParts(t.tokens)
	if err != nil {
		return nil, err
	}
	if r.approximate || needsSettling(whole) {
		r.parts = whole
	}
	if r.approximate || r.parts == nil || r.parts.prefers != shortest {
		r.goal = longestMatch
		r.linear.Longest()
		r.later.Longest()
	}
	r.settled = make([]int, 2*r.groups+2)
	r.whole = &patternPart{tokens: t.tokens}
	if !invariants.Enabled { // Those tests have short texts, and should take the shortcuts too.
		r.plainBytes = firstPlainBytes
	}
	return &r, nil
}

func errRegexSyntax(err error) error {
	return errRegex(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
}

const wordClass = `\p{L}\p{Nd}_`

var (
	characterClasses = map[string]string{
		"alpha": `\p{L}`, "alnum": `\p{L}0-9`, "digit": "0-9", "lower": `\p{Ll}`, "upper": `\p{Lu}`, "space": `\t-\r\p{Z}`,
		"blank": `\t\p{Zs}`, "punct": `\p{P}\p{S}`, "xdigit": "0-9A-Fa-f", "cntrl": `\p{Cc}`, "ascii": `\x00-\x7f`, "word": wordClass,
		"graph": `\p{L}\p{M}\p{N}\p{P}\p{S}`, "print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
	}
	classEscapes   = map[rune]string{'d': "digit", 's': "space", 'w': "word"}
	controlEscapes = map[rune]rune{'a': 7, 'b': 8, 'B': '\\', 'e': 27, 'f': 12, 'n': 10, 'r': 13, 't': 9, 'v': 11}
	octalEscape    = regexp.MustCompile(`^(?:[0-3][0-7]{0,2}|[4-7][0-7]?)`)
	collatingName  = regexp.MustCompile(`^\[(?:\..+?\.|=.+?=)\]`)
	bound          = regexp.MustCompile(`^\{\d+(,\d*)?\}`)
	numericEscape  = regexp.MustCompile(`^(?:u([[:xdigit:]]{4})|U([[:xdigit:]]{8})|x([[:xdigit:]]+))`)
	specialGroup   = regexp.MustCompile(`^\(\?(:|<?[=!])`)
)

func (t *translator) translate(s string) (err error) {
	for s != "" && err == nil {
		r, size := utf8.DecodeRuneInString(s)
		token := s[:size]
		switch {
		case t.expanded && unicode.IsSpace(r):
			token = ""
		case t.expanded && r == '#':
			token = ""
			size = strings.IndexByte(s+"\n", '\n')
		case strings.HasPrefix(s, "[[:<:]]"):
			token = t.constrain(&lookaround{boundary: 'm'})
			size = 7
		case strings.HasPrefix(s, "[[:>:]]"):
			token = t.constrain(&lookaround{boundary: 'M'})
			size = 7
		case r == '[':
			token, size, err = t.bracket(s)
		case r == '\\':
			token, size, err = t.escape(s, false)
		case strings.HasPrefix(s, "(?#"):
			token = ""
			size = strings.IndexByte(s, ')') + 1
			size = cmp.Or(size, len(s))
		case strings.HasPrefix(s, "(?"):
			token = specialGroup.FindString(s)
			if token == "" {
				return errRegex("quantifier operand invalid")
			}
			size = len(token)
			t.open = append(t.open, openBracket{start: len(t.tokens)})
		case r == '(':
			token = t.openGroup()
		case r == ')':
			token, err = t.closeBracket()
		case r == '.' && !t.stopAtNewline:
			token = "(?s:.)"
		case r == '$' && !t.anchorLines:
			token = `\z`
		case (r == '^' || r == '$') && t.anchorLines:
			token = "(?m:" + token + ")"
		case r == '*' || r == '+' || r == '?' || r == '{' && bound.MatchString(s):
			size = max(len(bound.FindString(s)), 1)
			if strings.HasPrefix(s[size:], "?") {
				size++
			}
			token = s[:size]
			err = t.checkQuantifier(s[:size])
		}
		s = s[size:]
		t.size = t.size + len(token)
		if t.size > maxTranslatedBytes || len(t.open) > maxBracketDepth {
			return errComplexRegex
		}
		if token != "" {
			t.tokens = append(t.tokens, token)
		}
	}
	if err == nil && len(t.open) > 0 {
		return errUnbalancedRegex
	}
	return err
}

var errUnbalancedRegex = errRegex("parentheses () not balanced")

func (t *translator) checkQuantifier(token string) error {
	const maxRepeats = 255
	if len(t.tokens) == 0 || isConstraintToken(t.tokens[len(t.tokens)-1]) {
		return errRegex("quantifier operand invalid")
	}
	if least, most, _, _ := parseQuantifier(token); max(least, most) > maxRepeats {
		return errRegex("invalid repetition count(s)")
	}
	return nil
}

func isLookAround(token string) bool { return token != "(" && token != "(?:" }

func (t *translator) inLookAround() bool {
	return slices.ContainsFunc(t.open, func(b openBracket) bool { return isLookAround(t.tokens[b.start]) })
}

// openGroup starts a group, which captures unless it is within a look-around.
func (t *translator) openGroup() string {
	if t.inLookAround() {
		t.open = append(t.open, openBracket{start: len(t.tokens)})
		return "(?:"
	}
	t.groups++
	t.open = append(t.open, openBracket{start: len(t.tokens), group: t.groups})
	return "("
}

// closeBracket ends a group, or replaces all of a look-around by the token of its constraint.
func (t *translator) closeBracket() (string, error) {
	if len(t.open) == 0 {
		return "", errUnbalancedRegex
	}
	bracket := t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	opener := t.tokens[bracket.start]
	inner := t.tokens[bracket.start+1:]
	if !isLookAround(opener) {
		t.groupTokens[bracket.group] = inner
		return ")", nil
	}
	t.tokens = t.tokens[:bracket.start]
	if _, err := syntax.Parse(strings.Join(inner, ""), syntax.Perl); err != nil {
		return "", errRegexSyntax(err)
	}
	return t.constrain(&lookaround{
		pattern: &patternPart{tokens: slices.Clone(inner)}, behind: strings.Contains(opener, "<"), negated: strings.HasSuffix(opener, "!"),
	}), nil
}

// Go's syntax has no constraints and no back references. Each is written as a named group that matches
// at least what it does: nothing for a constraint, and the pattern of the group for a reference.
const (
	constraintName = "constraint"
	constraintMark = "(?P<" + constraintName
	referenceMark  = "(?P<reference"
)

func (t *translator) constrain(c *lookaround) string {
	t.constraints = append(t.constraints, c)
	return fmt.Sprintf("%s%d>)", constraintMark, len(t.constraints)-1)
}

func isConstraintToken(token string) bool {
	return strings.HasPrefix(token, constraintMark) || slices.Contains([]string{"^", `\A`, `\z`, "(?m:^)", "(?m:$)"}, token)
}

func (t *translator) backReference(group int) (string, error) {
	tokens, closed := t.groupTokens[group]
	if !closed || t.inLookAround() {
		return "", errRegex("invalid backreference number")
	}
	t.refersBack = true
	return fmt.Sprintf("%s%d>%s)", referenceMark, group, strings.Join(slices.DeleteFunc(slices.Clone(tokens), isConstraintToken), "")), nil
}

func literalRune(r rune) string {
	if r < utf8.RuneSelf {
		return fmt.Sprintf(`\x%02x`, r)
	}
	return string(r)
}

func (t *translator) escape(s string, inBracket bool) (token string, size int, err error) {
	r, size := utf8.DecodeRuneInString(s[1:])
	size++
	control, isControl := controlEscapes[r]
	switch class := characterClasses[classEscapes[unicode.ToLower(r)]]; {
	case len(s) == 1:
	case r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return literalRune(r), size, nil
	case isControl:
		return literalRune(control), size, nil
	case r == 'c' && len(s) > 2 && s[2] < utf8.RuneSelf:
		return literalRune(rune(s[2] & 0x1f)), 3, nil
	case unicode.IsDigit(r):
		return t.numberEscape(s, inBracket)
	case class != "" && inBracket && unicode.IsUpper(r):
		return complement(class), size, nil
	case class != "" && inBracket:
		return class, size, nil
	case class != "" && unicode.IsUpper(r):
		return "[^" + class + "]", size, nil
	case class != "":
		return "[" + class + "]", size, nil
	case numericEscape.MatchString(s[1:]):
		m := numericEscape.FindString(s[1:])
		if _, err := fmt.Sscanf(m[1:], "%x", &r); err == nil {
			return literalRune(r), 1 + len(m), nil
		}
	case inBracket:
	case r == 'A':
		return `\A`, size, nil
	case r == 'Z':
		return `\z`, size, nil
	case strings.ContainsRune("mMyY", r):
		return t.constrain(&lookaround{boundary: r}), size, nil
	}
	return "", 0, errRegexEscape
}

var errRegexEscape = errRegex(`invalid escape \ sequence`)

// numberEscape reads a back reference, or a character's octal code if the digits cannot be one.
func (t *translator) numberEscape(s string, inBracket bool) (token string, size int, _ error) {
	group, rest := types.CutNumber(s[1:])
	size = len(s) - len(rest)
	if s[1] != '0' && (size == 2 || group <= t.groups) {
		if inBracket {
			return "", 0, errRegexEscape
		}
		token, err := t.backReference(group)
		return token, size, err
	}
	digits := octalEscape.FindString(s[1:])
	code, err := strconv.ParseUint(digits, 8, 8)
	if err != nil {
		return "", 0, errRegexEscape
	}
	return literalRune(rune(code)), 1 + len(digits), nil
}

// complement spells out the characters that a class lacks, for use among others in a bracket.
func complement(class string) string {
	tree, _ := syntax.Parse("[^"+class+"]", syntax.Perl) // The classes are all valid.
	var ranges strings.Builder
	for ends := range slices.Chunk(tree.Rune, 2) {
		ranges.WriteString(literalRune(ends[0]) + "-" + literalRune(ends[1]))
	}
	return ranges.String()
}

func (t *translator) bracket(s string) (_ string, at int, err error) {
	out, first := "[", 1
	if strings.HasPrefix(s, "[^") {
		out, first = "[^", 2
		if t.stopAtNewline {
			out += `\n`
		}
	}
	for at = first; at < len(s); {
		r, size := utf8.DecodeRuneInString(s[at:])
		token := literalRune(r)
		switch name, _, closed := strings.Cut(s[at:], ":]"); {
		case r == ']' && at > first:
			return out + "]", at + 1, nil
		case r == '-' && at > first && !strings.HasPrefix(s[at:], "-]"):
			token = "-"
		case r == '\\':
			if token, size, err = t.escape(s[at:], true); err != nil {
				return "", 0, err
			}
		case r == '[' && collatingName.MatchString(s[at:]):
			size = len(collatingName.FindString(s[at:]))
			name := []rune(s[at+2 : at+size-2])
			token = literalRune(name[0])
			if len(name) > 1 {
				return "", 0, pgerr.Unsupported("a character's name in a regular expression")
			}
		case closed && strings.HasPrefix(name, "[:"):
			token = characterClasses[name[2:]]
			size = len(name) + 2
			if token == "" {
				return "", 0, errRegex("invalid character class")
			}
		}
		out, at = out+token, at+size
		if len(out) > types.MaxPatternBytes {
			return "", 0, errComplexRegex
		}
	}
	return "", 0, errRegex("brackets [] not balanced")
}

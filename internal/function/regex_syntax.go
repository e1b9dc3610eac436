package function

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

	"github.com/dlclark/regexp2"

	"github.com/pggateway/pggateway/internal/pgerr"
)

type regexKey struct{ pattern, flags string }

func errRegex(reason string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var embeddedOptions = regexp.MustCompile(`^\(\?([a-z]+)\)`)

const (
	maxPatternBytes    = 128 << 10
	maxTranslatedBytes = 32 * maxPatternBytes
)

var errComplexRegex = errRegex("regular expression is too complex")

var errLongPattern = pgerr.New(pgerr.ProgramLimitExceeded, "a pattern or template can have at most %d bytes", maxPatternBytes)

func compileRegex(key regexKey) (*regex, error) {
	if len(key.pattern) > maxPatternBytes {
		return nil, errLongPattern
	}
	pattern, flags := strings.TrimPrefix(key.pattern, "***:"), key.flags
	if literal, ok := strings.CutPrefix(pattern, "***="); ok {
		pattern, flags = literal, flags+"q"
	} else if m := embeddedOptions.FindStringSubmatch(pattern); m != nil && !strings.Contains(flags, "q") {
		pattern, flags = pattern[len(m[0]):], flags+m[1]
	}
	var t regexTranslator
	for _, flag := range flags {
		switch flag {
		case 'i', 'c':
			t.foldCase = flag == 'i'
		case 'n', 'm', 'p', 'w', 's':
			t.stopAtNewline, t.anchorLines = flag != 'w' && flag != 's', flag != 'p' && flag != 's'
		case 'x', 't':
			t.expanded = flag == 'x'
		case 'q':
			pattern = regexp.QuoteMeta(pattern)
		case 'g':
		case 'b', 'e':
			return nil, pgerr.Unsupported(`the regular expression option "%c"`, flag)
		default:
			return nil, errInvalid(`invalid regular expression option: "%c"`, flag)
		}
	}
	if err := t.translate(pattern); err != nil {
		return nil, err
	}
	return t.compile()
}

type regexTranslator struct {
	foldCase, stopAtNewline, anchorLines, expanded bool

	tokens       []string
	size, groups int
	backtracks   bool
}

func (t *regexTranslator) compile() (_ *regex, err error) {
	text, r := strings.Join(t.tokens, ""), regex{flags: syntax.Perl}
	if t.foldCase {
		text, r.flags = "(?i:"+text+")", r.flags|syntax.FoldCase
	}
	if t.backtracks {
		if r.backtracking, err = regexp2.Compile(text, regexp2.None); err != nil {
			return nil, errRegex("invalid syntax")
		}
		r.backtracking.MatchTimeout, r.groups = searchLimit, len(r.backtracking.GetGroupNumbers())-1
		return &r, nil
	}
	if r.linear, err = regexp.Compile(text); err == nil {
		r.later, err = regexp.Compile("(?s:.)(" + text + ")")
	}
	if err != nil {
		return nil, errRegex(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	r.groups, r.parts = r.linear.NumSubexp(), partsToSettle(t.tokens)
	if r.parts == nil || r.parts.prefers != shortest {
		r.linear.Longest()
		r.later.Longest()
	}
	return &r, nil
}

const (
	wordClass = `\p{L}\p{Nd}_`
	word      = "[" + wordClass + "]"
	wordStart = "(?<!" + word + ")(?=" + word + ")"
	wordEnd   = "(?<=" + word + ")(?!" + word + ")"
)

var (
	characterClasses = map[string]string{
		"alpha": `\p{L}`, "alnum": `\p{L}0-9`, "digit": "0-9", "lower": `\p{Ll}`, "upper": `\p{Lu}`, "space": `\t-\r\p{Z}`,
		"blank": `\t\p{Zs}`, "punct": `\p{P}\p{S}`, "xdigit": "0-9A-Fa-f", "cntrl": `\p{Cc}`, "ascii": `\x00-\x7f`, "word": wordClass,
		"graph": `\p{L}\p{M}\p{N}\p{P}\p{S}`, "print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
	}
	classEscapes    = map[rune]string{'d': "digit", 's': "space", 'w': "word"}
	boundaryEscapes = map[rune]string{
		'm': wordStart, 'M': wordEnd, 'y': "(?:" + wordStart + "|" + wordEnd + ")", 'Y': "(?!" + wordStart + "|" + wordEnd + ")",
	}
	controlEscapes = map[rune]rune{'a': 7, 'b': 8, 'B': '\\', 'e': 27, 'f': 12, 'n': 10, 'r': 13, 't': 9, 'v': 11}
	octalEscape    = regexp.MustCompile(`^(?:[0-3][0-7]{0,2}|[4-7][0-7]?)`)
	collatingName  = regexp.MustCompile(`^\[(?:\..+?\.|=.+?=)\]`)
	bound          = regexp.MustCompile(`^\{\d+(,\d*)?\}`)
	numericEscape  = regexp.MustCompile(`^(?:u([[:xdigit:]]{4})|U([[:xdigit:]]{8})|x([[:xdigit:]]+))`)
	specialGroup   = regexp.MustCompile(`^\(\?(:|<?[=!])`)
)

func (t *regexTranslator) translate(s string) (err error) {
	for s != "" && err == nil {
		r, size := utf8.DecodeRuneInString(s)
		token := s[:size]
		switch {
		case t.expanded && unicode.IsSpace(r):
			token = ""
		case t.expanded && r == '#':
			token, size = "", strings.IndexByte(s+"\n", '\n')
		case strings.HasPrefix(s, "[[:<:]]"):
			token, size, t.backtracks = wordStart, 7, true
		case strings.HasPrefix(s, "[[:>:]]"):
			token, size, t.backtracks = wordEnd, 7, true
		case r == '[':
			token, size, err = t.bracket(s)
		case r == '\\':
			token, size, err = t.escape(s, false)
		case strings.HasPrefix(s, "(?#"):
			token, size = "", strings.IndexByte(s, ')')+1
			size = cmp.Or(size, len(s))
		case strings.HasPrefix(s, "(?"):
			if token = specialGroup.FindString(s); token == "" {
				return errRegex("quantifier operand invalid")
			}
			size, t.backtracks = len(token), t.backtracks || token != "(?:"
		case r == '(':
			t.groups++
		case r == '.' && !t.stopAtNewline:
			token = "(?s:.)"
		case r == '$' && !t.anchorLines:
			token = `\z`
		case (r == '^' || r == '$') && t.anchorLines:
			token = "(?m:" + token + ")"
		case r == '*' || r == '+' || r == '?' || r == '{' && bound.MatchString(s):
			if size = max(len(bound.FindString(s)), 1); strings.HasPrefix(s[size:], "?") {
				size++
			}
			token = s[:size]
		}
		if s, t.size = s[size:], t.size+len(token); t.size > maxTranslatedBytes {
			return errComplexRegex
		} else if token != "" {
			t.tokens = append(t.tokens, token)
		}
	}
	return err
}

func literalRune(r rune) string {
	if r < utf8.RuneSelf {
		return fmt.Sprintf(`\x%02x`, r)
	}
	return string(r)
}

func (t *regexTranslator) escape(s string, inBracket bool) (token string, size int, err error) {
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
	case boundaryEscapes[r] != "":
		t.backtracks = true
		return boundaryEscapes[r], size, nil
	}
	return "", 0, errRegexEscape
}

var errRegexEscape = errRegex(`invalid escape \ sequence`)

// numberEscape reads a back reference, or a character's octal code if the digits cannot be one.
func (t *regexTranslator) numberEscape(s string, inBracket bool) (token string, size int, _ error) {
	group, rest := cutNumber(s[1:])
	if size = len(s) - len(rest); s[1] != '0' && (size == 2 || group <= t.groups) {
		if t.backtracks = true; inBracket {
			return "", 0, errRegexEscape
		}
		return "(?:" + s[:size] + ")", size, nil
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

func (t *regexTranslator) bracket(s string) (_ string, at int, err error) {
	out, first := "[", 1
	if strings.HasPrefix(s, "[^") {
		if out, first = "[^", 2; t.stopAtNewline {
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
			if token = literalRune(name[0]); len(name) > 1 {
				return "", 0, pgerr.Unsupported("a character's name in a regular expression")
			}
		case closed && strings.HasPrefix(name, "[:"):
			if token, size = characterClasses[name[2:]], len(name)+2; token == "" {
				return "", 0, errRegex("invalid character class")
			}
		}
		if out, at = out+token, at+size; len(out) > maxPatternBytes {
			return "", 0, errComplexRegex
		}
	}
	return "", 0, errRegex("brackets [] not balanced")
}

// similarToRegex rewrites a SIMILAR TO pattern. The part between escaped double quotes is captured.
func similarToRegex(pattern, escape string) (string, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return "", errLongEscape
	} else if len(pattern) > maxPatternBytes {
		return "", errLongPattern
	}
	out, quotes, escaped := []byte("^(?:"), 0, false
	// depth counts open brackets, and members is where the outer one's characters start.
	depth, members := 0, 0
	for at, r := range pattern {
		token, inBracket := string(r), depth > 0
		switch {
		case escaped && r == '"' && !inBracket:
			if quotes++; quotes > 2 {
				return "", pgerr.New(pgerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			token, escaped = [...]string{1: "){1,1}?(", 2: "){1,1}(?:"}[quotes], false
		case escaped:
			token, escaped = `\`+token, false
		case token == escape:
			token, escaped = "", true
		case r == '\\' || !inBracket && strings.ContainsRune(".^$", r):
			token = `\` + token
		case r == '[' && !inBracket:
			depth, members = 1, len(pattern)-len(strings.TrimPrefix(pattern[at+1:], "^"))
		case r == '[':
			depth++
		case inBracket:
			depth -= int(boolToInt(r == ']' && at > members))
		case r == '%':
			token = ".*"
		case r == '_':
			token = "."
		case r == '(':
			token = "(?:"
		}
		out = append(out, token...)
	}
	return string(out) + ")$", nil
}

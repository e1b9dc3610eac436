package function

import (
	"fmt"
	"regexp"
	"sort"
	"strings"
	"time"
	"unicode"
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
	// text is the last that backtracking searched, as its runes and the offset of each and of the end.
	text    string
	runes   []rune
	offsets []int
}

type regexKey struct{ pattern, flags string }

// backtrackingLimit bounds one search, which no cancel can interrupt.
const backtrackingLimit = 2 * time.Second

func errRegex(reason string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var embeddedOptions = regexp.MustCompile(`^\(\?([a-z]+)\)`)

const maxPatternBytes = 128 << 10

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

	out strings.Builder
	// shortest is set if the first quantifier is not greedy, which then holds for the whole match.
	quantified, shortest, backtracks bool
}

func (t *regexTranslator) compile() (_ *regex, err error) {
	text := t.out.String()
	if t.foldCase {
		text = "(?i:" + text + ")"
	}
	var r regex
	if t.backtracks {
		if r.backtracking, err = regexp2.Compile(text, regexp2.None); err != nil {
			return nil, errRegex("invalid syntax")
		}
		r.backtracking.MatchTimeout, r.groups = backtrackingLimit, len(r.backtracking.GetGroupNumbers())-1
		return &r, nil
	}
	if r.linear, err = regexp.Compile(text); err == nil {
		r.later, err = regexp.Compile("(?s:.)(" + text + ")")
	}
	if err != nil {
		return nil, errRegex(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if r.groups = r.linear.NumSubexp(); !t.shortest {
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
	controlEscapes = map[rune]rune{'a': 7, 'b': 8, 'B': '\\', 'e': 27, 'f': 12, 'n': 10, 'r': 13, 't': 9, 'v': 11, '0': 0}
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
		case strings.HasPrefix(s, "(?"):
			if token = specialGroup.FindString(s); token == "" {
				return errRegex("quantifier operand invalid")
			}
			size, t.backtracks = len(token), t.backtracks || token != "(?:"
		case r == '.' && !t.stopAtNewline:
			token = "(?s:.)"
		case r == '$' && !t.anchorLines:
			token = `\z`
		case (r == '^' || r == '$') && t.anchorLines:
			token = "(?m:" + token + ")"
		case r == '*' || r == '+' || r == '?' || r == '{' && bound.MatchString(s):
			size = max(len(bound.FindString(s)), 1)
			if token = s[:size]; !t.quantified && (r != '{' || strings.Contains(token, ",")) {
				t.quantified, t.shortest = true, strings.HasPrefix(s[size:], "?")
			}
		}
		t.out.WriteString(token)
		s = s[size:]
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
	case class != "" && inBracket && unicode.IsUpper(r):
		return s[:size], size, nil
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
	case unicode.IsDigit(r):
		t.backtracks = true
		return "(?:" + s[:size] + ")", size, nil
	}
	return "", 0, errRegex(`invalid escape \ sequence`)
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
		case closed && strings.HasPrefix(name, "[:"):
			if token, size = characterClasses[name[2:]], len(name)+2; token == "" {
				return "", 0, errRegex("invalid character class")
			}
		}
		out, at = out+token, at+size
	}
	return "", 0, errRegex("brackets [] not balanced")
}

var errSlowRegex = pgerr.New(pgerr.ProgramLimitExceeded, "regular expression is too complex: one match took more than %s", backtrackingLimit)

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
	} else if from == 0 {
		return r.linear.FindStringSubmatchIndex(s), nil
	}
	_, size := utf8.DecodeLastRuneInString(s[:from])
	offsets := r.later.FindStringSubmatchIndex(s[from-size:])
	if offsets == nil {
		return nil, nil
	}
	for i, offset := range offsets {
		if offset >= 0 {
			offsets[i] += from - size
		}
	}
	return offsets[2:], nil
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

// similarToRegex rewrites a SIMILAR TO pattern. The part between escaped double quotes is captured.
func similarToRegex(pattern, escape string) (string, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return "", errLongEscape
	} else if len(pattern) > maxPatternBytes {
		return "", errLongPattern
	}
	out, quotes, escaped, inBracket := "^(?:", 0, false, false
	for _, r := range pattern {
		token := string(r)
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
		case inBracket || r == '[':
			inBracket = r != ']' || strings.HasSuffix(out, ":")
		case r == '%':
			token = ".*"
		case r == '_':
			token = "."
		case r == '(':
			token = "(?:"
		}
		out += token
	}
	return out + ")$", nil
}

package types

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

type pathTokenKind uint8

const (
	pathEnd pathTokenKind = iota
	pathSymbol
	pathWord
	pathString
	pathVariable
	pathInteger
	pathNumber
)

type pathToken struct {
	kind pathTokenKind
	// text has its escapes resolved.
	text string
}

// pathPunctuation is what ends a word.
const pathPunctuation = "?%$.[]{}()|&!=<>@#,*:-+/\" \t\n\r\f"

const pathDigits = `\d(?:_?\d)*`

var (
	pathBlanks  = regexp.MustCompile(`^(?:[ \t\n\r\f]|/\*(?s:.*?)\*/)*`)
	pathNumeral = regexp.MustCompile(`^(?:(0[xX][[:xdigit:]](?:_?[[:xdigit:]])*|0[oO][0-7](?:_?[0-7])*|0[bB][01](?:_?[01])*)|` +
		`(?:(?:0|[1-9](?:_?\d)*)(?:\.(?:` + pathDigits + `)?)?|\.` + pathDigits + `)(?:[eE][+-]?` + pathDigits + `)?)`)
	pathEscape = regexp.MustCompile(`^\\(?:u([[:xdigit:]]{4})|u\{([[:xdigit:]]{1,6})\}|x([[:xdigit:]]{2})|([^ux]))`)
)

func errPathSyntax(near string) error {
	if near == "" {
		return pgerr.New(pgerr.SyntaxError, "syntax error at end of jsonpath input")
	}
	return pgerr.New(pgerr.SyntaxError, `syntax error at or near "%s" of jsonpath input`, near)
}

func startsPathWord(s string) bool { return s != "" && strings.IndexByte(pathPunctuation, s[0]) < 0 }

// cutPathToken splits off the first token of a jsonpath.
func cutPathToken(s string) (t pathToken, rest string, err error) {
	s = s[len(pathBlanks.FindString(s)):]
	if numeral := pathNumeral.FindStringSubmatch(s); numeral != nil {
		t = pathToken{pathInteger, numeral[0]}
		rest = s[len(numeral[0]):]
		if numeral[1] == "" && strings.ContainsAny(t.text, ".eE") {
			t.kind = pathNumber
		}
		if startsPathWord(rest) {
			err = pgerr.New(pgerr.SyntaxError, `trailing junk after numeric literal at or near "%s" of jsonpath input`,
				t.text+rest[:SkipCharacters(rest, 1)])
		}
		return t, rest, err
	}
	switch {
	case s == "":
		return t, "", nil
	case s[0] == '"':
		return cutPathText(pathString, s[1:], true)
	case strings.HasPrefix(s, `$"`):
		return cutPathText(pathVariable, s[2:], true)
	case s[0] == '$' && startsPathWord(s[1:]):
		return cutPathText(pathVariable, s[1:], false)
	case startsPathWord(s):
		return cutPathText(pathWord, s, false)
	case strings.HasPrefix(s, "<>"):
		return pathToken{pathSymbol, "!="}, s[2:], nil
	case len(s) > 1 && slices.Contains([]string{"&&", "||", "**", "<=", ">=", "==", "!="}, s[:2]):
		return pathToken{pathSymbol, s[:2]}, s[2:], nil
	}
	return pathToken{pathSymbol, s[:1]}, s[1:], nil
}

// cutPathText reads up to the closing quote, or to the end of a word.
func cutPathText(kind pathTokenKind, s string, quoted bool) (t pathToken, rest string, err error) {
	var text []byte
	for quoted && !strings.HasPrefix(s, `"`) || !quoted && startsPathWord(s) {
		switch {
		case s == "":
			return t, "", errPathSyntax("")
		case s[0] != '\\':
			text, s = append(text, s[0]), s[1:]
		default:
			var r rune
			if r, s, err = cutPathCharacter(s); err != nil {
				return t, "", err
			}
			text = utf8.AppendRune(text, r)
		}
	}
	if quoted {
		s = s[1:]
	}
	return pathToken{kind, string(text)}, s, nil
}

// cutPathCharacter reads an escape, or the two of a surrogate pair.
func cutPathCharacter(s string) (rune, string, error) {
	r, s, err := cutPathEscape(s)
	if err == nil && utf16.IsSurrogate(r) {
		var low rune
		if strings.HasPrefix(s, `\u`) {
			low, s, err = cutPathEscape(s)
		}
		r = utf16.DecodeRune(r, low)
		if err == nil && r == utf8.RuneError {
			err = errSyntax(JSONPath, s).WithDetail("Unicode low surrogate must follow a high surrogate.")
		}
	}
	return r, s, err
}

func cutPathEscape(s string) (rune, string, error) {
	escape := pathEscape.FindStringSubmatch(s)
	if escape == nil {
		return 0, "", errPathSyntax(s[:min(2, len(s))])
	}
	rest := s[len(escape[0]):]
	if plain := escape[4]; plain != "" {
		if i := strings.Index("bfnrtv", plain); i >= 0 {
			return rune("\b\f\n\r\t\v"[i]), rest, nil
		}
		return []rune(plain)[0], rest, nil
	}
	code, _ := strconv.ParseInt(escape[1]+escape[2]+escape[3], 16, 32) // One of them has up to six digits.
	switch {
	case code == 0:
		return 0, "", errZeroEscape
	case code > unicode.MaxRune:
		return 0, "", pgerr.New(pgerr.SyntaxError, "invalid Unicode code point")
	}
	return rune(code), rest, nil
}

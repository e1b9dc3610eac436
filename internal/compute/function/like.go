package function

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/charmap"

	"github.com/pggateway/pggateway/internal/base/bytesearch"
	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/regex"
)

func init() {
	Declare("Pattern matching",
		Def("~~(T, text) bool for text bpchar name; like(T, text) bool for text name", like(false, false)),
		Def("!~~(T, text) bool for text bpchar name", like(false, true)),
		Def("~~*(T, text) bool for text bpchar name", like(true, false)),
		Def("!~~*(T, text) bool for text bpchar name", like(true, true)),
		Def("like_escape(text, text) text", try2(likeEscape)),
		Def("~~ like(bytea, bytea) bool", likeBytes(false), Pattern{Syntax: OtherSyntax}),
		Def("!~~(bytea, bytea) bool", likeBytes(true), Pattern{Syntax: OtherSyntax, IsNegated: true}),
		Def("like_escape(bytea, bytea) bytea", try2(func(pattern, escape string) (string, error) {
			escaped, err := likeEscape(bytesAsText(pattern), bytesAsText(escape))
			data, _ := charmap.ISO8859_1.NewEncoder().String(escaped) // All its characters came from that encoding.
			return data, err
		})),
		Def("^@ starts_with(text, text) bool", map2(strings.HasPrefix)),
	)
}

// likePattern is the segments between a pattern's % signs. A segment is literal text, in which
// anyCharacter stands for _.
type likePattern struct {
	segments  []string
	wildcards bool
	// dangling marks a pattern that ends in its escape, which is an error once matching gets there.
	dangling bool
	// The probes look for the longest text between two % signs, and are nil if there is too little.
	probe, foldedProbe *bytesearch.Probe
	// lowered is the buffer that lower uses.
	lowered []byte
}

// anyCharacter is a byte that valid UTF-8 never has.
const anyCharacter = 0xff

var errDanglingEscape = pgerr.New(pgerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")

func compileLike(pattern string) (*likePattern, error) {
	var p likePattern
	var segment []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '%':
			p.segments = append(p.segments, string(segment))
			segment = segment[:0]
		case c == '_':
			segment = append(segment, anyCharacter)
			p.wildcards = true
		case c != '\\':
			segment = append(segment, c)
		case i+1 == len(pattern):
			p.segments = append(p.segments, string(append(segment, anyCharacter)))
			segment = nil
			p.dangling = true
			p.wildcards = true
		default:
			i++
			segment = append(segment, pattern[i])
		}
	}
	p.segments = append(p.segments, string(segment))
	longest := ""
	// The first and the last segments have fixed places, where they are quicker to test than to search for.
	for i := 1; i < len(p.segments)-1; i++ {
		for text := range strings.SplitSeq(p.segments[i], string([]byte{anyCharacter})) {
			if len(text) > len(longest) {
				longest = text
			}
		}
	}
	p.probe, p.foldedProbe = bytesearch.NewProbe(longest), bytesearch.NewFoldedProbe(longest)
	return &p, nil
}

func like(foldCase, negated bool) Kernel {
	return uniformly(1, func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		pattern := args[1].Text(0)
		if foldCase {
			pattern = strings.ToLower(pattern)
		}
		call.Meter.Expect(elementBytes * strings.Count(pattern, "%"))
		p, err := remember(call, pattern, compileLike)
		if err != nil {
			return err
		}
		match := p.matchLiterals
		if p.wildcards {
			match = func(s string) bool { return p.matchWildcards(call.Meter, s) }
		}
		probe := p.probe
		if foldCase {
			probe = p.foldedProbe
		}
		return testRows(call, args[0], out, probe, negated, func(s string) (bool, error) {
			if foldCase {
				s = p.lower(s)
			}
			matched := match(s)
			return checked(matched, !matched || !p.dangling, errDanglingEscape)
		})
	})
}

// bytesAsText makes a character of each byte.
func bytesAsText(data string) string {
	text, _ := charmap.ISO8859_1.NewDecoder().String(data) // Every byte is valid.
	return text
}

func likeBytes(negated bool) Kernel {
	return call2(func(call *Call, data, pattern string) (bool, error) {
		p, err := remember(call, bytesAsText(pattern), compileLike)
		if err != nil {
			return false, err
		}
		matched := p.matchWildcards(call.Meter, bytesAsText(data))
		return checked(matched != negated, !matched || !p.dangling, errDanglingEscape)
	})
}

func (p *likePattern) lower(s string) string {
	p.lowered = types.AppendLower(p.lowered[:0], s)
	return unsafe.String(unsafe.SliceData(p.lowered), len(p.lowered))
}

func (p *likePattern) matchLiterals(s string) bool {
	last := len(p.segments) - 1
	prefix, suffix := p.segments[0], p.segments[last]
	if last == 0 {
		return s == prefix
	}
	if len(s) < len(prefix)+len(suffix) || prefix != "" && s[:len(prefix)] != prefix || suffix != "" && s[len(s)-len(suffix):] != suffix {
		return false
	}
	s = s[len(prefix) : len(s)-len(suffix)]
	for _, segment := range p.segments[1:last] {
		at := types.Index(s, segment)
		if at < 0 {
			return false
		}
		s = s[at+len(segment):]
	}
	return true
}

// matchWildcards places each segment as early as it fits, which never loses a match.
func (p *likePattern) matchWildcards(m *meter.Meter, s string) bool {
	last := len(p.segments) - 1
	for i, segment := range p.segments {
		if i == last && i > 0 && segment == "" {
			return true
		}
		literal := segment
		if end := strings.IndexByte(segment, anyCharacter); end >= 0 {
			literal = segment[:end]
		}
		for {
			if i > 0 {
				skipped := types.Index(s, literal)
				if skipped < 0 {
					return false
				}
				s = s[skipped:]
			}
			if rest, ok := cutSegment(s, segment); ok && (i < last || rest == "") {
				s = rest
				break
			}
			if i == 0 || s == "" {
				return false
			}
			m.Step(len(segment))
			_, size := utf8.DecodeRuneInString(s)
			s = s[size:]
		}
	}
	return true
}

func cutSegment(s, segment string) (rest string, ok bool) {
	for _, c := range []byte(segment) {
		size := 1
		if s == "" || c != anyCharacter && c != s[0] {
			return "", false
		}
		if c == anyCharacter {
			_, size = utf8.DecodeRuneInString(s)
		}
		s = s[size:]
	}
	return s, true
}

// likeEscape rewrites a pattern to have the backslash as its escape.
func likeEscape(pattern, escape string) (string, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return "", regex.ErrLongEscape
	}
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped:
			escaped = false
		case string(r) == escape:
			r, escaped = '\\', true
		case r == '\\':
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String(), nil
}

package types

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

func appendArray(dst []byte, t Type, a Array, style *Style) []byte {
	if t.isVector() {
		for i, element := range a.Elements {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = AppendText(dst, t.Element(), element, style)
		}
		return dst
	}
	if dimensions := a.Dimensions(); slices.ContainsFunc(dimensions, func(d Dimension) bool { return d.Lower != 1 }) {
		dst = append(AppendDimensions(dst, dimensions), '=')
	}
	return appendElements(dst, t.Element(), a, style)
}

// AppendDimensions appends an array's bounds, as in [1:2][1:3].
func AppendDimensions(dst []byte, dimensions []Dimension) []byte {
	for _, d := range dimensions {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Lower+d.Length-1)
	}
	return dst
}

func appendElements(dst []byte, element Type, a Array, style *Style) []byte {
	dst = append(dst, '{')
	for i, v := range a.Elements {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch v := v.(type) {
		case nil:
			dst = append(dst, "NULL"...)
		case Array:
			dst = appendElements(dst, element, v, style)
		default:
			dst = QuoteElement(AppendText(dst, element, v, style), len(dst))
		}
	}
	return append(dst, '}')
}

// QuoteElement quotes dst[start:], the text of an array's element, if it needs that.
func QuoteElement(dst []byte, start int) []byte {
	if text := dst[start:]; needsQuotes(text, "{}") || len(text) == len("null") && bytes.EqualFold(text, []byte("null")) {
		return quoteTail(dst, start, func(byte) byte { return '\\' })
	}
	return dst
}

// QuoteField quotes dst[start:], the text of a composite's field, if it needs that.
func QuoteField(dst []byte, start int) []byte {
	if needsQuotes(dst[start:], "()") {
		return quoteTail(dst, start, func(c byte) byte { return c })
	}
	return dst
}

func needsQuotes(text []byte, brackets string) bool {
	return len(text) == 0 || slices.ContainsFunc(text, func(c byte) bool {
		return c == '"' || c == '\\' || c == ',' || c == brackets[0] || c == brackets[1] || isSpace(c)
	})
}

// quoteTail puts dst[start:] in double quotes, with escape(c) before each quote and backslash.
func quoteTail(dst []byte, start int, escape func(c byte) byte) []byte {
	text := slices.Clone(dst[start:])
	dst = append(dst[:start], '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, escape(c))
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

func appendRow(dst []byte, t Type, row Row, style *Style) []byte {
	dst = append(dst, '(')
	for i, v := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v == nil {
			continue
		}
		dst = QuoteField(AppendText(dst, t.fieldType(i, v), v, style), len(dst))
	}
	return append(dst, ')')
}

type arrayParser struct {
	text, rest string
	element    Type
	style      *Style
	flat       []any
	// lengths holds each dimension's length, once its first sub-array has ended.
	lengths []int
	// leafDepth is the depth at which elements stand, once one has been seen.
	leafDepth int
}

const unevenArray = "Multidimensional arrays must have sub-arrays with matching dimensions."

func (p *arrayParser) malformed(detail string, args ...any) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, "malformed array literal: \"%s\"", p.text).WithDetail(detail, args...)
}

func (p *arrayParser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(trimLeftSpace(p.rest), prefix)
	return found
}

func parseArray(t Type, text string, style *Style) (Array, error) {
	if t.isVector() {
		vector := Array{Shift: -1}
		for field := range strings.FieldsSeq(text) {
			n, err := ParseInt(t.Element(), field)
			if err != nil {
				return Array{}, err
			}
			vector.Elements = append(vector.Elements, n)
		}
		return vector, nil
	}
	p := arrayParser{text: text, rest: text, element: t.Element(), style: style}
	declared, err := p.bounds()
	if err != nil {
		return Array{}, err
	}
	if !p.accept("{") {
		return Array{}, p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := p.level(1); err != nil {
		return Array{}, err
	}
	if trimLeftSpace(p.rest) != "" {
		return Array{}, p.malformed("Junk after closing right brace.")
	}
	if declared == nil {
		for _, length := range p.lengths {
			declared = append(declared, Dimension{Lower: 1, Length: length})
		}
	}
	if !slices.EqualFunc(declared, p.lengths, func(d Dimension, length int) bool { return d.Length == length }) {
		return Array{}, p.malformed("Specified array dimensions do not match array contents.")
	}
	return Reshape(p.flat, declared), nil
}

func (p *arrayParser) bounds() (declared []Dimension, err error) {
	for p.accept("[") {
		var bounds string
		bounds, p.rest, _ = strings.Cut(p.rest, "]")
		from, to, both := strings.Cut(bounds, ":")
		if !both {
			from, to = "1", from
		}
		lower, errLower := strconv.ParseInt(from, 10, 32)
		upper, errUpper := strconv.ParseInt(to, 10, 32)
		if errLower != nil || errUpper != nil {
			return nil, p.malformed("Missing array dimension value.")
		}
		if upper < lower {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		declared = append(declared, Dimension{Lower: int(lower), Length: int(upper - lower + 1)})
	}
	if declared != nil && !p.accept("=") {
		return nil, p.malformed(`Missing "=" after array dimensions.`)
	}
	return declared, nil
}

// ErrTooManyDimensions refuses an array past MaxDimensions.
var ErrTooManyDimensions = pgerr.New(pgerr.ProgramLimitExceeded,
	"number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)

// level reads what follows an opening brace.
func (p *arrayParser) level(depth int) (err error) {
	if depth > MaxDimensions {
		return ErrTooManyDimensions
	}
	if len(p.lengths) < depth {
		p.lengths = append(p.lengths, -1)
	}
	count := 0
	for done := p.accept("}"); !done; count++ {
		if p.accept("{") {
			err = p.level(depth + 1)
		} else {
			err = p.leaf(depth)
		}
		if err != nil {
			return err
		}
		done = p.accept("}")
		if !done && !p.accept(",") {
			return p.malformed("Incorrectly quoted array element.")
		}
	}
	if known := p.lengths[depth-1]; known >= 0 && known != count || p.leafDepth != 0 && p.leafDepth != len(p.lengths) {
		return p.malformed(unevenArray)
	}
	p.lengths[depth-1] = count
	return nil
}

func (p *arrayParser) leaf(depth int) error {
	if p.leafDepth != 0 && p.leafDepth != depth {
		return p.malformed(unevenArray)
	}
	p.leafDepth = depth
	quoted := p.accept(`"`)
	var text []byte
	literal, kept := quoted, 0
	for i := 0; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case c == '\\' && i+1 < len(p.rest):
			i++
			text = append(text, p.rest[i])
			literal = true
			kept = len(text)
		case quoted && c == '"':
			p.rest = p.rest[i+1:]
			return p.add(string(text), true)
		case !quoted && (c == ',' || c == '}') && kept > 0:
			p.rest = p.rest[i:]
			return p.add(string(text[:kept]), literal)
		case !quoted && strings.IndexByte(`,{}"`, c) >= 0:
			return p.malformed("Unexpected \"%c\" character.", c)
		default:
			text = append(text, c)
			if !isSpace(c) {
				kept = len(text)
			}
		}
	}
	return p.malformed("Unexpected end of input.")
}

func (p *arrayParser) add(text string, literal bool) (err error) {
	var v any
	if literal || !strings.EqualFold(text, "null") {
		v, err = ParseText(p.element, text, p.style)
	}
	p.flat = append(p.flat, v)
	return err
}

var errAnonymousRecord = pgerr.New(pgerr.FeatureNotSupported, "input of anonymous composite types is not implemented")

func parseRow(t Type, text string, style *Style) (Row, error) {
	fields := t.Fields()
	if fields == nil {
		return nil, errAnonymousRecord
	}
	malformed := func(detail string) error {
		return pgerr.New(pgerr.InvalidTextRepresentation, "malformed record literal: \"%s\"", text).WithDetail("%s", detail)
	}
	s, ok := strings.CutPrefix(trimSpace(text), "(")
	if !ok {
		return nil, malformed("Missing left parenthesis.")
	}
	row := make(Row, len(fields))
	for i, field := range fields {
		if i > 0 {
			s, ok = strings.CutPrefix(s, ",")
			if !ok {
				return nil, malformed("Too few columns.")
			}
		}
		value, rest := cutField(s)
		if rest == "" {
			return nil, malformed("Unexpected end of input.")
		}
		if len(rest) < len(s) {
			var err error
			if row[i], err = ParseText(field.Type, value, style); err != nil {
				return nil, err
			}
		}
		s = rest
	}
	if s != ")" {
		return nil, malformed("Too many columns.")
	}
	return row, nil
}

// cutField unquotes a record's field, up to the comma or parenthesis that ends it.
func cutField(s string) (value, rest string) {
	var text []byte
	quoted := false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case i+1 < len(s) && (c == '\\' || quoted && c == '"' && s[i+1] == '"'):
			i++
			text = append(text, s[i])
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == ')'):
			return string(text), s[i:]
		default:
			text = append(text, c)
		}
	}
	return "", ""
}

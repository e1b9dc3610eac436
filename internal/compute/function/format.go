package function

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

func init() {
	quoting := Rowwise(func(call *Call, args []any) (any, error) {
		if truth, ok := args[0].(bool); ok {
			return quoteLiteral(strconv.FormatBool(truth)), nil
		}
		return formatArgument(call, 'L', call.Args[0], args[0])
	})
	Declare(stringTopic,
		Def("format(text, ...any?) text", Rowwise(format), SeesNulls, Styled),
		Def("quote_ident(text) text", map1(types.QuoteIdentifier)),
		Def("quote_literal(text) text; quote_literal(anyelement) text", quoting, Styled),
		Def("quote_nullable(text) text; quote_nullable(anyelement) text", quoting, SeesNulls, Styled),
		Def("parse_ident(str text, strict bool = true) text[]", Rowwise(func(_ *Call, args []any) (any, error) {
			text := args[0].(string)
			name := qualifiedName.FindString(text)
			if rest := text[len(name):]; !optional(args, 1, true) && !strings.HasPrefix(rest, ".") {
				text = name
			}
			names, ok := types.SplitIdentifiers(text, '.')
			return checked(textArray(names), ok && name != "" && name == text, errInvalid(`string is not a valid identifier: "%s"`, args[0]))
		})),
	)
}

const identifier = `\s*(?:(?:"[^"]*")+|[A-Za-z_\x{80}-\x{10ffff}][\w$\x{80}-\x{10ffff}]*)\s*`

var qualifiedName = regexp.MustCompile(`^` + identifier + `(?:\.` + identifier + `)*`)

func quoteLiteral(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if strings.Contains(s, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

func formatArgument(call *Call, verb byte, t types.Type, value any) (string, error) {
	switch {
	case value == nil && verb == 'I':
		return "", pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case value == nil && verb == 'L':
		return "NULL", nil
	case value == nil:
		return "", nil
	case verb == 'I':
		return types.QuoteIdentifier(textOf(call, t, value)), nil
	case verb == 'L':
		return quoteLiteral(textOf(call, t, value)), nil
	}
	return textOf(call, t, value), nil
}

// format expands %[position$][-][width]verb, where the width may be * or *position$.
func format(call *Call, args []any) (any, error) {
	rest, ok := args[0].(string)
	if !ok {
		return nil, nil
	}
	var out strings.Builder
	next := 1
	cutPosition := func() (int, bool) {
		n, after := types.CutNumber(rest)
		if !strings.HasPrefix(after, "$") || after == rest {
			return 0, false
		}
		rest = after[1:]
		return n, true
	}
	take := func(position int, given bool) (int, error) {
		if given {
			next = position
		}
		next++
		if next == 1 {
			return 0, errInvalid("format specifies argument 0, but arguments are numbered from 1")
		}
		return checked(next-1, next > 0 && next <= len(args), errInvalid("too few arguments for format()"))
	}
	for {
		before, after, found := strings.Cut(rest, "%")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		rest = after
		if strings.HasPrefix(rest, "%") {
			out.WriteByte('%')
			rest = rest[1:]
			continue
		}
		position, given := cutPosition()
		left := strings.HasPrefix(rest, "-")
		var width int
		width, rest = types.CutNumber(strings.TrimLeft(rest, "-"))
		if strings.HasPrefix(rest, "*") {
			rest = rest[1:]
			i, err := take(cutPosition())
			if err != nil {
				return nil, err
			}
			if args[i] != nil {
				n, err := types.ParseInt(types.Int4, textOf(call, call.Args[i], args[i]))
				width = int(max(n, -n))
				left = left || n < 0
				if err != nil {
					return nil, err
				}
			}
		}
		if rest == "" {
			return nil, errInvalid("unterminated format() type specifier").WithHint(`For a single "%%" use "%%%%".`)
		}
		if strings.IndexByte("sIL", rest[0]) < 0 {
			return nil, errInvalid(
				`unrecognized format() type specifier "%s"`,
				rest[:types.SkipCharacters(rest, 1)],
			).WithHint(`For a single "%%" use "%%%%".`)
		}
		if width > maxStringBytes-out.Len() {
			return nil, errTooLong
		}
		call.Meter.Step(meter.RowSteps)
		call.Meter.Expect(growingCopies * (width + out.Len()))
		i, err := take(position, given)
		if err != nil {
			return nil, err
		}
		text, err := formatArgument(call, rest[0], call.Args[i], args[i])
		if err != nil {
			return nil, err
		}
		padding := strings.Repeat(" ", max(width-int(characterCount(text)), 0))
		if left {
			out.WriteString(text + padding)
		} else {
			out.WriteString(padding + text)
		}
		rest = rest[1:]
	}
}

package function

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/bytesearch"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/regex"
)

func init() {
	similar := func(args []any) (string, error) { return regex.FromSimilar(args[0].(string), optional(args, 1, `\`)) }
	Declare(
		"Pattern matching",
		Def("~(T, text) bool for text bpchar name", matchRegex("", false)),
		Def("!~(T, text) bool for text bpchar name", matchRegex("", true)),
		Def("~*(T, text) bool for text bpchar name", matchRegex("i", false)),
		Def("!~*(T, text) bool for text bpchar name", matchRegex("i", true)),
		Def("similar_to_escape(text, text?) text", Rowwise(func(_ *Call, args []any) (any, error) { return similar(args) })),
		Def(
			"regexp_like(text, text, text?) bool",
			withRegex("regexp_like", 2, func(r *regex.Regex, s string, _ []any) (any, error) { return r.Matches(s) }),
		),
		Def("substring(text, text) text", withRegex("", 2, firstGroup)),
		Def("substring(text, text, text) text", Rowwise(func(call *Call, args []any) (any, error) {
			pattern, err := similar(args[1:])
			if err != nil {
				return nil, err
			}
			r, err := call.regex(regex.Source{Pattern: pattern})
			if err != nil {
				return nil, err
			}
			return firstGroup(r, args[0].(string), nil)
		})),
		Def("regexp_match(text, text, text?) text[]", withRegex("regexp_match", 2, func(r *regex.Regex, s string, _ []any) (any, error) {
			match, err := r.Find(s)
			if match == nil {
				return nil, err
			}
			return captured(s, match), nil
		})),
		Def("regexp_matches(text, text, text?) text[]", Expander(allMatches)),
		Def("regexp_replace(text, text, text, text?) text", Kernel(replaceFirstOrAll)),
		Def(
			"regexp_replace(text, text, text, int4, int4?, text?) text",
			withRegex("", 5, func(r *regex.Regex, s string, args []any) (any, error) {
				if err := checkCounts(args, 3, "start", 1, "n", 0); err != nil {
					return nil, err
				}
				replaced, err := replaceMatches(nil, r, s, args[2].(string), args[3].(int64), optional(args, 4, int64(1)))
				return string(replaced), err
			}),
		),
		Def("regexp_count(text, text, int4?, text?) int4", withRegex("regexp_count", 3, func(r *regex.Regex, s string, args []any) (any, error) {
			if err := checkCounts(args, 2, "start", 1, "", 0); err != nil {
				return nil, err
			}
			var count int64
			for _, err := range r.All(s, startOffset(s, optional(args, 2, int64(1)))) {
				if err != nil {
					return nil, err
				}
				count++
			}
			return count, nil
		})),
		Def(
			"regexp_substr(text, text, int4?, int4?, text?, int4?) text",
			withRegex("regexp_substr", 4, func(r *regex.Regex, s string, args []any) (any, error) {
				span, err := nthMatch(r, s, args, optional(args, 5, int64(0)))
				if span == nil {
					return nil, err
				}
				return s[span[0]:span[1]], nil
			}),
		),
		Def(
			"regexp_instr(text, text, int4?, int4?, int4?, text?, int4?) int4",
			withRegex("regexp_instr", 5, func(r *regex.Regex, s string, args []any) (any, error) {
				end := optional(args, 4, int64(0))
				if end != 0 && end != 1 {
					return nil, errInvalid(`invalid value for parameter "endoption": %d`, end)
				}
				span, err := nthMatch(r, s, args, optional(args, 6, int64(0)))
				if span == nil {
					return int64(0), err
				}
				return characterCount(s[:span[end]]) + 1, nil
			}),
		),
		Def("regexp_split_to_array(text, text, text?) text[]", Rowwise(func(call *Call, args []any) (any, error) {
			var parts []any
			err := splitAtMatches(call, args, func(part any) bool {
				parts = append(parts, part)
				call.Meter.Expect((boxedBytes + elementBytes) * len(parts))
				return true
			})
			return types.Array{Elements: parts}, err
		})),
		Def("regexp_split_to_table(text, text, text?) text", Expander(splitAtMatches)),
	)
}

// regex compiles a pattern, or returns the call's last one.
func (c *Call) regex(source regex.Source) (*regex.Regex, error) {
	r, err := remember(c, source, regex.Compile)
	if err == nil {
		r.Meter = c.Meter
	}
	return r, err
}

func matchRegex(flags string, negated bool) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		compile := func(pattern string) (*regex.Regex, error) {
			return call.regex(regex.Source{Pattern: pattern, Flags: flags})
		}
		if args[1].Const && !out.AllNull() {
			r, err := compile(args[1].Text(0))
			if err != nil {
				return err
			}
			return testRows(call, args[0], out, bytesearch.NewProbe(r.RequiredText()), negated, r.Matches)
		}
		patterns := column[string](call, args, 1)
		return fillRows(call, args, out, func(i int) (bool, error) {
			r, err := compile(patterns[i])
			if err != nil {
				return false, err
			}
			matched, err := r.Matches(args[0].String(i))
			return matched != negated, err
		})
	}
}

// regexOf compiles args[1] under the flags at args[flags]. If name is set, the flag g is refused in an error that names
// that function.
func regexOf(call *Call, name string, args []any, flags int) (*regex.Regex, error) {
	key := regex.Source{Pattern: args[1].(string), Flags: optional(args, flags, "")}
	if name != "" && strings.Contains(key.Flags, "g") {
		return nil, errInvalid(`%s() does not support the "global" option`, name)
	}
	return call.regex(key)
}

func withRegex(name string, flags int, f func(r *regex.Regex, s string, args []any) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		r, err := regexOf(call, name, args, flags)
		if err != nil {
			return nil, err
		}
		return f(r, args[0].(string), args)
	})
}

// checkCounts checks that the optional arguments args[at] and args[at+1] are at least leastFirst and leastSecond. first
// and second are their names, for the error.
func checkCounts(args []any, at int, first string, leastFirst int64, second string, leastSecond int64) error {
	if n := optional(args, at, leastFirst); n < leastFirst {
		return errInvalid(`invalid value for parameter "%s": %d`, first, n)
	}
	if second != "" {
		return checkCounts(args, at+1, second, leastSecond, "", 0)
	}
	return nil
}

// startOffset converts a position in characters, from 1, to a byte offset. A position past the end of s gives an offset
// greater than len(s).
func startOffset(s string, position int64) int {
	return types.SkipCharacters(s, position-1) + int(types.BoolToInt(position > 1 && position-1 > characterCount(s)))
}

func hasGroup(match []int, group int) bool { return 2*group < len(match) && match[2*group] >= 0 }

func groupText(s string, match []int, group int) any {
	if !hasGroup(match, group) {
		return nil
	}
	return s[match[2*group]:match[2*group+1]]
}

func firstGroup(r *regex.Regex, s string, _ []any) (any, error) {
	match, err := r.Find(s)
	return groupText(s, match, min(r.Groups(), 1)), err
}

// captured lists the groups of a match, or the whole of it if there are none.
func captured(s string, match []int) (a types.Array) {
	for group := min(len(match)/2-1, 1); group < len(match)/2; group++ {
		a.Elements = append(a.Elements, groupText(s, match, group))
	}
	return a
}

func allMatches(call *Call, args []any, yield func(any) bool) error {
	r, err := regexOf(call, "", args, 2)
	if err != nil {
		return err
	}
	s := args[0].(string)
	isGlobal := strings.Contains(optional(args, 2, ""), "g")
	for match, err := range r.All(s, 0) {
		if err != nil || !yield(captured(s, match)) || !isGlobal {
			return err
		}
	}
	return nil
}

func nthMatch(r *regex.Regex, s string, args []any, group int64) ([]int, error) {
	if err := checkCounts(args, 2, "start", 1, "n", 1); err != nil {
		return nil, err
	}
	if group < 0 {
		return nil, errInvalid(`invalid value for parameter "subexpr": %d`, group)
	}
	if group == 1 && r.Groups() == 0 {
		group = 0
	}
	n := optional(args, 3, int64(1))
	for match, err := range r.All(s, startOffset(s, optional(args, 2, int64(1)))) {
		n--
		if err != nil || n == 0 && !hasGroup(match, int(group)) {
			return nil, err
		}
		if n == 0 {
			return match[2*group:], nil
		}
	}
	return nil, nil
}

// replaceFirstOrAll is the commonest form of regexp_replace, and so boxes no text.
func replaceFirstOrAll(call *Call, args []*vector.Vector, out *vector.Vector) error {
	patterns := column[string](call, args, 1)
	return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
		source := regex.Source{Pattern: patterns[i]}
		if len(args) > 3 {
			source.Flags = args[3].Text(i)
		}
		r, err := call.regex(source)
		if err != nil {
			return nil, err
		}
		return replaceMatches(dst, r, args[0].String(i), args[2].String(i), 1, types.BoolToInt(!strings.Contains(source.Flags, "g")))
	})
}

// replaceMatches appends s with its nth match replaced, or every one for 0.
func replaceMatches(out []byte, r *regex.Regex, s, replacement string, start, n int64) ([]byte, error) {
	done := 0
	var count int64
	for match, err := range r.All(s, startOffset(s, start)) {
		if err != nil {
			return nil, err
		}
		count++
		if count < n {
			continue
		}
		r.Meter.Step(len(replacement))
		r.Meter.Expect(growingCopies * (len(out) + len(replacement)))
		out = append(out, s[done:match[0]]...)
		done = match[1]
		for i := 0; i < len(replacement); i++ {
			group := -1
			if replacement[i] == '\\' && i+1 < len(replacement) {
				group = strings.IndexByte(`&123456789\`, replacement[i+1])
				if group >= 0 {
					i++
				}
			}
			if group < 0 || group > 9 {
				out = append(out, replacement[i])
			} else if hasGroup(match, group) {
				r.Meter.Expect(growingCopies * (len(out) + match[2*group+1] - match[2*group]))
				out = append(out, s[match[2*group]:match[2*group+1]]...)
			}
		}
		if len(out) > maxStringBytes {
			return nil, errTooLong
		}
		if count == n {
			break
		}
	}
	return append(out, s[done:]...), nil
}

func splitAtMatches(call *Call, args []any, yield func(any) bool) error {
	r, err := regexOf(call, "regexp_split_to_array", args, 2)
	if err != nil {
		return err
	}
	s, done := args[0].(string), 0
	for match, err := range r.All(s, 0) {
		if err != nil {
			return err
		}
		if match[0] < len(s) && match[1] > done {
			if !yield(s[done:match[0]]) {
				return nil
			}
			done = match[1]
		}
	}
	yield(s[done:])
	return nil
}

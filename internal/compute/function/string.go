package function

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const stringTopic = "Strings"

func init() {
	trimmer := func(trim func(s, set string) string) total {
		return map1(func(s string) string { return trim(s, " ") })
	}
	Declare(stringTopic,
		Def("||(text, text) text; ||(bytea, bytea) bytea", concatenate),
		Def("||(anynonarray, text) text; ||(text, anynonarray) text", Kernel(concatenateCasts), Styled),
		Def("concat(...any) text", joinValues(0), SeesNulls, Styled),
		Def("concat_ws(text, ...any) text", joinValues(1), SeesNulls, Styled),
		Def("length char_length character_length(text) int4", map1(characterCount)),
		Def("length char_length character_length(bpchar) int4", map1(func(s string) int64 { return characterCount(trimBlanks(s)) })),
		Def("octet_length(T) int4 for text bpchar bytea; length(bytea) int4", total(byteCounts)),
		Def("bit_length(T) int4 for text bytea", map1(func(s string) int64 { return 8 * int64(len(s)) })),
		Def("lower(text) text", rewriting(types.AppendLower)),
		Def("upper(text) text", rewriting(types.AppendUpper)),
		Def("initcap(text) text", map1(types.Initcap)),
		Def("substring substr(T, int4, int4?) T for text bytea", Kernel(substrings), monotonic(prefixOrder)),
		Def("left(text, int4) text", map2(func(s string, n int64) string { return s[:splitAt(s, n)] }), monotonic(leftOrder)),
		Def("right(text, int4) text", map2(func(s string, n int64) string {
			if n == 0 {
				return ""
			}
			return s[splitAt(s, -n):]
		})),
		Def("strpos position(text, text) int4", map2(position)),
		Def("position(bytea, bytea) int4", map2(func(s, part string) int64 { return int64(strings.Index(s, part)) + 1 })),
		Def("btrim(text) text", trimmer(strings.Trim)),
		Def("ltrim(text) text", trimmer(strings.TrimLeft)),
		Def("rtrim(text) text", trimmer(strings.TrimRight)),
		Def("btrim(text, text) text", trimming(strings.Trim, strings.TrimFunc)),
		Def("ltrim(text, text) text", trimming(strings.TrimLeft, strings.TrimLeftFunc)),
		Def("rtrim(text, text) text", trimming(strings.TrimRight, strings.TrimRightFunc)),
		Def("lpad(text, int4, text?) text", sized(paddedBytes, growingCopies, pad(true))),
		Def("rpad(text, int4, text?) text", sized(paddedBytes, growingCopies, pad(false))),
		Def("repeat(text, int4) text", sized(repeatedBytes, 1, try2(repeat))),
		Def("replace(text, text, text) text", sized(replacedBytes, growingCopies, replaceAll)),
		Def("translate(text, text, text) text", total(translateRows)),
		Def("overlay(T, T, int4, int4?) T for text bytea bit", Rowwise(overlay)),
		Def("reverse(text) text", total(reverseStrings)),
		Def("split_part(text, text, int4) text", try3(splitPart)),
		Def("ascii(text) int4", map1(func(s string) int64 {
			r, _ := utf8.DecodeRuneInString(cmp.Or(s, "\x00"))
			return int64(r)
		})),
		Def("chr(int4) text", try1(character)),
	)
}

// maxStringBytes is PostgreSQL's limit on a value.
const maxStringBytes = 1<<30 - 5

// growingCopies is how many times its size a result takes while the buffer that it is appended to grows.
const growingCopies = 2

var errTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")

func byteCounts(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	for i, w := range args[0].Views[:out.Len] {
		out.Ints[i] = int64(w.Len())
	}
	return nil
}

func characterCount(s string) int64 { return int64(types.CountCharacters(s)) }

// rewriting makes a kernel of a function that appends a changed copy of a string.
func rewriting(f func(dst []byte, s string) []byte) total {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		return writeRows(call, out, func(dst []byte, i int) ([]byte, error) { return f(dst, args[0].String(i)), nil })
	}
}

// trimming makes a kernel of two forms of one function. The first may search the whole set for each character that it
// removes, so a long set goes to the second, whose steps are counted.
func trimming(bySet func(s, set string) string, byTest func(string, func(rune) bool) string) total {
	const longSet = 256
	return total(call2(func(call *Call, s, set string) (string, error) {
		if len(set) < longSet {
			return bySet(s, set), nil
		}
		return byTest(s, func(r rune) bool {
			call.Meter.Step(len(set))
			return strings.ContainsRune(set, r)
		}), nil
	}))
}

// splitAt returns the byte offset after n characters. A negative n counts from the end.
func splitAt(s string, n int64) int {
	if n < 0 {
		n += characterCount(s)
	}
	return types.SkipCharacters(s, n)
}

// concatenation is || for any number of strings. A chain of them is computed as one, which copies each string once.
var concatenation = specialForm("||", concatenate)

var concatenate Kernel = func(call *Call, args []*vector.Vector, out *vector.Vector) error {
	var total int64
	for _, arg := range args {
		total += arg.Size()
	}
	call.Meter.Expect(growingCopies * int(total))
	return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
		for _, arg := range args {
			s := arg.String(i)
			if len(dst)+len(s) > maxStringBytes {
				return nil, errTooLong
			}
			dst = append(dst, s...)
		}
		return dst, nil
	})
}

// isConcatenation reports whether a function joins strings, with no cast.
func (f *Function) isConcatenation() bool {
	isString := func(t types.Type) bool { return t.Kind == types.KindText || t.Kind == types.KindBytea }
	return f == concatenation || f.Name == "||" && isString(f.Args[0]) && isString(f.Args[1])
}

func concatenateCasts(call *Call, args []*vector.Vector, out *vector.Vector) error {
	texts := [2]*vector.Vector{call.spare(0), call.spare(1)}
	for i, text := range texts {
		text.Reset(types.Text, out.Len)
		text.Valid = out.Valid
		cast, _ := Cast(call.Args[i], types.Text, Explicit) // Every type has one.
		if err := cast.Kernel(call.inner(i, types.Text, call.Args[i]), args[i:i+1], text); err != nil {
			return err
		}
	}
	return concatenate(call, texts[:], out)
}

// joinValues writes the arguments from first on that are not NULL. If there is one before them, it is their separator.
func joinValues(first int) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		if first > 0 {
			out.AddNulls(args[0].Valid)
		}
		style := call.style()
		return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
			separator := ""
			for j := first; j < len(args); j++ {
				if args[j].IsNull(i) {
					continue
				}
				dst = args[j].AppendText(append(dst, separator...), call.Args[j], i, style)
				call.Meter.Expect(growingCopies * len(dst))
				if first > 0 {
					separator = args[0].String(i)
				}
			}
			return dst, nil
		})
	}
}

var errNegativeLength = pgerr.New(pgerr.SubstringError, "negative substring length not allowed")

func substrings(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	starts := args[1].Ints
	bytewise := out.Type.Kind == types.KindBytea
	out.ShareBuffers(args[0])
	for i := range out.Len {
		if out.IsNull(i) {
			continue
		}
		s := args[0].String(i)
		start := starts[i] - 1
		length := int64(math.MaxInt64)
		if len(args) == 3 {
			length = args[2].Ints[i]
			if length < 0 {
				return errNegativeLength
			}
			length += min(start, 0)
		}
		if bytewise {
			s = s[min(max(start, 0), int64(len(s))):]
			s = s[:min(max(length, 0), int64(len(s)))]
		} else {
			s = s[types.SkipCharacters(s, start):]
			s = s[:types.SkipCharacters(s, length)]
		}
		out.SetPart(i, s, args[0])
	}
	return nil
}

func prefixOrder(_ *Call, args []any, varying int) Direction {
	start, ok := args[1].(int64)
	return when(varying == 0 && ok && start <= 1, Increasing)
}

func leftOrder(_ *Call, args []any, varying int) Direction {
	n, ok := args[1].(int64)
	return when(varying == 0 && ok && n >= 0, Increasing)
}

func position(s, part string) int64 {
	at := types.Index(s, part)
	if at < 0 {
		return 0
	}
	return characterCount(s[:at]) + 1
}

// sized wraps a kernel with a check that the query has memory for the whole batch's results. bytes gives the size of
// one row's result, and copies how many times that the kernel takes.
func sized(bytes func(args []*vector.Vector, row int) int64, copies int, k Kernel) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		var total int64
		for i := range out.Len {
			if size := bytes(args, i); !out.IsNull(i) && size > 0 && size <= maxStringBytes {
				total += size
			}
		}
		call.Meter.Expect(copies * int(total))
		return k(call, args, out)
	}
}

func paddedBytes(args []*vector.Vector, i int) int64 { return args[1].Ints[i] }

func pad(left bool) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
			s := args[0].String(i)
			width := args[1].Ints[i]
			fill := " "
			if len(args) == 3 {
				fill = args[2].String(i)
			}
			s = s[:types.SkipCharacters(s, width)]
			missing := width - characterCount(s)
			switch {
			case missing <= 0 || fill == "":
				return append(dst, s...), nil
			case width > maxStringBytes/utf8.UTFMax:
				return nil, errTooLong
			case !left:
				dst, s = append(dst, s...), ""
			}
			for length := characterCount(fill); missing >= length; missing -= length {
				dst = append(dst, fill...)
			}
			return append(append(dst, fill[:types.SkipCharacters(fill, missing)]...), s...), nil
		})
	}
}

func repeatedBytes(args []*vector.Vector, i int) int64 {
	return args[1].Ints[i] * int64(len(args[0].String(i)))
}

func repeat(s string, n int64) (string, error) {
	if n*int64(len(s)) > maxStringBytes {
		return "", errTooLong
	}
	return strings.Repeat(s, int(max(n, 0))), nil
}

// replacedBytes returns the size of replace's result. It returns 0 if the string cannot grow by much, which saves
// searching the string twice.
func replacedBytes(args []*vector.Vector, i int) int64 {
	const fewBytes = 4096
	s := args[0].String(i)
	from := args[1].String(i)
	to := args[2].String(i)
	if growth := len(to) - len(from); from != "" && growth*len(s) > fewBytes {
		return int64(len(s) + growth*strings.Count(s, from))
	}
	return 0
}

func replaceAll(call *Call, args []*vector.Vector, out *vector.Vector) error {
	return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
		return appendReplaced(dst, args[0].String(i), args[1].String(i), args[2].String(i))
	})
}

func appendReplaced(dst []byte, s, from, to string) ([]byte, error) {
	switch growth := len(to) - len(from); {
	case from == "":
		return append(dst, s...), nil
	case growth*len(s) > maxStringBytes-len(s) && growth*strings.Count(s, from) > maxStringBytes-len(s):
		return nil, errTooLong
	}
	for {
		at := types.Index(s, from)
		if at < 0 {
			return append(dst, s...), nil
		}
		dst = append(append(dst, s[:at]...), to...)
		s = s[at+len(from):]
	}
}

func translateRows(call *Call, args []*vector.Vector, out *vector.Vector) error {
	texts := column[string](call, args, 0)
	return fillRows(call, args, out, func(i int) (string, error) {
		return translate(call.Meter, texts[i], args[1].String(i), args[2].String(i)), nil
	})
}

func translate(m *meter.Meter, s, from, to string) string {
	sources := []rune(from)
	targets := []rune(to)
	return strings.Map(func(r rune) rune {
		m.Step(len(sources))
		if i := slices.Index(sources, r); i >= len(targets) {
			return -1
		} else if i >= 0 {
			return targets[i]
		}
		return r
	}, s)
}

func overlay(call *Call, args []any) (any, error) {
	s := args[0].(string)
	inserted := args[1].(string)
	start := args[2].(int64) - 1
	if start < 0 {
		return nil, errNegativeLength
	}
	if call.Result.Kind == types.KindBytea {
		end, err := fitInt(types.Int4, start+1+optional(args, 3, int64(len(inserted))))
		return s[:min(start, int64(len(s)))] + inserted + s[min(max(end-1, 0), int64(len(s))):], err
	}
	end, err := fitInt(types.Int4, start+1+optional(args, 3, characterCount(inserted)))
	return s[:types.SkipCharacters(s, start)] + inserted + s[types.SkipCharacters(s, end-1):], err
}

func reverseStrings(call *Call, args []*vector.Vector, out *vector.Vector) error {
	return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
		dst = append(dst, args[0].String(i)...)
		// Each character's bytes are turned around first, so that they end up in their own order.
		for at := 0; at < len(dst); at++ {
			if dst[at] >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(dst[at:])
				slices.Reverse(dst[at : at+size])
				at += size - 1
			}
		}
		slices.Reverse(dst)
		return dst, nil
	})
}

func splitPart(s, separator string, n int64) (string, error) {
	switch {
	case n == 0:
		return "", errInvalid("field position must not be zero")
	case separator == "" && (n == 1 || n == -1):
		return s, nil
	case separator == "":
		return "", nil
	case n < 0:
		n += int64(strings.Count(s, separator)) + 2
	}
	for part := range strings.SplitSeq(s, separator) {
		n--
		if n == 0 {
			return part, nil
		}
	}
	return "", nil
}

func character(code int64) (string, error) {
	switch {
	case code < 0:
		return "", errInvalid("character number must be positive")
	case code == 0:
		return "", pgerr.New(pgerr.ProgramLimitExceeded, "null character not permitted")
	case code > unicode.MaxRune:
		return "", pgerr.New(pgerr.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case !utf8.ValidRune(rune(code)):
		return "", pgerr.New(pgerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return string(rune(code)), nil
}

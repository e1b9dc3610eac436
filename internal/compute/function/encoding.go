package function

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	digest := func(name string, newHash func() hash.Hash) []*Function {
		return Def(name+"(bytea) bytea", map1(func(s string) string {
			h := newHash()
			h.Write([]byte(s))
			return string(h.Sum(nil))
		}))
	}
	inBase := func(name string, base int) []*Function {
		return Def(name+"(T) text for int4 int8", call1(func(call *Call, n int64) (string, error) {
			return strconv.FormatUint(uint64(n)&(1<<(8*call.Args[0].Size())-1), base), nil
		}), Infallible)
	}
	Declare("Binary strings and encodings",
		Def("md5(T) text for text bytea", total(func(call *Call, args []*vector.Vector, out *vector.Vector) error {
			return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
				sum := md5.Sum(append(dst, args[0].String(i)...))
				return hex.AppendEncode(dst, sum[:]), nil
			})
		})),
		digest("sha224", sha256.New224), digest("sha256", sha256.New), digest("sha384", sha512.New384), digest("sha512", sha512.New),
		inBase("to_hex", 16), inBase("to_oct", 8), inBase("to_bin", 2),
		Def("encode(bytea, text) text", try2(encode)),
		Def("decode(text, text) bytea", try2(decode)),
		Def("convert_to(text, name) bytea", try2(convertTo)),
		Def("convert_from(bytea, name) text", try2(convertFrom)),
		Def("btrim(bytea, bytea) bytea", trimBytes(true, true)),
		Def("ltrim(bytea, bytea) bytea", trimBytes(true, false)),
		Def("rtrim(bytea, bytea) bytea", trimBytes(false, true)),
		Def("unistr(text) text", try1(unescapeUnicode)),
		Def("get_byte(bytea, int4) int4", try2(func(s string, i int64) (int64, error) {
			if i < 0 || i >= int64(len(s)) {
				return 0, errByteIndex(i, len(s))
			}
			return int64(s[i]), nil
		})),
		Def("get_bit(bytea, int8) int4", try2(func(s string, i int64) (int64, error) {
			if i < 0 || i >= 8*int64(len(s)) {
				return 0, errByteIndex(i, 8*len(s))
			}
			return int64(s[i/8] >> (i % 8) & 1), nil
		})),
		Def("set_byte(bytea, int4, int4) bytea", try3(func(s string, i, value int64) (string, error) {
			if i < 0 || i >= int64(len(s)) {
				return "", errByteIndex(i, len(s))
			}
			return s[:i] + string([]byte{byte(value)}) + s[i+1:], nil
		})),
		Def("set_bit(bytea, int8, int4) bytea", try3(func(s string, i, bit int64) (string, error) {
			if i < 0 || i >= 8*int64(len(s)) {
				return "", errByteIndex(i, 8*len(s))
			}
			changed := []byte(s)
			changed[i/8] = changed[i/8]&^(1<<(i%8)) | byte(bit)<<(i%8)
			return checked(string(changed), bit == bit&1, errNewBit)
		})),
		Def("Tsend(T) bytea for int2 int4 int8 float4 float8", total(func(call *Call, args []*vector.Vector, out *vector.Vector) error {
			return writeRows(call, out, func(dst []byte, i int) ([]byte, error) { return args[0].AppendBinary(dst, call.Args[0], i), nil })
		})),
		Def("uuid_extract_version(uuid) int2", onStandardUUID(func(id uuid.UUID) any { return int64(id.Version()) })),
		Def("uuid_extract_timestamp(uuid) timestamptz", onStandardUUID(func(id uuid.UUID) any {
			if id.Version() != 1 {
				return nil
			}
			return time.Unix(id.Time().UnixTime()).UnixMicro()
		})),
		Def("bit_count(bytea) int8", map1(func(s string) (n int64) {
			for _, c := range []byte(s) {
				n += int64(bits.OnesCount8(c))
			}
			return n
		})),
		Def("gen_random_uuid() uuid", generate(func() string {
			id := uuid.New()
			return string(id[:])
		}), Harmless),
		Def("normalize(text, text?) text", normalization(func(form norm.Form, s string) any { return form.String(s) })),
		Def("is_normalized(text, text?) bool", normalization(func(form norm.Form, s string) any { return form.IsNormalString(s) })),
	)
}

// onStandardUUID gives NULL for a UUID that is not of the variant that RFC 4122 defines.
func onStandardUUID(f func(uuid.UUID) any) Kernel {
	return Rowwise(func(_ *Call, args []any) (any, error) {
		if id := uuid.UUID([]byte(args[0].(string))); id.Variant() == uuid.RFC4122 {
			return f(id), nil
		}
		return nil, nil
	})
}

func errByteIndex(i int64, length int) error {
	return pgerr.New(pgerr.ArraySubscriptError, "index %d out of valid range, 0..%d", i, length-1)
}

func encode(data, format string) (string, error) {
	var out []byte
	switch strings.ToLower(format) {
	case "hex":
		return hex.EncodeToString([]byte(data)), nil
	case "base64":
		const bytesPerLine = 57
		for line := range slices.Chunk([]byte(data), bytesPerLine) {
			out = base64.StdEncoding.AppendEncode(out, line)
			if len(line) == bytesPerLine {
				out = append(out, '\n')
			}
		}
	case "escape":
		for _, c := range []byte(data) {
			switch {
			case c == 0 || c >= 0x80:
				out = fmt.Appendf(out, `\%03o`, c)
			case c == '\\':
				out = append(out, c, c)
			default:
				out = append(out, c)
			}
		}
	default:
		return "", errInvalid(`unrecognized encoding: "%s"`, format)
	}
	return string(out), nil
}

func decode(text, format string) (string, error) {
	switch strings.ToLower(format) {
	case "hex":
		return types.DecodeHex(text)
	case "base64":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return checked(string(data), err == nil, errInvalid("invalid base64 sequence"))
	case "escape":
		data, err := types.ParseBytea(" " + text) // The space keeps a leading \x from meaning hex.
		return strings.TrimPrefix(data, " "), err
	}
	return "", errInvalid(`unrecognized encoding: "%s"`, format)
}

func convertTo(s, name string) (string, error) {
	encoding, _, err := types.EncodingByName(name)
	if err != nil {
		return "", err
	}
	return encoding.FromUTF8(s)
}

func convertFrom(data, name string) (string, error) {
	encoding, _, err := types.EncodingByName(name)
	if err != nil {
		return "", err
	}
	text, err := encoding.ToUTF8(data)
	if err != nil {
		return "", err
	}
	return text, types.CheckEncoding(text)
}

// trimBytes is like strings.Trim, TrimLeft or TrimRight, for bytes that need not be valid UTF-8.
func trimBytes(left, right bool) total {
	return map2(func(s, set string) string {
		var isInSet [256]bool
		for _, c := range []byte(set) {
			isInSet[c] = true
		}
		for left && s != "" && isInSet[s[0]] {
			s = s[1:]
		}
		for right && s != "" && isInSet[s[len(s)-1]] {
			s = s[:len(s)-1]
		}
		return s
	})
}

var unicodeEscape = regexp.MustCompile(`\\(?:\\|u?[[:xdigit:]]{4}|\+[[:xdigit:]]{6}|U[[:xdigit:]]{8}|)`)

var errSurrogatePair = pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")

func unescapeUnicode(s string) (string, error) {
	var (
		out strings.Builder
		// high is the first half of a surrogate pair, which the second must follow directly.
		high rune
		done int
	)
	for _, at := range unicodeEscape.FindAllStringIndex(s, -1) {
		escape := s[at[0]:at[1]]
		parsed, err := strconv.ParseUint(strings.TrimLeft(escape, `\uU+`), 16, 32)
		r := rune(parsed)
		isLow := parsed >= 0xdc00 && parsed <= 0xdfff
		switch {
		case high != 0 && at[0] > done:
			return "", errSurrogatePair
		case escape == `\\`:
			r = '\\'
		case err != nil:
			return "", pgerr.New(pgerr.SyntaxError, "invalid Unicode escape")
		case parsed == 0 || parsed > unicode.MaxRune:
			return "", errInvalid("invalid Unicode code point: %04X", parsed)
		}
		out.WriteString(s[done:at[0]])
		done = at[1]
		switch {
		case isLow != (high != 0):
			return "", errSurrogatePair
		case isLow:
			out.WriteRune(utf16.DecodeRune(high, r))
			high = 0
		case utf16.IsSurrogate(r):
			high = r
		default:
			out.WriteRune(r)
		}
	}
	return checked(out.String()+s[done:], high == 0, errSurrogatePair)
}

func normalization(f func(norm.Form, string) any) Kernel {
	forms := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}
	return Rowwise(func(_ *Call, args []any) (any, error) {
		form, ok := forms[strings.ToUpper(optional(args, 1, "NFC"))]
		if !ok {
			return nil, errInvalid("invalid normalization form: %s", args[1])
		}
		return f(form, args[0].(string)), nil
	})
}

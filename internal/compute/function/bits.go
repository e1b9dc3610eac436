package function

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	convert("bit varbit", "bit varbit", Implicit, identity)
	convert("int4 int8", "bit", Explicit, call1(func(call *Call, n int64) (string, error) {
		length := max(int(call.Result.Mod), 1)
		text := strings.Repeat(strconv.FormatInt(types.BoolToInt(n < 0), 10), max(length-64, 0)) + fmt.Sprintf("%064b", uint64(n))
		return text[len(text)-length:], nil
	}))
	convert("bit", "int4 int8", Explicit, call1(func(call *Call, s string) (int64, error) {
		width := 8 * int(call.Result.Size())
		n, _ := strconv.ParseUint("0"+s, 2, 64) // One that is too long is refused below.
		return checked(int64(n)<<(64-width)>>(64-width), len(s) <= width, errOutOfRange(call.Result))
	}))
	Declare("Bit strings",
		Def("&(bit, bit) bit", try2(andBits)),
		Def("|(bit, bit) bit", try2(orBits)),
		Def("#(bit, bit) bit", try2(xorBits)),
		Def("~(bit) bit", map1(strings.NewReplacer("0", "1", "1", "0").Replace)),
		Def("<<(bit, int4) bit", map2(shiftBits)),
		Def(">>(bit, int4) bit", map2(func(s string, n int64) string { return shiftBits(s, -n) })),
		Def("||(varbit, varbit) varbit", concatenate),
		Def("length bit_length(bit) int4", map1(characterCount)),
		Def("octet_length(bit) int4", map1(func(s string) int64 { return int64(len(s)+7) / 8 })),
		Def("bit_count(bit) int8", map1(func(s string) int64 { return int64(strings.Count(s, "1")) })),
		Def("substring(bit, int4, int4?) bit", Kernel(substrings)),
		Def("position(bit, bit) int4", map2(func(s, part string) int64 {
			return min(int64(strings.Index(s, part))+1, int64(len(s)))
		})),
		Def("get_bit(bit, int4) int4", try2(func(s string, i int64) (int64, error) {
			if i < 0 || i >= int64(len(s)) {
				return 0, errBitIndex(i, len(s))
			}
			return int64(s[i] & 1), nil
		})),
		Def("set_bit(bit, int4, int4) bit", try3(func(s string, i, bit int64) (string, error) {
			if i < 0 || i >= int64(len(s)) {
				return "", errBitIndex(i, len(s))
			}
			return checked(s[:i]+strconv.FormatInt(bit, 10)+s[i+1:], bit == bit&1, errNewBit)
		})),
	)
	Declare(aggregateTopic,
		Def("bit_and(bit) bit", reduce((*vector.Vector).Text, andBits)),
		Def("bit_or(bit) bit", reduce((*vector.Vector).Text, orBits)),
		Def("bit_xor(bit) bit", reduce((*vector.Vector).Text, xorBits)),
	)
}

var (
	andBits = bitwise("AND", "0001")
	orBits  = bitwise("OR", "0111")
	xorBits = bitwise("XOR", "0110")
)

var errNewBit = errInvalid("new bit must be 0 or 1")

func errBitIndex(i int64, length int) error {
	return pgerr.New(pgerr.ArraySubscriptError, "bit index %d out of valid range (0..%d)", i, length-1)
}

// bitwise makes an operator on bit strings. table gives its result for the pairs of bits 00, 01, 10 and
// 11.
func bitwise(name, table string) func(a, b string) (string, error) {
	return func(a, b string) (string, error) {
		if len(a) != len(b) {
			return "", pgerr.New(pgerr.StringDataLengthMismatch, "cannot %s bit strings of different sizes", name)
		}
		out := make([]byte, len(a))
		for i := range out {
			out[i] = table[a[i]&1<<1|b[i]&1]
		}
		return string(out), nil
	}
}

func shiftBits(s string, left int64) string {
	n := int(min(max(left, -left), int64(len(s))))
	if left < 0 {
		return strings.Repeat("0", n) + s[:len(s)-n]
	}
	return s[n:] + strings.Repeat("0", n)
}

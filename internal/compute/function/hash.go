package function

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
)

// These give the values of PostgreSQL's hash functions on a little-endian machine, which queries use to sample and to
// bucket rows. The algorithm is Bob Jenkins's lookup3.

func init() {
	define := func(name, argument string, hash func(value any, seed uint64) uint64) []*Function {
		kernel := Rowwise(func(call *Call, args []any) (any, error) {
			sum := hash(args[0], uint64(optional(args, 1, int64(0))))
			if call.Result.Kind == types.KindInt4 {
				return int64(int32(sum)), nil
			}
			return int64(sum), nil
		})
		extended := name + "extended"
		if strings.Contains(name, "_") {
			extended = name + "_extended"
		}
		return Def(fmt.Sprintf("%s(%s) int4; %s(%[2]s, int8) int8", name, argument, extended), kernel, Infallible)
	}
	Declare("Hashes",
		define("hashint2", "int2", hashInteger), define("hashint4", "int4", hashInteger), define("hashint8", "int8", hashInteger),
		define("hashfloat4", "float4", hashFloat), define("hashfloat8", "float8", hashFloat),
		define("hash_numeric", "numeric", hashNumeric),
		define("hashtext", "text", func(text any, seed uint64) uint64 { return lookup3([]byte(text.(string)), seed) }),
	)
}

// hashInteger gives a number the same hash in each type that holds it.
func hashInteger(value any, seed uint64) uint64 {
	n := value.(int64)
	folded := uint32(n) ^ uint32(n>>32) ^ uint32(n>>63)
	return lookup3(binary.LittleEndian.AppendUint32(nil, folded), seed)
}

func hashFloat(value any, seed uint64) uint64 {
	const quietNaN = 0x7ff8 << 48
	f := value.(float64)
	word := math.Float64bits(f)
	if f == 0 {
		return seed
	} else if math.IsNaN(f) {
		word = quietNaN
	}
	return lookup3(binary.LittleEndian.AppendUint64(nil, word), seed)
}

// hashNumeric hashes the digits in base 10,000, and their weight.
func hashNumeric(value any, seed uint64) uint64 {
	const headerBytes = 8
	d := value.(types.Decimal)
	if !d.IsFinite() {
		return seed
	} else if d.Sign() == 0 {
		return seed - 1
	}
	wire := d.AppendWire(nil)
	digits := wire[headerBytes:]
	for digit := range slices.Chunk(digits, 2) {
		slices.Reverse(digit)
	}
	weight := int16(binary.BigEndian.Uint16(wire[2:]))
	return lookup3(digits, seed) ^ uint64(weight)
}

func lookup3(data []byte, seed uint64) uint64 {
	const blockBytes = 12
	start := 0x9e3779b9 + uint32(len(data)) + 3923095
	state := [3]uint32{start, start, start}
	if seed != 0 {
		state[0] += uint32(seed >> 32)
		state[1] += uint32(seed)
		mixState(&state)
	}
	for ; len(data) >= blockBytes; data = data[blockBytes:] {
		for i := range state {
			state[i] += binary.LittleEndian.Uint32(data[4*i:])
		}
		mixState(&state)
	}
	var last [blockBytes]byte
	copy(last[:], data)
	state[0] += binary.LittleEndian.Uint32(last[:])
	state[1] += binary.LittleEndian.Uint32(last[4:])
	state[2] += binary.LittleEndian.Uint32(last[8:]) << 8
	for step, rotation := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		target := (step + 2) % 3
		source := state[(step+1)%3]
		state[target] = (state[target] ^ source) - bits.RotateLeft32(source, rotation)
	}
	return uint64(state[1])<<32 | uint64(state[2])
}

func mixState(state *[3]uint32) {
	for step, rotation := range [...]int{4, 6, 8, 16, 19, 4} {
		target := step % 3
		source := (step + 2) % 3
		state[target] = (state[target] - state[source]) ^ bits.RotateLeft32(state[source], rotation)
		state[source] += state[(step+1)%3]
	}
}

package hashtable

import (
	"hash/maphash"
	"math/bits"

	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

var seed = maphash.MakeSeed()

const (
	multiplier = 0x9e3779b97f4a7c15
	nullHash   = 0x2545f4914f6cdd1d
)

func mix(word uint64) uint64 {
	high, low := bits.Mul64(word^0xa0761d6478bd642f, multiplier)
	return high ^ low
}

// Hash gives each of n rows a hash that depends only on its values and on salt, so that rows with
// equal keys go to one partition whichever worker sees them. It reuses out.
func Hash(keys []*vector.Vector, n int, salt uint64, out []uint64) []uint64 {
	out = sized(out, n)
	for i := range out {
		out[i] = salt
	}
	var (
		scratch vector.Vector
		key     []byte
	)
	for _, v := range keys {
		var words []int64
		if v.Layout != types.LayoutScaled {
			words = v.OrderedInts(&scratch)
		}
		for i := range out {
			var h uint64
			switch {
			case v.IsNull(i):
				h = nullHash
			case words != nil:
				h = uint64(words[i])
			case v.Type.BytewiseOrder():
				h = maphash.String(seed, v.String(i))
			default:
				key = appendKey(key[:0], v, i)
				h = maphash.Bytes(seed, key)
			}
			out[i] = mix(mix(out[i]) ^ h)
		}
	}
	return out
}

func appendKey(dst []byte, v *vector.Vector, i int) []byte {
	if v.Type.Kind == types.KindNumeric {
		return v.Decimal(i).AppendKey(dst)
	}
	return types.AppendKey(dst, v.Type, v.Value(i))
}

func sized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}

// grow lengthens a slice by n. It doubles, where append would copy a large slice far more often.
func grow[T any](list []T, n int) []T {
	if len(list)+n > cap(list) {
		list = append(make([]T, 0, max(2*cap(list), len(list)+n)), list...)
	}
	return list[:len(list)+n]
}

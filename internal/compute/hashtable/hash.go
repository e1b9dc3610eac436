package hashtable

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

var (
	seed = maphash.MakeSeed()
	// shortSeeds do for short strings what seed does for long ones.
	shortSeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// hashString hashes row i of a string vector. A short string is hashed as the two words of its view.
func hashString(v *vector.Vector, i int) uint64 {
	if v.Dict != nil {
		v, i = v.Dict, int(v.Codes[i])
	}
	if w := v.Views[i]; w.IsInline() {
		return mix(mix(w.Head^shortSeeds[0])+(w.Tail^shortSeeds[1])) * multiplier
	}
	return maphash.String(seed, v.String(i))
}

const (
	multiplier = 0x9e3779b97f4a7c15
	nullHash   = 0x2545f4914f6cdd1d
)

func mix(word uint64) uint64 {
	high, low := bits.Mul64(word^0xa0761d6478bd642f, multiplier)
	return high ^ low
}

// combine adds a word to a row's hash. It must differ from the hash that a Table uses: the keys of one partition share
// some bits of this hash, and would otherwise fall in a small part of the table's slots.
func combine(hash, word uint64) uint64 { return mix(hash^word)*0xd6e8feb86659fd93 + nullHash }

// Hash gives each of n rows a hash that depends only on its values and on salt, so that rows with
// equal keys go to one partition whichever worker sees them. It reuses out.
func Hash(keys []*vector.Vector, n int, salt uint64, out []uint64) []uint64 {
	out = sized(out, n)
	for i := range out {
		out[i] = mix(salt)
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
		if words != nil && v.Valid == nil {
			for i, word := range words[:n] {
				out[i] = combine(out[i], uint64(word))
			}
			continue
		}
		bytewise := v.Type.BytewiseOrder()
		for i := range out {
			var h uint64
			switch {
			case v.IsNull(i):
				h = nullHash
			case words != nil:
				h = uint64(words[i])
			case v.Type.Kind == types.KindNumeric:
				h = hashNumeric(v.Decimal(i))
			case bytewise:
				h = hashString(v, i)
			default:
				key = v.AppendKey(key[:0], i)
				h = maphash.Bytes(seed, key)
			}
			out[i] = combine(out[i], h)
		}
	}
	return out
}

// hashNumeric gives equal values one hash, whatever their scales.
func hashNumeric(d types.Decimal) uint64 {
	digits, small := d.Unscaled()
	if !small && d.IsFinite() {
		d = d.Trim()
		digits, small = d.Unscaled()
	}
	if !small {
		return maphash.Bytes(seed, d.AppendKey(nil))
	}
	for scale := d.Scale(); scale > 0 && digits%10 == 0; scale-- {
		digits /= 10
	}
	return uint64(digits)
}

func sized[S ~[]T, T any](buffer S, n int) S {
	if cap(buffer) < n {
		return zeroed[T](n)
	}
	return buffer[:n]
}

// grow lengthens list by n. The old array may be recycled, so nothing else may point into it.
func grow[T any](list []T, n int) []T { return memory.Regrow(list, n)[:len(list)+n] }

func zeroed[T any](n int) []T { return memory.Make[T](n, n) }

package sorting

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// normalizedRows is the fewest rows for which normalize pays.
const normalizedRows = 1 << 9

// normalize returns fewer and cheaper keys that give n rows the same order. Coded strings become
// their ranks, numerics get one scale, and the first keys are packed into one word while they fit:
//
//	| NULL or rank of a | NULL or (high - b), as b is descending | ...
//
// It stores those words in a new array, which the caller may recycle.
func normalize(
	ctx context.Context,
	keys []expr.SortKey,
	columns []*vector.Vector,
	n, threads int,
	words *[]int64,
) ([]expr.SortKey, []*vector.Vector, error) {
	columns = slices.Clone(columns)
	packed, used := 0, 0
	for k, key := range keys {
		v := columns[k].AtOneScale(new(vector.Vector))
		if v.Dict != nil && 2*v.Dict.Len <= n && v.Type.BytewiseOrder() {
			var err error
			if v, err = ranks(ctx, v, threads); err != nil {
				return nil, nil, err
			}
		}
		columns[k] = v
		if packed < k || len(keys) == 1 || v.Layout != types.LayoutInt && v.Layout != types.LayoutScaled {
			continue
		}
		low, high := vector.Bounds(v.Ints[:n], v.Valid)
		if low > high {
			low, high = 0, 0
		}
		width := bits.Len64(min(uint64(high-low), math.MaxInt64) + 1)
		used += width
		if used < 64 {
			if *words == nil {
				*words = memory.Make[int64](n, n)
			}
			appendBits(*words, v, key, low, high, width)
			packed, columns[k] = k+1, nil
		}
	}
	if packed == 0 {
		return keys, columns, ctx.Err()
	}
	return append([]expr.SortKey{{}}, keys[packed:]...), append([]*vector.Vector{vector.FromInts(*words, nil)}, columns[packed:]...), ctx.Err()
}

// appendBits shifts each word left by width bits, and fills those with a number that sorts as the row's key does,
// allowing for the key's direction and the place of NULL.
func appendBits(words []int64, v *vector.Vector, key expr.SortKey, low, high int64, width int) {
	sign := int64(1)
	offset := -low
	null := high - low + 1
	if key.Descending {
		sign, offset = -1, high
	}
	if key.NullsFirst {
		offset, null = offset+1, 0
	}
	for i, value := range v.Ints[:len(words)] {
		place := sign*value + offset
		if v.IsNull(i) {
			place = null
		}
		words[i] = words[i]<<(width&63) | place
	}
}

// ranks returns integers that compare as the rows of a coded vector do.
func ranks(ctx context.Context, v *vector.Vector, threads int) (*vector.Vector, error) {
	entries := new(vector.Vector)
	entries.Alias(v.Dict)
	entries.Type, entries.Valid = v.Type, nil
	order, err := Order(ctx, []expr.SortKey{{}}, []*vector.Vector{entries}, entries.Len, threads)
	if err != nil {
		return nil, err
	}
	ofEntry := vector.FromInts(make([]int64, len(order)), nil)
	for i := 1; i < len(order); i++ {
		ofEntry.Ints[order[i]] = ofEntry.Ints[order[i-1]]
		if !vector.SameString(entries, int(order[i]), entries, int(order[i-1])) {
			ofEntry.Ints[order[i]]++
		}
	}
	result := new(vector.Vector)
	result.Gather(ofEntry, v.Codes[:v.Len])
	result.Valid = v.Valid
	return result, nil
}

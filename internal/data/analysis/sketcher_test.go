package analysis

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func TestIntegersAreSketchedAsTheirBytesAre(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, kind := range []types.Type{types.Int4, types.Date, types.Int8, types.Numeric} {
		for bits := range 62 {
			fast := &sketcher{theta: newTheta(fewestEntries), mostSpan: 1 << 16}
			plain := newTheta(fewestEntries)
			for batch := range 5 {
				v := randomIntegers(r, kind, 1+int64(1)<<bits/int64(5-batch))
				fast.addVector(v)
				for row := range v.Len {
					if !v.IsNull(row) {
						plain.add(appendValue(nil, v, row))
					}
				}
			}
			fast.flush()
			_, got := fast.finish()
			if _, want := plain.finish(); !bytes.Equal(got, want) {
				t.Errorf("the sketches differ for %s values of %d bits", kind, bits)
			}
			again := newTheta(fewestEntries)
			again.merge(decodeTheta(got))
			if _, decoded := again.finish(); !bytes.Equal(decoded, got) {
				t.Errorf("the sketch of %s values of %d bits changes when it is decoded", kind, bits)
			}
		}
	}
}

func randomIntegers(r *rand.Rand, kind types.Type, span int64) *vector.Vector {
	const rows = 300
	v := vector.New(kind)
	if kind.Kind == types.KindNumeric {
		v.ResetScaled(kind, 2, rows)
	} else {
		v.Reset(kind, rows)
	}
	for row := range rows {
		v.Ints[row] = r.Int64N(span) - span/2
		if r.IntN(9) == 0 {
			v.SetNull(row)
		}
	}
	return v
}

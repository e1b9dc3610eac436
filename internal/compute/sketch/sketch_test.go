package sketch

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// mergeable is what both sketches can do, for values of type V.
type mergeable[S, V any] interface {
	*S
	Add(V)
	Merge(*S)
	AppendBinary([]byte) ([]byte, error)
	UnmarshalBinary([]byte) error
}

func stored[S, V any, P mergeable[S, V]](t *testing.T, s P) []byte {
	data, err := s.AppendBinary(nil)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// summarize returns the sketch of some values. It checks that storing and merging shuffled parts gives the same one.
func summarize[S, V any, P mergeable[S, V]](t *testing.T, random *rand.Rand, values []V) P {
	whole := P(new(S))
	for _, value := range values {
		whole.Add(value)
	}
	shuffled := slices.Clone(values)
	random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	merged := P(new(S))
	for chunk := range slices.Chunk(shuffled, 1+random.IntN(len(values)+1)) {
		part := P(new(S))
		for _, value := range chunk {
			part.Add(value)
		}
		if err := part.UnmarshalBinary(stored[S, V](t, part)); err != nil {
			t.Fatal(err)
		}
		merged.Merge(part)
	}
	if !slices.Equal(stored[S, V](t, whole), stored[S, V](t, merged)) {
		t.Fatalf("%d values gave another sketch in parts", len(values))
	}
	return whole
}

var sizes = []int{0, 1, 2, 511, 512, 513, 1024, 1025, 3000, 20_000, 200_000}

func TestDistinctIsWithinThreeStandardErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range sizes {
		hashes := make([]uint64, n)
		for i := range hashes {
			hashes[i] = random.Uint64()
		}
		if n > 1 {
			hashes[0] &^= (1<<40 - 1) << 12 // This one's rank is beyond what a prefix shows.
		}
		got := summarize[Distinct](t, random, slices.Concat(hashes, hashes[:n/2])).Estimate()
		if math.Abs(float64(got)-float64(n)) > 0.05*float64(n) || n <= maxPrefixes && got != int64(n) {
			t.Errorf("%d hashes were counted as %d", n, got)
		}
	}
}

func TestQuantilesAreNearTheirRanks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, draw := range map[string]func() float64{
		"normal":      random.NormFloat64,
		"long tail":   func() float64 { return math.Exp(3 * random.NormFloat64()) },
		"narrow":      func() float64 { return 1.7e15 + float64(random.IntN(1e6)) },
		"mostly zero": func() float64 { return max(random.NormFloat64()-1, 0) },
	} {
		for _, n := range sizes[1:] {
			values := make([]float64, n)
			for i := range values {
				values[i] = draw()
			}
			count, at := summarize[Quantiles](t, random, values).Ranks()
			slices.Sort(values)
			slack := n / 200
			if n <= maxBuckets {
				slack = 0
			}
			for rank := 0; rank < n; rank += n/50 + 1 {
				if got := at(rank); count != n || got < values[max(rank-slack, 0)] || got > values[min(rank+slack, n-1)] {
					t.Errorf("%s: rank %d of %d is %g, want about %g", name, rank, count, got, values[rank])
				}
			}
		}
	}
}

func TestStoredSketchesKeepTheirFormats(t *testing.T) {
	var (
		d Distinct
		q Quantiles
	)
	d.Add(0x123456789abcdef0)
	d.Add(0xabc0000000000001)
	q.Add(1)
	q.Add(1)
	for got, want := range map[string]string{
		hex.EncodeToString(stored[Distinct, uint64](t, &d)):   "01785634126900c0ab",
		hex.EncodeToString(stored[Quantiles, float64](t, &q)): "0300" + "000000000000f03f" + "000000000000f03f" + "0200000000000000",
	} {
		if got != want {
			t.Errorf("a sketch was stored as %s, want %s", got, want)
		}
	}
	for _, damaged := range []string{"", "\x09", "\x01\x00\x00\x00\x00", "\x02\x01", "\x03\x40", "\x03\x00\x01"} {
		if d.UnmarshalBinary([]byte(damaged)) == nil || q.UnmarshalBinary([]byte(damaged)) == nil {
			t.Errorf("%q was read as a sketch", damaged)
		}
	}
}

package function

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/bytesearch"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func TestTheSieveKeepsEveryRowThatHasTheText(t *testing.T) {
	// The Kelvin sign and the dotted capital I are not ASCII, but their lower cases are.
	letters := []string{"a", "B", "b", "q", "Z", "/", "k", "\u212a", "i", "\u0130", "é", "É", "@", "`"}
	dropped := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 6))
		word := func(length int) (s string) {
			for range length {
				s += letters[r.IntN(len(letters))]
			}
			return s
		}
		texts := make([]any, 1+r.IntN(100))
		for i := range texts {
			texts[i] = word(r.IntN(1 << r.IntN(9)))
		}
		rows := vector.Sequence(nil, 0, len(texts))
		for range r.IntN(3) * len(rows) / 4 {
			rows[r.IntN(len(rows))] = r.Uint32N(uint32(len(rows)))
		}
		v := new(vector.Vector)
		v.Gather(vector.FromValues(types.Text, texts...), rows)

		wanted := word(2 + r.IntN(3))
		fold := strings.Clone
		probe := bytesearch.NewProbe(wanted)
		if seed%2 == 0 {
			wanted = strings.ToLower(wanted)
			fold = strings.ToLower
			probe = bytesearch.NewFoldedProbe(wanted)
		}
		if probe == nil {
			continue
		}
		kept := sieve(new(Call), probe, v)
		dropped += v.Len - len(kept)
		for i := range v.Len {
			if strings.Contains(fold(v.String(i)), wanted) && !slices.Contains(kept, uint32(i)) {
				t.Fatalf("seed %d: %q was dropped, though it has %q", seed, v.String(i), wanted)
			}
		}
	}
	if dropped == 0 {
		t.Error("no row was dropped")
	}
}

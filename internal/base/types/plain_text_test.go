package types

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestAPlainDoubleIsTheNearestAndPrintsAsItWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	long := 0
	for range 500_000 {
		// Half are at or beside a power of two, where the spacing of doubles changes.
		near := math.Ldexp([]float64{random.NormFloat64(), 1 + float64(random.IntN(9)-4)/(1<<53)}[random.IntN(2)], random.IntN(64)-4)
		digits := []byte(strconv.FormatFloat(near, 'f', random.IntN(19), 64))
		if random.IntN(2) == 0 {
			digits[len(digits)-1] = byte('0' + random.IntN(10))
		}
		text := string(digits)
		n, ok := ReadPlainNumber(text)
		if !ok {
			continue
		}
		got, ok := n.Double()
		if want, _ := strconv.ParseFloat(text, 64); ok && (got != want || strconv.FormatFloat(got, 'f', n.Fraction, 64) != text) {
			t.Fatalf("%s gave %v, not %v", text, got, want)
		}
		if ok && len(text) > 17 {
			long++
		}
	}
	if long < 10_000 {
		t.Errorf("only %d long numbers were read", long)
	}
}

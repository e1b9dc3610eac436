package types

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestFastWritersAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for _, power := range Pow10 {
		numbers = append(numbers, power-1, power, -power)
	}
	for range 50_000 {
		numbers = append(numbers, int64(random.Uint64())>>random.IntN(64))
	}
	for _, n := range numbers {
		scale := random.IntN(22)
		if got, want := string(
			AppendScaled([]byte("x"), n, scale),
		), "x"+new(
			big.Rat,
		).SetFrac(big.NewInt(n), BigPow10(scale)).
			FloatString(scale); got != want {
			t.Fatalf("%d at scale %d is %s, want %s", n, scale, got, want)
		}
		f := float64(n) / math.Pow10(scale%7)
		if got, ok := appendShortFloat(nil, f); ok && string(got) != strconv.FormatFloat(f, 'f', -1, 64) {
			t.Fatalf("%v is written as %s", f, got)
		}
		if got, ok := appendPlainTimestamp(nil, n/2); ok && string(got) != time.UnixMicro(n/2).UTC().Format("2006-01-02 15:04:05.999999") {
			t.Fatalf("%d microseconds are written as %s", n/2, got)
		}
	}
}

func BenchmarkAppendScaled(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	numbers := make([]int64, 1<<16)
	for i := range numbers {
		numbers[i] = r.Int64N(Pow10[1+r.IntN(10)])
	}
	var text []byte
	for i := 0; b.Loop(); i++ {
		text = AppendScaled(text[:0], numbers[i&(1<<16-1)], 0)
	}
}

// The two halves of the eight digits are worked on apart, so this covers every number.
func TestEightDigitsOfEveryHalf(t *testing.T) {
	for half := range uint64(10_000) {
		n := half*10_000 + 9999 - half
		if got, want := string(appendPadded(nil, n, 8)), fmt.Sprintf("%08d", n); got != want {
			t.Fatalf("%s is written as %s", want, got)
		}
	}
}

package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomMask(r *rand.Rand, n int) []uint64 {
	mask := Fill(make([]uint64, n/64+1), n)
	for range r.IntN(6) {
		for i := range mask {
			mask[i] &= r.Uint64()
		}
	}
	return mask
}

func agree[T Code, W Wide](t *testing.T, r *rand.Rand) {
	t.Helper()
	codes := make([]T, r.IntN(700))
	for i := range codes {
		codes[i] = T(r.Uint64())
	}
	mask := randomMask(r, len(codes))
	base := W(r.Uint64())
	got := make([]W, len(codes)+Slack)
	want := make([]W, len(codes)+Slack)

	Widen(got, codes, base)
	widenPlain(want, codes, base)
	if !slices.Equal(got, want) {
		t.Fatalf("Widen %T to %T differs", codes, got)
	}
	Compress(got, codes, mask, Count(mask), base)
	if n := compressPlain(want, codes, mask, base); !slices.Equal(got[:n], want[:n]) {
		t.Fatalf("Compress %T to %T differs", codes, got)
	}

	a, b := T(r.Uint64()), T(r.Uint64())
	fast := slices.Clone(mask)
	plain := slices.Clone(mask)
	KeepRange(fast, codes, min(a, b), max(a, b))
	keepRangePlain(plain, codes, min(a, b), max(a, b))
	if !slices.Equal(fast, plain) {
		t.Fatalf("KeepRange on %T differs for %d and %d", codes, a, b)
	}

	bitmap := append(randomMask(r, 640), 0)
	offset := []int64{r.Int64N(900) - 450, 1 << 32, -1 << 31, r.Int64()}[r.IntN(4)]
	for i := range codes {
		codes[i] = []T{codes[i], T(r.Int64N(800) - offset), T(r.Int64N(800) - offset + 1<<32)}[r.IntN(3)]
	}
	fast = slices.Clone(mask)
	plain = slices.Clone(mask)
	KeepInBitmap(fast, codes, offset, bitmap)
	keepInBitmapPlain(plain, codes, offset, bitmap)
	if !slices.Equal(fast, plain) {
		t.Fatalf("KeepInBitmap on %T differs at offset %d", codes, offset)
	}
}

func spreadsAgree[T int32 | int64](t *testing.T, r *rand.Rand) {
	t.Helper()
	rows := 1 + r.IntN(200)
	valid := make([]uint64, (rows+63)/64)
	share := r.Float64()
	var dense []T
	for i, kept := 0, r.IntN(rows); i < rows; i++ {
		if i == kept || r.Float64() < share {
			valid[i/64] |= 1 << (i % 64)
			dense = append(dense, T(r.Uint64()))
		}
	}
	got := make([]T, rows)
	want := make([]T, rows)
	Spread(got, got[:copy(got, dense)], valid)
	spreadPlain(want, dense, valid, 0)
	if !slices.Equal(got, want) {
		t.Fatalf("Spread of %T differs for %b", dense, valid)
	}
}

func TestFastAndPlainAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		agree[uint8, int64](t, r)
		agree[uint16, int64](t, r)
		agree[int32, int64](t, r)
		agree[int64, int64](t, r)
		agree[uint8, uint32](t, r)
		agree[uint16, uint32](t, r)
		agree[int32, uint32](t, r)
		spreadsAgree[int32](t, r)
		spreadsAgree[int64](t, r)

		mask := randomMask(r, 500)
		fastRows := make([]uint32, 500+Slack)
		plainRows := make([]uint32, 500)
		if !slices.Equal(fastRows[:Positions(fastRows, mask)], plainRows[:positionsPlain(plainRows, mask)]) {
			t.Fatal("Positions differs")
		}

		var members Members
		members.Reset(256)
		for range r.IntN(256) {
			members.Add(r.IntN(256))
		}
		bytes := make([]byte, 500)
		for i := range bytes {
			bytes[i] = byte(r.Uint32())
		}
		plain := slices.Clone(mask)
		KeepMembers(mask, bytes, &members)
		keepMembersPlain(plain, bytes, members.flags)
		if !slices.Equal(mask, plain) {
			t.Fatal("KeepMembers differs")
		}

		got := make([]int32, 125)
		want := make([]int32, 125)
		width, n := r.IntN(33), r.IntN(125)
		if Unpack(got[:n], bytes, width) != unpackPlain(want[:n], bytes, width) || !slices.Equal(got[:n], want[:n]) {
			t.Fatalf("Unpack differs at width %d", width)
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	const n = 2048
	r := rand.New(rand.NewPCG(1, 2))
	codes := make([]uint16, n)
	wide := make([]int64, n+Slack)
	narrow := make([]int32, n+Slack)
	half := make([]uint64, n/64)
	mask := make([]uint64, n/64)
	for i := range codes {
		codes[i], half[i/64] = uint16(r.Uint32()), r.Uint64()
	}
	for _, kernel := range []struct {
		name        string
		fast, plain func()
	}{
		{"KeepRange", func() { KeepRange(Fill(mask, n), codes, 9, 30000) }, func() { keepRangePlain(Fill(mask, n), codes, 9, 30000) }},
		{"KeepInBitmap", func() { KeepInBitmap(Fill(mask, n), codes, -9, half) }, func() { keepInBitmapPlain(Fill(mask, n), codes, -9, half) }},
		{"Widen", func() { Widen(wide, codes, 1) }, func() { widenPlain(wide, codes, 1) }},
		{"Compress", func() { Compress(wide, codes, half, Count(half), 1) }, func() { compressPlain(wide, codes, half, 1) }},
		{"Positions", func() { Positions(View[uint32](narrow), half) }, func() { positionsPlain(View[uint32](narrow), half) }},
		{"Spread", func() { Spread(narrow[:n], narrow[:Count(half)], half) }, func() { spreadPlain(narrow[:n], narrow[:Count(half)], half, 0) }},
		{"Unpack", func() { Unpack(narrow[:n], View[byte](codes), 11) }, func() { unpackPlain(narrow[:n], View[byte](codes), 11) }},
	} {
		for form, run := range map[string]func(){"fast": kernel.fast, "plain": kernel.plain} {
			b.Run(kernel.name+"/"+form, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}

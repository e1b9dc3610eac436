package csv

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// nearlyPlain returns a plain number, date or boolean, in which a byte or two may have been changed.
func nearlyPlain(random *rand.Rand, kind, changes int) string {
	text := [...]string{
		fmt.Sprint(random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2))),
		fmt.Sprintf("%.*f", random.IntN(18), random.NormFloat64()*float64(int64(1)<<random.IntN(30))),
		fmt.Sprint(random.NormFloat64() * float64(int64(1)<<random.IntN(30))),
		fmt.Sprintf("%d.%d", random.IntN(30), random.IntN(120)),
		fmt.Sprintf("%04d-%02d-%02d", random.IntN(2100), 1+random.IntN(12), 1+random.IntN(28)),
		"2024-02-29 23:59:59" + ".1234560"[:random.IntN(9)] + []string{"", "Z", "+00", "-15:30", "+0530"}[random.IntN(5)],
		[]string{"true", "false", "t", "f"}[random.IntN(4)],
	}[kind]
	for range changes {
		const others = "0123456789 .,-+:Te"
		at := random.IntN(len(text) + 1)
		text = text[:at] + strings.Repeat(string(others[random.IntN(len(others))]), random.IntN(2)) + text[min(len(text), at+random.IntN(2)):]
	}
	return text
}

const plainKinds = 7

func TestPlainValuesMeanWhatTheGeneralParsersSay(t *testing.T) {
	targets := []types.Type{
		types.Int2, types.Int4, types.Int8, types.Float8, types.Numeric, types.NumericOf(6, 2), types.NumericOf(38, 9),
		types.Date, types.Timestamp, types.TimestampTZ, types.Bool,
	}
	random := rand.New(rand.NewPCG(1, 1))
	plain := map[types.Type]int{}
	var fast, general vector.Vector
	for range 50_000 {
		text := nearlyPlain(random, random.IntN(plainKinds), random.IntN(3))
		got, gotOK := readMoment(text, anyFirstYear)
		if want, ok := readAnyMoment(text, anyFirstYear); gotOK != ok || got != want {
			t.Fatalf("%q is %+v, not %+v", text, got, want)
		}
		for _, target := range targets {
			fast.Reset(target, 1)
			if !fast.SetPlain(0, text) {
				continue
			}
			plain[target]++
			general.Reset(target, 1)
			err := Spelling{Decimal: '.', Order: DMY, FreeScale: 18}.setAny(&general, 0, text)
			value, postgresErr := types.ParseText(target, text, &types.Style{DateOrder: types.DMY})
			if got := fmt.Sprint(
				fast.Value(0),
			); err != nil || postgresErr != nil || got != fmt.Sprint(value) ||
				got != fmt.Sprint(general.Value(0)) {
				t.Fatalf("%q as %s is %s, but in a file %v, %v, and in SQL %v, %v", text, target, got, general.Value(0), err, value, postgresErr)
			}
		}
	}
	if len(plain) < len(targets) {
		t.Errorf("some type had no plain value: %v", plain)
	}
}

func TestEvidenceIsTheSameInPartsAndWithoutShortcuts(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		kind, rarity := random.IntN(plainKinds), 1<<random.IntN(12)
		allowed := []readings{anyReading, anyReading, asPointNumber, asDate | asTime}[random.IntN(4)]
		var want, got, earlier Evidence
		for line := 0; line < 700; {
			fork := earlier.Fork()
			earlier = got
			again := got
			for range random.IntN(150) {
				line++
				text := nearlyPlain(random, kind, int(types.BoolToInt(random.IntN(rarity) == 0)))
				want.examine(text, line, allowed)
				fork.observe(text, line, allowed)
				again.observe(text, line, allowed)
			}
			if got.CanJoin(&fork) {
				got.Join(&fork)
			} else {
				got = again
			}
		}
		got.Values, want.Values = min(got.Values, triedFully), min(want.Values, triedFully)
		if got != want {
			t.Fatalf("seed %d gave\n%+v, not\n%+v", seed, got, want)
		}
	}
}

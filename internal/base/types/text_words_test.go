package types

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextByWordsAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "`", "A", "@", "z", "{", "Z", "[", "\x00", "\x7f", "é", "İ", "\u212a", "\xff"}
	random := func(most, kinds int) (text string) {
		for range r.IntN(most) {
			text += pieces[r.IntN(kinds)]
		}
		return text
	}
	for range 20_000 {
		kinds := 2 + r.IntN(len(pieces)-1)
		s, part := random(40, kinds), random(6, kinds)
		if got, want := Index(s, part), strings.Index(s, part); got != want {
			t.Fatalf("%q is at %d in %q, want %d", part, got, s, want)
		}
		if got, want := CountCharacters(s), utf8.RuneCountInString(s); got != want {
			t.Fatalf("%q has %d characters, want %d", s, got, want)
		}
		if got, want := string(AppendUpper(AppendLower(nil, s), s)), strings.ToLower(s)+strings.ToUpper(s); got != want {
			t.Fatalf("%q in each case is %q, want %q", s, got, want)
		}
	}
}

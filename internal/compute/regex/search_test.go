package regex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/invariants"
)

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomPattern(r *rand.Rand, depth int) (pattern string) {
	for range 1 + r.IntN(4) {
		switch kind := r.IntN(20); {
		case kind == 0:
			pattern += oneOf(r, "^", "$", "^", "$", `\y`, `\m`, "(?=a)", "(?<!b)", `\1`)
			continue
		case kind == 1:
			pattern += "|"
			continue
		case kind < 6 && depth > 0:
			pattern += oneOf(r, "(", "(", "(?:") + randomPattern(r, depth-1) + ")"
		default:
			pattern += oneOf(r, "a", "b", "ab", "k", "/", "é", "\ufffd", `\n`, ".", "[ab]", "[^/]", "[^a]", "[^ab]", "[^é]", `\w`, `\d`, `\W`)
		}
		pattern += oneOf(r, "", "", "", "", "", "*", "+", "?", "*", "+", "*?", "+?", "{2}", "{1,3}")
	}
	return pattern
}

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(14) {
		text += oneOf(r, "a", "a", "b", "ab", "A", "k", "\u212a", "/", "/", "é", "É", "\n", "1", " ", "\xff")
	}
	return text
}

// results describes all that a pattern finds in a text.
func results(r *Regex, text string) string {
	answers := fmt.Sprint(r.Matches(text)) + fmt.Sprint(r.Find(text))
	for match, err := range r.All(text, 0) {
		answers += fmt.Sprint(match, err)
	}
	return answers
}

// compileAs returns a pattern that never takes the shortcuts, or one that takes them from its first search on.
func compileAs(source Source, plain bool) (*Regex, error) {
	r, err := Compile(source)
	if err != nil {
		return nil, err
	}
	r.plainBytes = 0
	if plain {
		r.plainBytes = math.MaxInt
	}
	return r, nil
}

func checkShortcuts(t *testing.T, source Source, texts ...string) *Regex {
	t.Helper()
	plain, plainErr := compileAs(source, true)
	fast, fastErr := compileAs(source, false)
	if plainErr != nil || fastErr != nil {
		return nil
	}
	for _, text := range texts {
		if got, want := results(fast, text), results(plain, text); got != want {
			t.Fatalf("%+v in %.200q gives %.200s, want %.200s", source, text, got, want)
		}
	}
	return fast
}

func TestShortcutsAgreeWithThePlainSearch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const patterns = 2000
	valid := 0
	for range patterns {
		texts := make([]string, 12)
		for i := range texts {
			texts[i] = randomText(r)
		}
		if checkShortcuts(t, Source{randomPattern(r, 2), oneOf(r, "", "", "", "i", "n", "p", "w")}, texts...) != nil {
			valid++
		}
	}
	if valid < patterns/2 {
		t.Errorf("only %d of %d patterns were valid", valid, patterns)
	}
}

func TestASearchGoesOnWhenTheStatesOutgrowTheirMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range 10_000 {
		text.WriteString(oneOf(r, "a", "b"))
	}
	fast := checkShortcuts(
		t,
		Source{Pattern: "[ax][ab]{20}c"},
		text.String()+"a"+strings.Repeat("b", 20)+"c",
		text.String()+strings.Repeat("b", 21)+"c",
	)
	if fast.stateBytes < maxStateBytes || fast.stateBytes > 2*maxStateBytes {
		t.Errorf("the states take %d bytes, want just over %d", fast.stateBytes, maxStateBytes)
	}
}

func TestTheBacktrackerGivesUpOnHardPatterns(t *testing.T) {
	for pattern, text := range map[string]string{
		"(?:a+)+[bc]": strings.Repeat("a", 200) + " ab",
		"(?:ab?)*a":   strings.Repeat("a", 3*maxDepth),
	} {
		if fast := checkShortcuts(t, Source{Pattern: pattern}, text); fast.backtracker.allowance >= 0 {
			t.Errorf("%s left an allowance of %d", pattern, fast.backtracker.allowance)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	const url = "https://shop.example.com/travel/checkout/1234567?utm_source=news&ref=567"
	for _, pattern := range []string{
		`/(cart|checkout)/[a-z]+/[0-9]*7$`, `^https?://([^/]+)/.*$`, `utm_source=(\w+)`, `\d+`, `(?i)CHECKOUT`,
		`/(cart|checkout)/(\d+)`, `//(.*?)/`, `\ynews\y`,
	} {
		for _, plain := range []bool{true, false} {
			r, err := compileAs(Source{Pattern: pattern}, plain)
			if err != nil {
				b.Fatal(err)
			}
			b.Run(fmt.Sprintf("matches %s plain=%v", pattern, plain), func(b *testing.B) {
				for b.Loop() {
					_, _ = r.Matches(url)
				}
			})
			b.Run(fmt.Sprintf("find %s plain=%v", pattern, plain), func(b *testing.B) {
				for b.Loop() {
					_, _ = r.Find(url)
				}
			})
		}
	}
}

func TestShortcutsArePreparedOnlyForAPatternThatIsUsedMuch(t *testing.T) {
	r, err := Compile(Source{Pattern: "(a|b)c"})
	if err != nil {
		t.Fatal(err)
	}
	for search := range firstPlainBytes {
		if got, want := results(r, "xbc"), "true <nil>[1 3 1 2] <nil>[1 3 1 2] <nil>"; got != want {
			t.Fatalf("search %d gives %s, want %s", search, got, want)
		}
		if search == 0 && r.hasShortcuts != invariants.Enabled {
			t.Errorf("after one text, hasShortcuts is %v", r.hasShortcuts)
		}
	}
	if !r.hasShortcuts {
		t.Error("the shortcuts were never prepared")
	}
}

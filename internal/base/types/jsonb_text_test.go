package types

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomDocument(r *rand.Rand, depth int) string {
	scalars := []string{`null`, `true`, `1`, `-0`, `1.50`, `2e2`, `""`, `"a"`, `"b"`, `"aa"`, `"\u0061"`, `"\n\/é"`}
	if depth == 0 || r.IntN(3) == 0 {
		return scalars[r.IntN(len(scalars))]
	}
	parts := make([]string, r.IntN(5))
	isObject := r.IntN(2) == 0
	for i := range parts {
		parts[i] = " "[:r.IntN(2)] + randomDocument(r, depth-1)
		if isObject {
			parts[i] = scalars[6+r.IntN(6)] + ":" + parts[i]
		}
	}
	if isObject {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, " ,") + "]"
}

func TestJSONBTextAgreesWithTheParser(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 30_000 {
		text := randomDocument(r, 3)
		if r.IntN(2) == 0 {
			at := r.IntN(len(text))
			text = text[:at] + []string{"", ",", "]", "}", `"`, ":"}[r.IntN(6)] + text[at+r.IntN(2):]
		}
		parsed, wantErr := ParseJSONB(text)
		got, err := JSONBText(text)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && got != parsed.String() {
			t.Fatalf("%s gave %s and %v, want %s and %v", text, got, err, parsed, wantErr)
		}
	}
}

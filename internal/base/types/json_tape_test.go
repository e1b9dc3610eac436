package types

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// treeOf returns the value that some tokens start with.
func treeOf(tokens []JSONToken) JSONValue {
	value := JSONValue{Kind: tokens[0].Kind, Text: tokens[0].Text}
	for at := 1; at < tokens[0].Size; at += tokens[at].Size {
		value.Keys = append(value.Keys, tokens[at].Key)
		value.Items = append(value.Items, treeOf(tokens[at:]))
	}
	return value
}

func TestTheTapeAcceptsWhatTheParserDoes(t *testing.T) {
	const valid = `{"a": [1, -0.5e+3, 0, {"é\"\\": null}, []], "long key of a member":true,"s":"x\u00e9\ud83d\ude00\ud800\n a long ¢ string", "o": { }, "f":false}`
	pieces := strings.Split("\"|\\|{|}|[|]|,|:| |\n|\x1f|0|1|e|.|-|+|u|null|x|\x00|\x7f|!|#", "|")
	var tape JSONTape
	accepted := 0
	for seed := range uint64(50_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := valid
		for range random.IntN(3) {
			at := 1 + random.IntN(len(text)-2)
			text = text[:at] + strings.Repeat(pieces[random.IntN(len(pieces))], random.IntN(2)) + text[at+random.IntN(2):]
		}
		ok := tape.Parse(text)
		if ok {
			text = tape.Tokens[0].Source
			accepted++
		}
		want, err := ParseJSON(text)
		if ok != (err == nil) || ok && treeOf(tape.Tokens).String() != want.String() {
			t.Fatalf("the tape says %t of %q, and the parser %v", ok, text, err)
		}
	}
	if accepted < 10_000 {
		t.Errorf("only %d texts were valid", accepted)
	}
}

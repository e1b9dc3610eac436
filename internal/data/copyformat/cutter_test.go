package copyformat

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomData returns rows of three fields, of which a few are malformed.
func randomData(random *rand.Rand, o *Options) string {
	quote := string(o.quote)
	fields := []string{"", "a", "x", "a longer one", `\N`, `\\`, "b\\\nc", `\t\x41`, `"`}
	if o.csv {
		fields = append(fields[:5], quote+quote, quote+"a,\r\nb"+quote, quote+"x"+quote, "a"+quote+"b"+quote,
			quote+"a"+string(o.escape)+quote+"b"+quote)
	}
	lineEnd := []string{"\n", "\n", "\r\n", "\r"}[random.IntN(4)]
	data := strings.Join([]string{"a", "b", "c"}, string(o.delimiter)) + lineEnd
	for range random.IntN(30) {
		for _, end := range []string{string(o.delimiter), string(o.delimiter), lineEnd} {
			data += fields[random.IntN(len(fields))] + end
			if random.IntN(150) == 0 {
				data += []string{quote, "\r", "\n", `\`, `\.` + lineEnd}[random.IntN(5)]
			}
		}
	}
	return data[:len(data)-random.IntN(2)]
}

// readAll appends a reader's rows and its error, with their lines. It reports whether more data may follow.
func readAll(rows []string, r *Reader, linesBefore int64) (_ []string, more bool) {
	for {
		fields, err := r.Read()
		if err != nil {
			return append(rows, fmt.Sprint(linesBefore+r.Line(), err)), false
		}
		if fields == nil {
			return rows, !r.HasEndMarker()
		}
		rows = append(rows, fmt.Sprintf("%d %#v", linesBefore+r.Line(), fields))
	}
}

func TestChunksAndUsualRowsAreReadAsBytesAre(t *testing.T) {
	columns := []string{"a", "b", "c"}
	chunks := 0
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		options, err := NewOptions(formats[[]int{0, 1, 3, 4}[random.IntN(4)]])
		if err != nil {
			t.Fatal(err)
		}
		data := randomData(random, options)
		plain := NewReader(strings.NewReader(data), options, columns)
		plain.isBytewise = true
		want, _ := readAll(nil, plain, 0)
		cutter := NewCutter(strings.NewReader(data), options, columns)
		cutter.chunkBytes = 1 + random.IntN(100)
		var got []string
		for lines, more := int64(0), true; more; chunks++ {
			r := cutter.Next()
			if r == nil {
				got, _ = readAll(got, cutter.Rest(), lines)
				break
			}
			got, more = readAll(got, r, lines)
			lines += r.Line() - 1
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q gave\n%q, and not\n%q", data, got, want)
		}
	}
	if chunks < 10_000 {
		t.Errorf("only %d chunks were cut", chunks)
	}
}

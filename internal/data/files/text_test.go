package files

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// fileDraw draws a file whose columns mostly keep to one form. One value in rarity has another.
type fileDraw struct {
	*rand.Rand
	rarity int
}

func (d fileDraw) isRare() bool { return d.IntN(d.rarity) == 0 }

func (d fileDraw) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d fileDraw) cell(form int) string {
	if d.isRare() {
		return d.pick("", "NA", " x ", "1.5", "1e+5", "007", "31/01/2024", "Total", `5"`, "2024-01-01 10:00:00", `"1,5"`, "12345678901234567890")
	}
	return [...]string{
		fmt.Sprint(d.IntN(5000)), fmt.Sprintf("%.2f", d.NormFloat64()), fmt.Sprintf("2024-01-%02d", 1+d.IntN(31)), "01/02/2024", "",
		d.pick("été", "a string too long to be inline", `"say ""so"", and at length"`, "\"two\nlines,1,2\r\nor three\""),
	}[form]
}

func (d fileDraw) csv() string {
	lineEnd := d.pick("\n", "\n", "\r\n", "\r")
	forms := []int{d.IntN(3), d.IntN(6), 5, d.IntN(6)}
	var text strings.Builder
	text.WriteString("a,b,c,d" + lineEnd)
	for range d.IntN(900) {
		var cells []string
		for _, form := range forms {
			cells = append(cells, d.cell(form))
		}
		text.WriteString(strings.Join(cells, ",") + lineEnd)
		if d.isRare() && d.IntN(4) == 0 {
			text.WriteString(d.pick("", "", ",,,", "1,2", "1,2,3,4,5", "1,2,3,4,", `1,"2"x,3,4`, `1,2,3,"`, "1,2,\x00,4") + lineEnd)
		}
	}
	return text.String()
}

func (d fileDraw) json() string {
	between := d.pick("\n", "\r\n", ",", ",\n  ")
	inside := d.pick(",", ", ", ",\n")
	var text strings.Builder
	for range d.IntN(600) {
		members := []string{
			fmt.Sprintf(`"id":%d`, d.IntN(999)), `"Type":"a \"quoted\" string, {é}"`, fmt.Sprintf(`"list":[%s]`, d.pick("", "1", "2,null")),
			fmt.Sprintf(`"o":{"x":%s,"Y y":[{"id":true}]}`, d.pick("1.5", "null")), `"day":"2024-01-31"`,
		}
		if d.isRare() {
			members[d.IntN(len(members))] = d.pick(`"new":1`, `"@type":2`, `"o":{"z":1}`, `"o":{"%":1}`, `"o":null`, `"list":["a"]`,
				`"list":[[1]]`, `"id":1e5`, `"day":"x"`, `"id":null`, `"id":01`, `"id":"`)
		}
		text.WriteString("{" + strings.Join(members, inside) + "}" + between)
		if d.isRare() {
			text.WriteString(d.pick("// a {comment\n", "```\n", "\n", "\n", "x"))
		}
	}
	return text.String()
}

// save writes text to a file in some encoding, and returns the options that it needs.
func (d fileDraw) save(t *testing.T, path, text string) (options Options) {
	var err error
	switch d.IntN(8) {
	case 0:
		text = "\ufeff" + text
	case 1:
		text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	case 2:
		text, err = charmap.Windows1252.NewEncoder().String(text)
		options.Encoding = "windows-1252"
	case 3:
		text = text[:d.IntN(len(text)+1)]
	}
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	return options
}

// outcome loads a file, and returns the notices, and then either the error or the columns and the rows.
func outcome(t *testing.T, set Set, path string, sampleBytes int64) (_ string, tries int) {
	var notices, table strings.Builder
	set.Notice = func(format string, args ...any) { fmt.Fprintf(&notices, format+"\n", args...) }
	if err := set.Add(t.Context(), path, Search{}); err != nil {
		t.Fatal(err)
	}
	err := set.loadFromSamples(t.Context(), sampleBytes, func() error {
		tries++
		columns, err := set.Columns(t.Context())
		if err != nil {
			return err
		}
		for _, column := range columns {
			fmt.Fprintln(&table, column.Name, column.Type, column.Type.Fields())
		}
		return set.Read(t.Context(), columns, func(b *vector.Batch) error {
			for row := range b.Len {
				for _, v := range b.Columns {
					fmt.Fprintln(&table, v.Value(row))
				}
			}
			return nil
		})
	}, table.Reset)
	if err != nil {
		return fmt.Sprint(notices.String(), "error: ", err, pgerr.From(err).Detail), tries
	}
	return notices.String() + table.String(), tries
}

func TestChunksAndGuessesChangeNothing(t *testing.T) {
	var failures, rightGuesses, wrongGuesses int
	for seed := range uint64(200) {
		d := fileDraw{Rand: rand.New(rand.NewPCG(seed, 0))}
		d.rarity = 30 << d.IntN(10)
		path, text := filepath.Join(t.TempDir(), "data.csv"), d.csv()
		if seed%2 == 0 {
			path, text = filepath.Join(t.TempDir(), "data.json"), d.json()
		}
		options := d.save(t, path, text)
		want, _ := outcome(t, Set{Options: options, Threads: 1}, path, math.MaxInt32)
		got, tries := outcome(t, Set{Options: options, Threads: 1 + d.IntN(4), mostChunkBytes: 8 << d.IntN(9)}, path, 2000)
		if got != want {
			t.Fatalf("seed %d gave\n%.600s\nand not\n%.600s", seed, got, want)
		}
		switch {
		case strings.Contains(want, "error: "):
			failures++
		case tries > 1:
			wrongGuesses++
		default:
			rightGuesses++
		}
	}
	if min(failures, rightGuesses, wrongGuesses) < 10 {
		t.Errorf("there were %d failures, %d right guesses and %d wrong ones", failures, rightGuesses, wrongGuesses)
	}
}

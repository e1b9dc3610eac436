package analysis

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/iceberg-go/puffin"
	"github.com/klauspost/compress/zstd"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

func sketchOf(from, to int) *theta {
	sketch := newTheta(mostEntries)
	for i := from; i < to; i++ {
		sketch.add(binary.LittleEndian.AppendUint64(nil, uint64(i)))
	}
	return sketch
}

func TestSketchesMergeAndEstimate(t *testing.T) {
	for _, n := range []int{0, 1, 1000, 500_000} {
		sketch := sketchOf(0, n*2/3)
		sketch.merge(sketchOf(n/3, n))
		if distinct, _ := sketch.finish(); math.Abs(float64(distinct)-float64(n)) > 0.03*float64(n) {
			t.Errorf("%d values count as %d", n, distinct)
		}
	}
}

// The table's first column counts from 1, so Trino's sketch of it must be ours of as many numbers.
func TestASketchIsWrittenAsDataSketchesWritesIt(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Shared(t, "tables", "trino", "analyzed", "metadata") + "/*.stats")
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	file, err := puffin.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	blob := file.Blobs()[0]
	decoder, _ := zstd.NewReader(nil) // it has no options
	defer decoder.Close()
	theirs, err := decoder.DecodeAll(data[blob.Offset:blob.Offset+blob.Length], nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, ours := sketchOf(1, 1+int(binary.LittleEndian.Uint32(theirs[8:]))).finish(); !bytes.Equal(ours, theirs) {
		t.Errorf("ours begins %x, and Trino's %x", ours[:32], theirs[:32])
	}
}

package analysis

import (
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Extend returns the statistics of a table, given those that it had earlier and a table of the rows that were appended
// since. It reads only these. The earlier sketches are Encoded, and the earlier sample has values as they are stored.
// The result is nil if the earlier statistics cannot be extended.
func Extend(
	ctx context.Context,
	earlier *catalog.Statistics,
	appended catalog.Stored,
	resources catalog.Resources,
) (*catalog.Statistics, error) {
	a := newAnalysis(appended, Quick, resources)
	sample, err := earlier.Sample(ctx)
	if err != nil {
		return nil, err
	}
	rows := &vector.Batch{}
	for i, id := range a.fields() {
		column := sample.Column(ctx, id)
		sketch := decodeTheta(earlier.Sketches[id].Encoded)
		if column == nil || sketch == nil || column.Type.Kind != a.columns[i].T.Kind {
			return nil, nil
		}
		rows.Len = column.Len
		rows.Columns = append(rows.Columns, column)
		a.earlier = append(a.earlier, sketch)
	}
	statistics, err := a.run(ctx, appended, resources)
	if err != nil {
		return nil, err
	}
	a.addSample(sample.Strata, rows)
	a.attachSample(statistics)
	return statistics, nil
}

// addSample merges the strata with those of an earlier sample. In each, both parts are thinned until a row of either
// stands for as many rows.
func (a *analysis) addSample(strata []catalog.Stratum, rows *vector.Batch) {
	earlier := map[string]catalog.Stratum{}
	sizes := map[string]float64{}
	for _, s := range strata {
		earlier[s.Partition] = s
		sizes[s.Partition] = float64(s.Rows)
	}
	for partition, s := range a.strata {
		sizes[partition] += float64(s.rows)
	}
	steps := a.steps(sizes)
	for i, partition := range slices.Sorted(maps.Keys(sizes)) {
		old := earlier[partition]
		later := a.stratum(partition)
		step := max(steps[partition], stepOf(old.Rows, old.To-old.From), stepOf(later.rows, later.drawn.Len))
		merged := &stratum{rows: old.Rows + later.rows, drawn: a.newBatch()}
		keep := func(source *vector.Batch, from, to int, standsFor int64) {
			chosen := drawRows(to-from, float64(standsFor)/step, i+int(merged.rows+standsFor))
			for at := range chosen {
				chosen[at] += uint32(from)
			}
			if len(chosen) > 0 {
				merged.drawn.Retain(source, chosen)
			}
		}
		keep(rows, old.From, old.To, old.Rows)
		keep(later.drawn, 0, later.drawn.Len, later.rows)
		a.strata[partition] = merged
	}
}

// stepOf returns how many rows each of those that were drawn stands for.
func stepOf(rows int64, drawn int) float64 {
	if drawn == 0 {
		return 0
	}
	return float64(rows) / float64(drawn)
}

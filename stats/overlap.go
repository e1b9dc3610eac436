package stats

import (
	"context"
	"slices"
	"sort"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// overlapFiles is about how many files stand for a larger table.
const overlapFiles = 4096

// Overlap returns in how many files' ranges a value of a column lies, on average over the files' least values. It is 1 if no two
// files overlap, and 0 if none records its range.
func Overlap(ctx context.Context, table catalog.Zoned, index int) (float64, error) {
	t := table.Columns()[index].Type
	var least, greatest []any
	entered := 0
	err := table.Zones(ctx, []catalog.ScanColumn{{Column: &expr.Column{T: t}, Index: index}}, func(zone *catalog.Zone) bool {
		switch bounds := zone.Bounds[0]; {
		case zone.Kind < catalog.Files && entered >= overlapFiles:
			return false
		case zone.Kind == catalog.Manifest:
			entered += zone.Files
		case zone.Kind == catalog.File && bounds.Min != nil && bounds.Max != nil:
			least = append(least, bounds.Min)
			greatest = append(greatest, bounds.Max)
		}
		return true
	})
	compare := func(a, b any) int { return types.Compare(t, a, b) }
	slices.SortFunc(least, compare)
	slices.SortFunc(greatest, compare)
	holders := 0
	for _, value := range least {
		started := sort.Search(len(least), func(i int) bool { return compare(least[i], value) > 0 })
		ended, _ := slices.BinarySearchFunc(greatest, value, compare)
		holders += started - ended
	}
	return float64(holders) / float64(max(len(least), 1)), err
}

package tuning

import (
	"fmt"
	"math"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/advice"
	"github.com/pggateway/pggateway/internal/request/reflection"
)

// sizes estimates how large designs would be. Statistics cannot tell how many combinations several keys have, so it draws
// a sample of the rows.
type sizes struct {
	*workbench
	// known has earlier estimates of groups. Each lasts until its table has grown or shrunk by about a quarter.
	known *lru.Cache[string, float64]
	// samples is keyed by sourceOf.
	samples map[string]*sample
}

const sampleRows = 1 << 16

// sample has a hash of each of some keys, for the same rows.
type sample struct {
	// hashes has nil for a key that is wanted and has yet to be read.
	hashes map[string][]uint64
	// share is the chance that each row had to be drawn.
	share float64
}

func sourceOf(design advice.Design) string { return design.Select(nil) + catalog.JSON(design.Settings) }

// tableOf returns what is known of a design's largest table, which is nothing if that is gone.
func (s *sizes) tableOf(design advice.Design) (catalog.Stored, *catalog.TableInfo) {
	relation, err := s.store.Tx.Lookup(s.ctx, design.Source())
	if table, isStored := relation.(catalog.Stored); s.succeeded(err) && isStored {
		return table, table.Info()
	}
	return nil, &catalog.TableInfo{}
}

func (s *sizes) tableRows(design advice.Design) float64 {
	_, info := s.tableOf(design)
	return float64(info.Rows)
}

// countedKeys are a grouping's keys, or the one that a copy is sorted by.
func countedKeys(design advice.Design) (keys []string) {
	if design.IsCopy() {
		return []string{design.SortBy}
	}
	for _, key := range design.Keys {
		keys = append(keys, key.SQL())
	}
	return keys
}

// expect says that a design may be asked about, so that one read of its tables can serve many.
func (s *sizes) expect(design advice.Design) *sample {
	source := sourceOf(design)
	if s.samples[source] == nil {
		s.samples[source] = &sample{hashes: map[string][]uint64{}}
	}
	drawn := s.samples[source]
	for _, key := range countedKeys(design) {
		if _, isWanted := drawn.hashes[key]; !isWanted {
			drawn.hashes[key] = nil
		}
	}
	return drawn
}

// groups estimates the distinct values of a design's countedKeys. It is infinite if they cannot be read.
func (s *sizes) groups(design advice.Design) float64 {
	keys := countedKeys(design)
	if keys == nil {
		return 1
	}
	_, info := s.tableOf(design)
	entry := fmt.Sprint(info.UUID, int(math.Log(float64(info.Rows+1))/math.Log(1.25)), sourceOf(design), strings.Join(keys, "\n"))
	if groups, isKnown := s.known.Get(entry); isKnown {
		return groups
	}
	drawn := s.expect(design)
	if slices.ContainsFunc(keys, func(key string) bool { return drawn.hashes[key] == nil }) && !s.draw(design, drawn) {
		for _, key := range keys {
			delete(drawn.hashes, key)
		}
		return math.Inf(1)
	}
	groups := drawn.estimate(keys)
	s.known.Add(entry, groups)
	return groups
}

// draw reads all the keys that are wanted of a sample.
func (s *sizes) draw(design advice.Design, drawn *sample) bool {
	var keys []string
	for key := range drawn.hashes {
		keys = append(keys, key)
	}
	share := min(sampleRows/max(s.tableRows(design), 1), 1)
	// A join may multiply the rows.
	const most = 4 * sampleRows
	store, q, err := s.resolve(design, design.Select(keys, fmt.Sprintf("random() < %g", share))+fmt.Sprint(" LIMIT ", most))
	if !s.succeeded(err) {
		return false
	}
	planned, err := store.OptimizeAside(s.ctx, q.Bound)
	if !s.succeeded(err) {
		return false
	}
	hashes := slices.Repeat([][]uint64{{}}, len(keys))
	var scratch []uint64
	err = store.RunAside(s.ctx, planned, func(batch *vector.Batch) error {
		for i := range keys {
			scratch = hashtable.Hash(batch.Columns[i:i+1], batch.Len, uint64(i), scratch)
			hashes[i] = append(hashes[i], scratch...)
		}
		return nil
	})
	if !s.succeeded(err) || len(hashes[0]) == most {
		return false
	}
	drawn.share = share
	for i, key := range keys {
		drawn.hashes[key] = hashes[i]
	}
	return true
}

// estimate counts the combinations in the sample, and adds those that it has missed. Many that were seen once, and few that
// were seen twice, mean that many were missed. This is Chao and Lin's estimator for sampling without replacement.
func (drawn *sample) estimate(keys []string) float64 {
	seen := map[uint64]int32{}
	for row := range drawn.hashes[keys[0]] {
		var combined uint64
		for _, key := range keys {
			combined += drawn.hashes[key][row]
		}
		seen[combined]++
	}
	var once, twice float64
	for _, times := range seen {
		switch times {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	if once == 0 || drawn.share == 1 {
		return float64(len(seen))
	}
	return float64(len(seen)) + once*once/(2*twice+once*drawn.share/(1-drawn.share))
}

// rowsRead estimates how many of a design's rows a query reads.
func (s *sizes) rowsRead(design advice.Design) float64 {
	if design.IsCopy() {
		return advice.CopyPageRows
	}
	return s.groups(design)
}

// bytes estimates a design's files. The estimate is rather low than high, since a build shows the truth before it commits.
func (s *sizes) bytes(design advice.Design) float64 {
	if !design.IsCopy() {
		return s.groups(design) * reflection.SupposedValueBytes * float64(1+len(design.Measures))
	}
	table, info := s.tableOf(design)
	if table == nil {
		return math.Inf(1)
	}
	return float64(info.Bytes) * float64(len(design.Keys)) / float64(len(catalog.VisibleColumns(table)))
}

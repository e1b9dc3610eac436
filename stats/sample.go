package stats

import (
	"cmp"
	"context"
	"math"
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// sampler estimates from the rows of a stratified sample that pass a query's conditions.
type sampler struct {
	*catalog.Sample
	query *ScanQuery
	batch vector.Batch
	// passed has, for each condition, a bit for each row of the sample.
	passed map[expr.Expr][]uint64
	// pooled remembers the share of the whole table that passes a set of conditions.
	pooled map[uint64]float64
}

// newSampler returns nil if there is no sample, or it lacks a column of the filter.
func newSampler(ctx context.Context, q *ScanQuery, statistics *catalog.Statistics) *sampler {
	if statistics == nil || statistics.Sample == nil || len(q.Filter) > 64 {
		return nil
	}
	sample, err := statistics.Sample(ctx)
	if err != nil || len(sample.Strata) == 0 {
		return nil
	}
	s := &sampler{Sample: sample, query: q, passed: map[expr.Expr][]uint64{}, pooled: map[uint64]float64{}}
	s.batch.Len = sample.Strata[len(sample.Strata)-1].To
	s.batch.Columns = make([]*vector.Vector, len(q.Columns))
	used := expr.Columns(q.Filter...)
	for slot, column := range q.Columns {
		if !used.Has(column.ID) {
			continue
		}
		s.batch.Columns[slot] = q.sampledColumn(ctx, sample, slot)
		if s.batch.Columns[slot] == nil {
			return nil
		}
	}
	return s
}

// sampledColumn returns one of the query's columns in a sample, or nil.
func (q *ScanQuery) sampledColumn(ctx context.Context, sample *catalog.Sample, slot int) *vector.Vector {
	if v := sample.Column(ctx, q.fieldID(slot)); v != nil && v.Type.Equal(q.Columns[slot].T) {
		return v
	}
	return nil
}

// isKnownWhilePlanning reports whether an expression can be evaluated before the query runs. env may be nil.
func isKnownWhilePlanning(value expr.Expr, env function.Env) bool {
	return !expr.Contains(value, func(e expr.Expr) bool {
		_, isParam := e.(*expr.Param)
		call, isCall := e.(*expr.Call)
		return isParam || isCall && (call.Function.Volatility == function.Volatile || call.Function.Volatility == function.Stable && env == nil)
	})
}

// rows returns nil for a condition that cannot be evaluated while planning.
func (s *sampler) rows(condition expr.Expr) []uint64 {
	set, known := s.passed[condition]
	if known {
		return set
	}
	s.passed[condition] = nil
	if !isKnownWhilePlanning(condition, s.query.Env) {
		return nil
	}
	program := eval.Compile(condition, s.query.layout(), s.query.Env)
	set = make([]uint64, (s.batch.Len+63)/64)
	// The program's scratch space for the whole sample would cost more to allocate than to fill.
	part := &vector.Batch{Columns: make([]*vector.Vector, len(s.batch.Columns))}
	var rows []uint32
	for from := 0; from < s.batch.Len; from += part.Len {
		part.Len = min(vector.DefaultBatchSize, s.batch.Len-from)
		for slot, column := range s.batch.Columns {
			if column != nil {
				part.Columns[slot] = cmp.Or(part.Columns[slot], new(vector.Vector))
				part.Columns[slot].Slice(column, from, from+part.Len)
			}
		}
		var err error
		if rows, err = program.Select(part, nil, rows); err != nil {
			return nil
		}
		for _, row := range rows {
			set[(from+int(row))/64] |= 1 << (row % 64)
		}
	}
	s.passed[condition] = set
	return set
}

// count returns how many rows of a stratum are in all the sets.
func count(stratum catalog.Stratum, sets [][]uint64) (n int) {
	for i := stratum.From / 64; i*64 < stratum.To; i++ {
		word := ^uint64(0) << max(stratum.From-i*64, 0)
		if end := stratum.To - i*64; end < 64 {
			word &= 1<<end - 1
		}
		for _, set := range sets {
			word &= set[i]
		}
		n += bits.OnesCount64(word)
	}
	return n
}

// share estimates how many of a zone's rows pass the conditions, given a guess from its bounds. The
// zone's own stratum decides where it has enough rows that pass; otherwise the whole sample does.
func (s *sampler) share(zone *catalog.Zone, conditions []expr.Expr, guess float64) float64 {
	var sets [][]uint64
	var key uint64
	for _, condition := range conditions {
		set := s.rows(condition)
		if set == nil {
			return guess
		}
		sets = append(sets, set)
		key = key | 1<<expr.Index(s.query.Filter, condition)
	}
	stratum, found := s.Find(zone.Partition)
	if zone.Kind != catalog.File || !found {
		if s.isNarrow(zone, conditions) {
			return guess
		}
		return s.pool(key, sets, guess)
	}
	prior := guess
	if !s.isNarrow(zone, conditions) {
		prior = s.pool(key, sets, guess)
	} else if stratum.Rows > zone.Rows*11/10 {
		// The file is one of several in its partition, each with a range of its own.
		return guess
	}
	drawn, hits := float64(stratum.To-stratum.From), float64(count(stratum, sets))
	if drawn >= float64(stratum.Rows) {
		return hits / drawn
	}
	// The prior counts for as many rows as would hold a few that pass.
	const priorHits = 2
	weight := priorHits / max(prior, 1e-9)
	return (hits + priorHits) / (drawn + weight)
}

// check returns an estimate that was summed over zones, unless the sample as a whole contradicts it. That can happen
// where zones are too narrow for the sample, and the conditions say little of their bounds.
func (s *sampler) check(estimate, tableRows float64) float64 {
	var sets [][]uint64
	for _, condition := range s.query.Filter {
		set := s.rows(condition)
		if set == nil {
			return estimate
		}
		sets = append(sets, set)
	}
	var all, measured, variance, longestStep float64
	for _, stratum := range s.Strata {
		step := float64(stratum.Rows) / float64(stratum.To-stratum.From)
		hits := float64(count(stratum, sets))
		all += float64(stratum.Rows)
		measured += hits * step
		variance += hits * step * step
		longestStep = max(longestStep, step)
	}
	// Any row that was added since may pass.
	unseen := math.Abs(tableRows - all)
	chance := 3 * math.Sqrt(variance+longestStep*longestStep)
	if longestStep == 1 {
		chance = 0
	}
	if math.Abs(measured-estimate) <= chance+unseen {
		return estimate
	}
	return measured * tableRows / all
}

// isNarrow reports whether a zone spans much less of a column of the conditions than the table does,
// so that what holds of the table says little of it.
func (s *sampler) isNarrow(zone *catalog.Zone, conditions []expr.Expr) bool {
	used := expr.Columns(conditions...)
	for slot, column := range s.query.Columns {
		if used.Has(column.ID) && s.covered(slot, zone.Bounds[slot]) < 0.75 {
			return true
		}
	}
	return false
}

// covered returns the share of a few sampled rows that lie within bounds.
func (s *sampler) covered(slot int, b prune.Bounds) float64 {
	const probes = 16
	v, inside := s.batch.Columns[slot], 0
	key := expr.SortKey{Expr: s.query.Columns[slot].Column}
	for i := range probes {
		value := v.Value((2*i + 1) * v.Len / (2 * probes))
		if value == nil || (b.Min == nil || key.Compare(value, b.Min) >= 0) && (b.Max == nil || key.Compare(value, b.Max) <= 0) {
			inside++
		}
	}
	return float64(inside) / probes
}

func (s *sampler) pool(key uint64, sets [][]uint64, guess float64) float64 {
	share, known := s.pooled[key]
	if !known {
		var passing, all float64
		for _, stratum := range s.Strata {
			passing += float64(stratum.Rows) * float64(count(stratum, sets)) / float64(stratum.To-stratum.From)
			all += float64(stratum.Rows)
		}
		share = passing / all
		s.pooled[key] = share
	}
	if share == 0 {
		// What no sampled row shows is rarer than one in the sample.
		return math.Min(guess, 0.5/float64(s.batch.Len))
	}
	return share
}

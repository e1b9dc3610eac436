package stats

import (
	"context"
	"hash/crc32"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Sampled is some rows that stand for all those of a scan, a join or another part of a query. It is never modified, and
// each of its columns is computed when it is first needed.
type Sampled struct {
	// weights says how many rows each of the sample's stands for.
	weights []float64
	// isWhole says that the sample has every row, once.
	isWhole bool
	// partial lists the tables of which it was made from a part. Two samples that share one are not independent.
	partial []string
	// unseen is the largest share of a table's rows that was added or removed after its sample was drawn.
	unseen      float64
	clusterings []clustering

	env     function.Env
	compute func(expr.ColumnID) *vector.Vector
	columns map[expr.ColumnID]*vector.Vector
}

const (
	// carriedRows is how many rows of a partial sample go on from one operator to the next.
	carriedRows = 1 << 14
	// A scan's sample may be larger, up to one in scannedPerSampled of the rows that it reads. So estimating
	// takes a small part of the time that running does.
	scannedPerSampled = 32
	// fewestRows is the smallest partial sample that says anything about its rows.
	fewestRows = 30
	// originColumn is a hidden one. It tells which row of a table's partial sample each row comes from.
	originColumn expr.ColumnID = math.MaxInt32
	// partnerColumn is the originColumn of the rows that a join has paired them with.
	partnerColumn = originColumn - 1
)

// SampleOf returns the rows of a table's sample that pass a query's filter, given the query's estimate. It is nil if the
// table has no sample, or none of that passes.
func SampleOf(ctx context.Context, q ScanQuery, estimate Estimate) *Sampled {
	table, isStored := q.Table.(catalog.Stored)
	if !isStored {
		return nil
	}
	statistics, _ := table.Statistics(ctx) // Statistics are only advice.
	sampler := newSampler(ctx, &q, statistics)
	if sampler == nil {
		return nil
	}
	s := &Sampled{env: q.Env, weights: make([]float64, 0, sampler.batch.Len)}
	var then float64
	for _, stratum := range sampler.Strata {
		then += float64(stratum.Rows)
		weight := float64(stratum.Rows) / float64(stratum.To-stratum.From)
		for range stratum.To - stratum.From {
			s.weights = append(s.weights, weight)
		}
	}
	s.unseen = math.Abs(estimate.TableRows-then) / max(estimate.TableRows, then)
	s.isWhole = then == float64(len(s.weights))
	if !s.isWhole {
		s.partial = []string{table.Info().UUID}
	}
	s.compute = func(id expr.ColumnID) *vector.Vector {
		if id == originColumn && !s.isWhole {
			return origins(table.Info().UUID, len(s.weights))
		}
		slot := slices.IndexFunc(q.Columns, func(c catalog.ScanColumn) bool { return c.ID == id })
		if slot < 0 {
			return nil
		}
		return q.sampledColumn(ctx, sampler.Sample, slot)
	}
	passing, unknown := s.passing(q.Filter)
	if len(unknown) > 0 || len(passing.weights) == 0 {
		return nil
	}
	if !passing.isWhole {
		passing = passing.thinned(max(carriedRows, int(estimate.ScannedRows/scannedPerSampled)))
	}
	return passing.Scaled(estimate.Rows)
}

// Listed returns the whole sample of a list of rows. It has the columns whose values are all constants, and is nil if there
// are no rows.
func Listed(env function.Env, columns []*expr.Column, rows [][]expr.Expr) *Sampled {
	if len(rows) == 0 {
		return nil
	}
	s := &Sampled{env: env, isWhole: true, weights: slices.Repeat([]float64{1}, len(rows))}
	s.compute = func(id expr.ColumnID) *vector.Vector {
		slot := slices.IndexFunc(columns, func(c *expr.Column) bool { return c.ID == id })
		if slot < 0 {
			return nil
		}
		values := make([]any, len(rows))
		for i, row := range rows {
			constant, isConstant := row[slot].(*expr.Const)
			if !isConstant {
				return nil
			}
			values[i] = constant.Value
		}
		return vector.FromValues(columns[slot].T, values...)
	}
	return s
}

// origins numbers the rows of a table's sample, apart from those of any other table.
func origins(table string, rows int) *vector.Vector {
	first := int64(crc32.ChecksumIEEE([]byte(table))) << 24
	numbers := make([]int64, rows)
	for i := range numbers {
		numbers[i] = first + int64(i)
	}
	return vector.FromInts(numbers, nil)
}

// Rows returns how many rows the sample stands for.
func (s *Sampled) Rows() (rows float64) {
	for _, weight := range s.weights {
		rows += weight
	}
	return rows
}

// column returns nil for one that the sample lacks.
func (s *Sampled) column(id expr.ColumnID) *vector.Vector {
	v, isKnown := s.columns[id]
	if !isKnown {
		v = s.compute(id)
		if s.columns == nil {
			s.columns = map[expr.ColumnID]*vector.Vector{}
		}
		s.columns[id] = v
	}
	return v
}

// Has reports whether the sample can compute a value.
func (s *Sampled) Has(value expr.Expr) bool {
	program, _ := s.compile(value)
	return program != nil
}

// compile returns a program and its input, or nil if the sample cannot compute the value.
func (s *Sampled) compile(value expr.Expr) (*eval.Program, *vector.Batch) {
	if !isKnownWhilePlanning(value, s.env) {
		return nil, nil
	}
	var layout []*expr.Column
	input := &vector.Batch{Len: len(s.weights)}
	expr.EachColumn(value, func(column *expr.Column) {
		layout = append(layout, column)
		input.Columns = append(input.Columns, s.column(column.ID))
	})
	if slices.Contains(input.Columns, nil) {
		return nil, nil
	}
	return eval.Compile(value, layout, s.env), input
}

// values returns nil if the sample cannot compute the value, or that fails for some row.
func (s *Sampled) values(value expr.Expr) *vector.Vector {
	if column, isColumn := value.(*expr.Column); isColumn {
		return s.column(column.ID)
	}
	program, input := s.compile(value)
	if program == nil {
		return nil
	}
	// Large values would take too much memory, which nothing accounts for.
	const triedRows, mostValueBytes = 16, 256
	v, err := program.Eval(input, vector.AllRows(min(input.Len, triedRows)))
	if err != nil || (&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}}).RowBytes() > mostValueBytes {
		return nil
	}
	v, err = program.Eval(input, nil)
	if err != nil {
		return nil
	}
	return v
}

// allValues returns nil unless the sample can compute each of the values.
func (s *Sampled) allValues(list []expr.Expr) (columns []*vector.Vector) {
	for _, value := range list {
		v := s.values(value)
		if v == nil {
			return nil
		}
		columns = append(columns, v)
	}
	return columns
}

// First returns the first of a key's values in its order, apart from NULL. It is nil if the sample has none.
func (s *Sampled) First(key expr.SortKey) (first any) {
	v := s.values(key.Expr)
	if v == nil {
		return nil
	}
	for row := range v.Len {
		if value := v.Value(row); value != nil && (first == nil || key.Compare(value, first) < 0) {
			first = value
		}
	}
	return first
}

// pick returns some of the rows, with their weights.
func (s *Sampled) pick(rows []uint32) *Sampled {
	picked := *s
	picked.weights = make([]float64, len(rows))
	for i, row := range rows {
		picked.weights[i] = s.weights[row]
	}
	picked.clusterings = pickClusterings(s.clusterings, rows)
	picked.columns = nil
	picked.compute = func(id expr.ColumnID) *vector.Vector {
		all := s.column(id)
		if all == nil {
			return nil
		}
		v := vector.New(all.Type)
		v.Gather(all, rows)
		return v
	}
	return &picked
}

// thinned returns at most so many of the rows, which stand for them all.
func (s *Sampled) thinned(most int) *Sampled {
	if len(s.weights) <= most {
		return s
	}
	some := s.pick(catalog.Spaced(len(s.weights), most, 0))
	some.isWhole = false
	return some.Scaled(s.Rows())
}

// Half returns every other row, starting at the first or the second, to stand for them all. A nil sample stays nil.
func (s *Sampled) Half(first int) *Sampled {
	if s == nil || len(s.weights) < 2*fewestRows {
		return s
	}
	var rows []uint32
	for row := first; row < len(s.weights); row += 2 {
		rows = append(rows, uint32(row))
	}
	return s.pick(rows).Scaled(s.Rows())
}

// Scaled returns the sample, standing for so many rows. A nil sample stays nil.
func (s *Sampled) Scaled(rows float64) *Sampled {
	if s == nil || rows <= 0 || len(s.weights) == 0 {
		return nil
	}
	// A table's estimate is seldom exactly the count in its whole sample.
	const tolerance = 0.1
	factor := rows / s.Rows()
	if factor == 1 {
		return s
	}
	scaled := *s
	scaled.columns = nil
	scaled.compute = s.column
	scaled.isWhole = s.isWhole && math.Abs(factor-1) <= tolerance
	scaled.weights = make([]float64, len(s.weights))
	for i, weight := range s.weights {
		scaled.weights[i] = weight * factor
	}
	return &scaled
}

// With returns the sample with more columns, computed from its own. A nil sample stays nil.
func (s *Sampled) With(definitions map[expr.ColumnID]expr.Expr) *Sampled {
	if s == nil {
		return nil
	}
	extended := *s
	extended.columns = nil
	extended.compute = func(id expr.ColumnID) *vector.Vector {
		if value := definitions[id]; value != nil {
			return s.values(value)
		}
		return s.column(id)
	}
	return &extended
}

// passing returns the rows that pass the conditions, and those conditions that it could not apply.
func (s *Sampled) passing(conditions []expr.Expr) (_ *Sampled, unknown []expr.Expr) {
	var rows []uint32
	for _, condition := range conditions {
		program, input := s.compile(condition)
		if program == nil {
			unknown = append(unknown, condition)
			continue
		}
		left, err := program.Select(input, rows, nil)
		if err != nil {
			unknown = append(unknown, condition)
			continue
		}
		rows = left
	}
	if rows == nil {
		return s, unknown
	}
	return s.pick(rows), unknown
}

// Filter estimates the rows that pass some conditions, and returns a sample of them. guess gives the share that
// passes those of which the sample tells nothing.
func (s *Sampled) Filter(conditions []expr.Expr, guess func([]expr.Expr) float64) (*Sampled, float64) {
	if len(conditions) == 0 {
		return s, s.Rows()
	}
	passing, unknown := s.passing(conditions)
	rows := passing.Rows() * guess(unknown)
	if s.isWhole || len(passing.weights) >= fewestRows {
		return passing.Scaled(rows), rows
	}
	all := s.Rows()
	rows = reconcile(all*guess(conditions), rows, all/float64(len(s.weights))*guess(unknown))
	return s.Scaled(rows), rows
}

// reconcile chooses between a guess at some rows and a measurement, in which one chance hit stands for unit rows. The
// guess stays if chance explains the difference.
func reconcile(guess, measured, unit float64) float64 {
	const deviations = 2
	if math.Abs(measured-guess) <= deviations*math.Sqrt(guess*unit) && measured <= guess+guess/2 || math.Abs(measured-guess) <= unit {
		return guess
	}
	return max(measured, unit/2)
}

// Concat returns a sample of the rows of all the parts, or nil if one of them is nil. It has the columns that they all have.
func Concat(parts []*Sampled) *Sampled {
	if len(parts) == 0 || slices.Contains(parts, nil) {
		return nil
	}
	const mostRows = 1 << 18
	all := &Sampled{isWhole: true, env: parts[0].env}
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i] = parts[i].thinned(max(mostRows/len(parts), fewestRows))
		part := parts[i]
		all.weights = append(all.weights, part.weights...)
		all.inherit(part)
	}
	all.compute = func(id expr.ColumnID) *vector.Vector {
		var whole *vector.Vector
		for _, part := range parts {
			v := part.column(id)
			if v == nil {
				return nil
			}
			if whole == nil {
				whole = vector.New(v.Type)
			}
			whole.Append(v, nil)
		}
		return whole
	}
	return all
}

// inherit gives a new sample the limits of one that it is made from.
func (s *Sampled) inherit(source *Sampled) {
	s.isWhole = s.isWhole && source.isWhole
	s.partial = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.partial, source.partial))))
	s.unseen = max(s.unseen, source.unseen)
}

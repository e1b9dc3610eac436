package stats

import (
	"context"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Keyed is one side of a join.
type Keyed struct {
	*Sampled
	Keys []expr.Expr
}

// Match is the join of two samples on equal keys.
type Match struct {
	// Rows estimates the join of all that the samples stand for.
	Rows float64
	// IsMeasured is false if the samples tell nothing, and Rows is the guess.
	IsMeasured  bool
	left, right matchSide
}

// matchSide is one of the samples of a Match.
type matchSide struct {
	*Sampled
	// numbers has each row's key, as a number that is the same on both sides, or hashtable.Missing.
	numbers []uint32
	// weightOf sums the weights of the rows of each key.
	weightOf []float64
}

// Join matches two samples. guess is the rows that are expected without them.
func Join(ctx context.Context, left, right Keyed, guess float64) *Match {
	m := &Match{Rows: guess, left: matchSide{Sampled: left.Sampled}, right: matchSide{Sampled: right.Sampled}}
	// A row would always find itself in the same sample, although other matches are found only by chance.
	if slices.ContainsFunc(left.partial, func(table string) bool { return slices.Contains(right.partial, table) }) {
		return m
	}
	a, b := &m.left, &m.right
	aKeys := left.allValues(left.Keys)
	bKeys := right.allValues(right.Keys)
	if aKeys == nil || bKeys == nil {
		return m
	}
	if b.isIndexedBefore(a) {
		a, b = b, a
		aKeys, bKeys = bKeys, aKeys
	}
	table, numbers := numberKeys(ctx, aKeys, len(a.weights))
	if table == nil {
		return m
	}
	defer table.Release()
	a.numbers = numbers
	for _, key := range aKeys {
		for row := range key.Valid.Zeros(len(numbers)) {
			numbers[row] = hashtable.Missing
		}
	}
	b.numbers = make([]uint32, len(b.weights))
	table.NewFinder().Find(bKeys, b.numbers)
	a.sumWeights(len(numbers))
	b.sumWeights(len(numbers))
	m.IsMeasured = true
	m.Rows = measure(a, b, guess)
	// Rows that came later may be just those that match, as the latest days are.
	m.Rows = max(m.Rows, guess*math.Sqrt(max(a.unseen, b.unseen)))
	return m
}

// isIndexedBefore prefers a whole sample, and the smaller of two. Of two partial ones it takes that of more rows, whose
// common keys measure must know even if the other lacks them.
func (s *matchSide) isIndexedBefore(other *matchSide) bool {
	switch {
	case s.isWhole && other.isWhole:
		return len(s.weights) < len(other.weights)
	case s.isWhole || other.isWhole:
		return s.isWhole
	}
	return s.Rows() > other.Rows()
}

// numberKeys gives each of n rows the index of one that has the same keys. The table is nil after a cancel.
func numberKeys(ctx context.Context, keys []*vector.Vector, n int) (*hashtable.Table, []uint32) {
	table, numbers, err := hashtable.Index(ctx, keys, n, 1)
	if err != nil {
		return nil, nil
	}
	if numbers == nil {
		numbers = vector.Sequence(nil, 0, n)
	}
	return table, numbers
}

func (s *matchSide) sumWeights(keys int) {
	s.weightOf = make([]float64, keys)
	for row, number := range s.numbers {
		if number != hashtable.Missing {
			s.weightOf[number] += s.weights[row]
		}
	}
}

// measure estimates a join. a is the side that was indexed.
func measure(a, b *matchSide, guess float64) float64 {
	var measured, squares, all float64
	for number, weight := range a.weightOf {
		measured += weight * b.weightOf[number]
		squares += weight * weight
		all += weight
	}
	if b.isWhole || all == 0 {
		return measured
	}
	// One more row of b would add this much, if it had the key of a random row of a.
	unit := b.Rows() / float64(len(b.weights)) * squares / all
	if measured > 0 {
		observed := (a.variance(b) + b.variance(a)) / measured
		if a.isWhole || observed > unit {
			unit = observed
		}
	}
	return reconcile(guess, measured, unit)
}

// variance returns what the chance in this side's sample adds to that of the join's rows.
func (s *matchSide) variance(other *matchSide) (variance float64) {
	if s.isWhole {
		return 0
	}
	for row, number := range s.numbers {
		if number != hashtable.Missing {
			pairs := s.weights[row] * other.weightOf[number]
			variance += pairs * pairs
		}
	}
	return variance
}

// rowsThat returns the rows that have a match, or those that have none.
func (s *matchSide) rowsThat(match bool, other *matchSide) (rows []uint32) {
	for row, number := range s.numbers {
		if match == (number != hashtable.Missing && other.weightOf[number] > 0) {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

// Pairs returns a sample of the join's rows. Each matching row of one side is paired with one of its matches, and stands
// for them all. If too few match, rows are paired at random, as if the join were independent of all other columns.
func (m *Match) Pairs() *Sampled {
	a, b := &m.left, &m.right
	aRows := a.rowsThat(true, b)
	bRows := b.rowsThat(true, a)
	if len(aRows) < len(bRows) {
		a, b = b, a
		aRows, bRows = bRows, aRows
	}
	if len(aRows) == 0 || len(aRows) < fewestRows && !(a.isWhole && b.isWhole) {
		return pairAtRandom(a.Sampled, b.Sampled).Scaled(m.Rows)
	}
	// The rows of b that have one key form a ring, from which the rows of a take their partners in turn.
	next := make([]uint32, len(b.weights))
	turn := slices.Repeat([]uint32{hashtable.Missing}, len(b.weightOf))
	isUnique := true
	for _, row := range bRows {
		if first := turn[b.numbers[row]]; first == hashtable.Missing {
			turn[b.numbers[row]] = row
			next[row] = row
		} else {
			next[row] = next[first]
			next[first] = row
			isUnique = false
		}
	}
	isWhole := a.isWhole && b.isWhole && isUnique
	if !isWhole && len(aRows) > carriedRows {
		spaced := catalog.Spaced(0, len(aRows), carriedRows)
		for i, at := range spaced {
			spaced[i] = aRows[at]
		}
		aRows = spaced
	}
	first := a.pick(aRows)
	partners := make([]uint32, len(aRows))
	for i, row := range aRows {
		number := a.numbers[row]
		partners[i] = turn[number]
		turn[number] = next[partners[i]]
		first.weights[i] *= b.weightOf[number]
	}
	pairs := beside(first, b.pick(partners))
	pairs.isWhole = isWhole
	return pairs.Scaled(m.Rows)
}

func pairAtRandom(a, b *Sampled) *Sampled {
	if len(a.weights) < len(b.weights) {
		a, b = b, a
	}
	a = a.thinned(carriedRows)
	partners := make([]uint32, len(a.weights))
	for i := range partners {
		partners[i] = uint32(catalog.Scattered(i) * float64(len(b.weights)))
	}
	pairs := beside(a, b.pick(partners))
	pairs.isWhole = false
	return pairs
}

// beside returns the rows of a, with their weights, and also with the columns of as many rows of b.
func beside(a, b *Sampled) *Sampled {
	both := *a
	both.inherit(b)
	both.columns = nil
	both.compute = func(id expr.ColumnID) *vector.Vector {
		if v := a.column(id); v != nil {
			return v
		}
		return b.column(id)
	}
	return &both
}

// LeftRows returns a sample of the left rows that have a match, or of those that have none.
func (m *Match) LeftRows(match bool) *Sampled {
	if rows := m.left.rowsThat(match, &m.right); m.right.isWhole && (len(rows) >= fewestRows || m.left.isWhole && len(rows) > 0) {
		return m.left.pick(rows)
	}
	unknown := *m.left.Sampled
	unknown.isWhole = false
	return &unknown
}

// Groups estimates the distinct values of some keys, and returns a sample with a row for each that it has seen. most is
// the estimate without it. The sample is nil if the keys cannot be computed.
func (s *Sampled) Groups(ctx context.Context, keys []expr.Expr, most float64) (*Sampled, float64) {
	columns := s.allValues(keys)
	if columns == nil {
		return nil, most
	}
	table, numbers := numberKeys(ctx, columns, len(s.weights))
	if table == nil {
		return nil, most
	}
	table.Release()
	counts := make([]int32, len(numbers))
	for _, number := range numbers {
		counts[number]++
	}
	var seen []uint32
	var once float64
	for row, count := range counts {
		if count > 0 {
			seen = append(seen, uint32(row))
		}
		if count == 1 {
			once++
		}
	}
	groups := s.pick(seen)
	for i := range groups.weights {
		groups.weights[i] = 1
	}
	drawn := float64(len(numbers))
	if s.isWhole || once == 0 && drawn >= fewestRows {
		groups.isWhole = true
		groups.partial = nil
		return groups, float64(len(seen))
	}
	// This is the first-order jackknife of Haas and Stokes: the more groups were seen only once, the more were missed.
	estimate := float64(len(seen)) / (1 - (1-min(drawn/s.Rows(), 1))*once/drawn)
	estimate = max(min(estimate, most), float64(len(seen)))
	return groups.Scaled(estimate), estimate
}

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
	// NullsMatch, on the right side, says that a NULL is a key like any other, as it is for INTERSECT.
	NullsMatch bool
}

// Match is the join of two samples on equal keys.
type Match struct {
	// Rows estimates the join of all that the samples stand for.
	Rows float64
	// IsMeasured is false if the samples tell nothing, and Rows is the guess.
	IsMeasured bool
	// IsPrecise says that the right sample is whole, so that it is known which left rows have a match.
	IsPrecise bool
	// measured is the rows that the samples show, of which one chance hit stands for unit. That is 0 if there is no chance in it.
	measured, unit float64
	// hasTwins says that rows have met themselves, so that the pairs that were found are not typical.
	hasTwins bool
	// isCross says that there are no keys, so that any two rows are a pair.
	isCross     bool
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
	m := &Match{Rows: guess, isCross: len(left.Keys) == 0, left: matchSide{Sampled: left.Sampled}, right: matchSide{Sampled: right.Sampled}}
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
	if !right.NullsMatch {
		a.dropNulls(aKeys)
	}
	b.numbers = make([]uint32, len(b.weights))
	table.NewFinder().Find(bKeys, b.numbers)
	a.sumWeights(len(numbers))
	b.sumWeights(len(numbers))
	m.IsMeasured = true
	m.IsPrecise = right.isWhole
	m.measured, m.unit = measure(a, b)
	if slices.ContainsFunc(a.partial, func(table string) bool { return slices.Contains(b.partial, table) }) {
		excess := max(overcount(a, b, originColumn), overcount(a, b, partnerColumn))
		m.hasTwins = excess > 0
		m.measured = max(m.measured-excess, 0)
	}
	m.Weigh(guess)
	return m
}

// IsRough reports whether so few rows of the samples match that the guess counts.
func (m *Match) IsRough() bool { return m.measured < fewestRows*m.unit }

// Weigh sets the Rows of a measured match, given a guess at them.
func (m *Match) Weigh(guess float64) {
	m.Rows = m.measured
	if m.unit > 0 {
		m.Rows = reconcile(guess, m.measured, m.unit)
	}
	// Rows that came later may be just those that match, as the latest days are.
	m.Rows = max(m.Rows, guess*math.Sqrt(max(m.left.unseen, m.right.unseen)))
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

func (s *matchSide) dropNulls(keys []*vector.Vector) {
	for _, key := range keys {
		for row := range key.Valid.Zeros(len(s.numbers)) {
			s.numbers[row] = hashtable.Missing
		}
	}
}

func (s *matchSide) sumWeights(keys int) {
	s.weightOf = make([]float64, keys)
	for row, number := range s.numbers {
		if number != hashtable.Missing {
			s.weightOf[number] += s.weights[row]
		}
	}
}

// measure returns the rows of a join, and how many one chance hit stands for, which is 0 if there is no chance in it.
// a is the side that was indexed.
func measure(a, b *matchSide) (measured, unit float64) {
	var squares, all float64
	for number, weight := range a.weightOf {
		measured += weight * b.weightOf[number]
		squares += weight * weight
		all += weight
	}
	if b.isWhole || all == 0 {
		return measured, 0
	}
	// One more row of b would add this much, if it had the key of a random row of a.
	unit = b.Rows() / float64(len(b.weights)) * squares / all
	if measured > 0 {
		observed := (a.variance(b) + b.variance(a)) / measured
		if a.isWhole || observed > unit {
			unit = observed
		}
	}
	return measured, unit
}

// overcount returns by how much measure is too high for two samples that are drawn from the same one. Other pairs
// are both in it by a double chance, but a row meets itself whenever it is there. origins is the hidden column that tells.
func overcount(a, b *matchSide, origins expr.ColumnID) (excess float64) {
	aOrigins := a.column(origins)
	bOrigins := b.column(origins)
	if aOrigins == nil || bOrigins == nil {
		return 0
	}
	rowOf := make(map[int64]int, len(a.numbers))
	for row, number := range a.numbers {
		if number != hashtable.Missing && b.weightOf[number] > 0 {
			rowOf[aOrigins.Ints[row]] = row
		}
	}
	for row, number := range b.numbers {
		if twin, found := rowOf[bOrigins.Ints[row]]; found && a.numbers[twin] == number {
			excess += a.weights[twin]*b.weights[row] - max(a.weights[twin], b.weights[row])
		}
	}
	return excess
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
	areWhole := a.isWhole && b.isWhole
	if m.hasTwins || len(aRows) == 0 || len(aRows) < fewestRows && !areWhole {
		pairs := pairAtRandom(a.Sampled, b.Sampled)
		pairs.isWhole = pairs.isWhole && m.isCross
		return pairs.Scaled(m.Rows)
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
	isWhole := areWhole && isUnique
	if !isWhole && len(aRows) > carriedRows {
		spaced := catalog.Spaced(len(aRows), carriedRows, 0)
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
	pairs := beside(first, b.asPartners(partners))
	pairs.isWhole = isWhole
	return pairs.Scaled(m.Rows)
}

func pairAtRandom(a, b *Sampled) *Sampled {
	if len(a.weights) < len(b.weights) {
		a, b = b, a
	}
	if len(b.weights) > 1 {
		a = a.thinned(carriedRows)
	}
	partners := make([]uint32, len(a.weights))
	for i := range partners {
		partners[i] = uint32(catalog.Scattered(i) * float64(len(b.weights)))
	}
	pairs := beside(a, b.asPartners(partners))
	pairs.isWhole = pairs.isWhole && len(b.weights) == 1
	return pairs
}

// beside returns the rows of a, with their weights, and also with the columns of as many rows of b.
func beside(a, b *Sampled) *Sampled {
	both := *a
	both.inherit(b)
	both.clusterings = slices.Concat(a.clusterings, b.clusterings)
	both.columns = nil
	both.compute = func(id expr.ColumnID) *vector.Vector {
		if id == partnerColumn && b.column(originColumn) != nil {
			return b.column(originColumn)
		}
		if v := a.column(id); v != nil {
			return v
		}
		return b.column(id)
	}
	return &both
}

// LeftRows returns a sample of the left rows that have a match, or of those that have none.
func (m *Match) LeftRows(match bool) *Sampled {
	if rows := m.left.rowsThat(match, &m.right); m.IsPrecise && (len(rows) >= fewestRows || m.left.isWhole && len(rows) > 0) {
		return m.left.pick(rows)
	}
	unknown := *m.left.Sampled
	unknown.isWhole = false
	return &unknown
}

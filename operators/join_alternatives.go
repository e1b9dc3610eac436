package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
)

// A join on an OR of equalities indexes its build side once for each term. A probe row's candidates are the rows that
// any of those indexes gives it:
//
//	l.a = r.a   rows 2, 5
//	l.b = r.b   rows 5, 7        candidates 2, 5, 7
//
// The candidates still take the join's whole condition, so every kind of join works as it does with one index.

// alternative indexes the build side by the join's own keys and those of one term.
type alternative struct {
	*joinIndex
	// probeKeys are the term's keys, as the probe side computes them.
	probeKeys []expr.Expr
	// numberOf gives the number of each build row's key.
	numberOf []uint32
}

// indexAlternatives gives an index its alternatives, unless its own keys leave few candidates.
func (j *hashJoin) indexAlternatives(x *joinIndex, rows *vector.Batch) error {
	if j.alternatives == nil || x.meanBucket() <= float64(len(j.alternatives)) {
		return nil
	}
	for _, keys := range j.alternatives {
		var a alternative
		var buildKeys []expr.Expr
		for _, key := range keys {
			probeKey, buildKey := key.Sides(j.node.BuildLeft)
			a.probeKeys = append(a.probeKeys, probeKey)
			buildKeys = append(buildKeys, buildKey)
		}
		values, failure := eval.CompileAll(buildKeys, j.build.layout, j.Env).Eval(rows)
		if failure != nil {
			// The join's condition decides whether a value that fails here is ever asked for.
			x.alternatives = nil
			return j.ctx.Err()
		}
		var err error
		a.joinIndex, err = j.newJoinIndex(slices.Concat(j.keys, keys), append(pick(rows, j.buildKeys), values.Columns...), rows.Len, nil)
		if err != nil {
			return err
		}
		a.numberOf = a.numbersOfRows(rows.Len)
		x.alternatives = append(x.alternatives, a)
	}
	return nil
}

// meanBucket is how many rows share a key with the average row.
func (x *joinIndex) meanBucket() float64 {
	if x.starts == nil || x.empty() {
		return 1
	}
	pairs := 0.0
	for number, start := range x.starts[:len(x.starts)-1] {
		size := float64(x.starts[number+1] - start)
		pairs += size * size
	}
	return pairs / float64(len(x.members))
}

// numbersOfRows returns the number of each row's key. A row that can match nothing gets a number that no key has.
func (x *joinIndex) numbersOfRows(rows int) []uint32 {
	if x.starts == nil {
		return vector.AllRows(rows)
	}
	numbers := slices.Repeat([]uint32{uint32(rows)}, rows)
	for number, start := range x.starts[:len(x.starts)-1] {
		for _, row := range x.members[start:x.starts[number+1]] {
			numbers[row] = uint32(number)
		}
	}
	return numbers
}

// rowsOf returns the build rows whose key has a number.
func (a *alternative) rowsOf(number uint32) []uint32 {
	switch {
	case number == hashtable.Missing:
		return nil
	case a.starts == nil:
		return a.numberOf[number : number+1]
	}
	return a.members[a.starts[number]:a.starts[number+1]]
}

// alternativeFinder looks one worker's probe rows up in each alternative.
type alternativeFinder struct {
	terms []termFinder
	// failed says that a key could not be computed for some row of the batch.
	failed bool
	// merged holds the first candidates of the probe row mergedRow. The next is at offset among the rows of terms[term].
	merged                  []uint32
	mergedRow, term, offset int
}

type termFinder struct {
	*alternative
	keys    *eval.Projection
	finder  *hashtable.Finder
	numbers []uint32
}

// newAlternativeFinder returns nil for an index that has no alternatives.
func (j *hashJoin) newAlternativeFinder(index *joinIndex) *alternativeFinder {
	if index.alternatives == nil {
		return nil
	}
	f := new(alternativeFinder)
	for i := range index.alternatives {
		a := &index.alternatives[i]
		f.terms = append(
			f.terms,
			termFinder{alternative: a, keys: eval.CompileAll(a.probeKeys, j.probeLayout, j.Env), finder: a.table.NewFinder()},
		)
	}
	return f
}

// find looks up the rows of b, given their values of the join's own keys.
func (f *alternativeFinder) find(b *vector.Batch, ownKeys []*vector.Vector) {
	f.mergedRow = -1
	for i := range f.terms {
		t := &f.terms[i]
		values, err := t.keys.Eval(b)
		f.failed = err != nil
		if f.failed {
			return
		}
		t.numbers = sized(t.numbers, b.Len)
		t.finder.Find(slices.Concat(ownKeys, values.Columns), t.numbers)
	}
}

// narrow returns a probe row's candidates, or those that it already has if they are fewer. It may leave out all but
// the first wanted ones, since a search for any one match seldom needs the rest.
func (f *alternativeFinder) narrow(row int, candidates []uint32, wanted int) []uint32 {
	if f.failed {
		return candidates
	}
	var last []uint32
	total := 0
	for i := range f.terms {
		if rows := f.terms[i].rowsOf(f.terms[i].numbers[row]); len(rows) > 0 {
			last = rows
			total += len(rows)
		}
	}
	switch {
	case total >= len(candidates):
		return candidates
	case total == len(last):
		return last
	}
	return f.merge(row, wanted)
}

// merge lists the rows of each term in turn, without those that an earlier term has.
func (f *alternativeFinder) merge(row, wanted int) []uint32 {
	if f.mergedRow != row {
		f.mergedRow = row
		f.merged = f.merged[:0]
		f.term = 0
		f.offset = 0
	}
	for ; f.term < len(f.terms); f.term++ {
		t := &f.terms[f.term]
		for rows := t.rowsOf(t.numbers[row]); f.offset < len(rows); f.offset++ {
			if len(f.merged) >= wanted {
				return f.merged
			}
			if !f.isInEarlierTerm(row, rows[f.offset]) {
				f.merged = append(f.merged, rows[f.offset])
			}
		}
		f.offset = 0
	}
	return f.merged
}

func (f *alternativeFinder) isInEarlierTerm(probeRow int, buildRow uint32) bool {
	for i := range f.term {
		if f.terms[i].numberOf[buildRow] == f.terms[i].numbers[probeRow] {
			return true
		}
	}
	return false
}

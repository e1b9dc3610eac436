package sorting

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// BytesPerRow is the memory that Order needs for each row.
const BytesPerRow = 44

// Compare orders row i of a and row j of b, which hold a column for each key.
func Compare(keys []expr.SortKey, a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for k, key := range keys {
		aNull := a[k].IsNull(i)
		bNull := b[k].IsNull(j)
		if aNull || bNull {
			if aNull == bNull {
				continue
			}
			if aNull == key.NullsFirst {
				return -1
			}
			return 1
		}
		if order := vector.CompareRows(a[k], i, b[k], j); order != 0 {
			if key.Descending {
				return -order
			}
			return order
		}
	}
	return 0
}

type entry struct {
	word uint64
	row  uint32
}

// span is a range of rows that are still to be sorted. They tie on all the keys before key, and on the first depth
// bytes of that one.
type span struct {
	from, to   int
	key, depth int
	// loaded says that the entries' words are already those of the key.
	loaded bool
}

type sorter struct {
	keys           []expr.SortKey
	columns        []*vector.Vector
	entries, spare []entry
	// from and to are the places that must be sorted.
	from, to int
}

const (
	insertionLimit = 24
	// taskRows is the size of the spans that workers take, and between which cancellation is seen.
	taskRows = 1 << 15
)

// Order returns the first n rows' positions in sorted order. Rows that tie keep their order.
func Order(ctx context.Context, keys []expr.SortKey, columns []*vector.Vector, n, threads int) ([]uint32, error) {
	return OrderPart(ctx, keys, columns, n, 0, n, threads)
}

// OrderPart is Order for a caller that needs only the places in [from, to), and the ties of their rows. The places before
// and after those have the right rows, in any order.
func OrderPart(ctx context.Context, keys []expr.SortKey, columns []*vector.Vector, n, from, to, threads int) ([]uint32, error) {
	if n >= normalizedRows {
		var words []int64
		defer memory.Recycle(&words)
		var err error
		if keys, columns, err = normalize(ctx, keys, columns, n, threads, &words); err != nil {
			return nil, err
		}
	}
	s := &sorter{keys: keys, columns: columns, entries: memory.Make[entry](n, n), spare: memory.Make[entry](n, n), from: from, to: to}
	for i := range s.entries {
		s.entries[i].row = uint32(i)
	}
	// In each round a worker finishes a short span, or splits a long one for the next round.
	for round := []span{{to: n}}; len(round) > 0; {
		next := make([][]span, threads)
		err := scheduler.Each(ctx, min(threads, n/taskRows+1), len(round), func(_ context.Context, worker, task int) error {
			floor := len(next[worker])
			stack := s.split(round[task], next[worker])
			for round[task].to-round[task].from <= taskRows && len(stack) > floor {
				stack = s.split(stack[len(stack)-1], stack[:len(stack)-1])
			}
			next[worker] = stack
			return nil
		})
		round = slices.Concat(next...)
		if err != nil {
			return nil, err
		}
	}
	rows := memory.Make[uint32](n, n)
	for i, e := range s.entries {
		rows[i] = e.row
	}
	memory.Recycle(&s.entries)
	memory.Recycle(&s.spare)
	return rows, nil
}

// split takes one step in sorting a span, and pushes the spans that are left to sort.
func (s *sorter) split(at span, todo []span) []span {
	if at.to-at.from < 2 || at.key == len(s.keys) || at.to <= s.from || at.from >= s.to {
		return todo
	}
	if !at.loaded {
		if at.depth == 0 && s.columns[at.key].Valid != nil {
			var nulls span
			nulls, at = s.separateNulls(at)
			todo = append(todo, nulls)
		}
		at.loaded = s.load(&at)
		if !at.loaded {
			s.compareSort(at)
			return todo
		}
	}
	entries := s.entries[at.from:at.to]
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return s.pushTies(at, todo)
	}
	low := entries[0].word
	high := entries[0].word
	sorted := true
	for _, e := range entries {
		sorted = sorted && e.word >= high
		low = min(low, e.word)
		high = max(high, e.word)
	}
	if sorted {
		return s.pushTies(at, todo)
	}
	shift := max(bits.Len64(high-low)-min(bits.Len(uint(len(entries)))-1, 8), 0)
	var starts [257]int
	for _, e := range entries {
		starts[int(uint8((e.word-low)>>shift))+1]++
	}
	for bucket := range int((high-low)>>shift) + 1 {
		starts[bucket+1] += starts[bucket]
		if starts[bucket+1]-starts[bucket] > 1 {
			todo = append(todo, span{from: at.from + starts[bucket], to: at.from + starts[bucket+1], key: at.key, depth: at.depth, loaded: true})
		}
	}
	spare := s.spare[at.from:at.to]
	for _, e := range entries {
		bucket := uint8((e.word - low) >> shift)
		spare[starts[bucket]] = e
		starts[bucket]++
	}
	copy(entries, spare)
	return todo
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word > e.word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

func (s *sorter) separateNulls(at span) (nulls, values span) {
	valid := s.columns[at.key].Valid
	nullsFirst := s.keys[at.key].NullsFirst
	first, last := at.from, at.from
	for _, e := range s.entries[at.from:at.to] {
		if valid.Get(int(e.row)) != nullsFirst {
			s.entries[first] = e
			first++
		} else {
			s.spare[last] = e
			last++
		}
	}
	copy(s.entries[first:at.to], s.spare[at.from:last])
	if nullsFirst {
		return span{from: at.from, to: first, key: at.key + 1}, span{from: first, to: at.to, key: at.key}
	}
	return span{from: first, to: at.to, key: at.key + 1}, span{from: at.from, to: first, key: at.key}
}

// A string's word is its next chunkBytes bytes, then how many of them there are, plus one if more follow.
const chunkBytes = 7

func stringWord(s string, depth int) uint64 {
	s = s[depth:]
	if len(s) > chunkBytes {
		return binary.BigEndian.Uint64(unsafe.Slice(unsafe.StringData(s), 8))&^0xff | (chunkBytes + 1)
	}
	word := uint64(len(s))
	for i := range len(s) {
		word |= uint64(s[i]) << (56 - 8*i)
	}
	return word
}

// load sets each entry's word, the integer that the radix sort orders. It returns false if the key's type has none.
func (s *sorter) load(at *span) bool {
	v := s.columns[at.key]
	entries := s.entries[at.from:at.to]
	var flip uint64
	if s.keys[at.key].Descending {
		flip = ^flip
	}
	const sign = 1 << 63
	switch {
	case v.Layout == types.LayoutInt || v.Layout == types.LayoutScaled:
		for i := range entries {
			entries[i].word = uint64(v.Ints[entries[i].row]) ^ sign ^ flip
		}
	case v.Layout == types.LayoutFloat:
		for i := range entries {
			entries[i].word = uint64(vector.OrderedFloat(v.Floats[entries[i].row])) ^ sign ^ flip
		}
	case v.Type.BytewiseOrder():
		if shared := guessSharedBytes(v, entries, at.depth); loadStrings(v, entries, at.depth, shared, flip) {
			at.depth += len(shared)
		} else {
			loadStrings(v, entries, at.depth, "", flip)
		}
	default:
		return false
	}
	return true
}

// guessSharedBytes returns the bytes from depth on that a few of the entries' strings all have. Long strings often share
// many, as URLs and duplicates do, and skipping those saves a pass over memory for each seven.
func guessSharedBytes(v *vector.Vector, entries []entry, depth int) (shared string) {
	const samples = 16
	for i := 0; i < len(entries); i += len(entries)/samples + 1 {
		s := v.String(int(entries[i].row))[depth:]
		if i == 0 || s == shared {
			shared = s
			continue
		}
		n := 0
		for n < len(shared) && n < len(s) && shared[n] == s[n] {
			n++
		}
		shared = shared[:n]
		if n == 0 {
			break
		}
	}
	return shared
}

// loadStrings sets the words from the bytes after some that all the strings have at depth. It returns false if one lacks them.
func loadStrings(v *vector.Vector, entries []entry, depth int, shared string, flip uint64) bool {
	for i := range entries {
		s := v.String(int(entries[i].row))
		if shared != "" && !strings.HasPrefix(s[depth:], shared) {
			return false
		}
		entries[i].word = stringWord(s, depth+len(shared)) ^ flip
	}
	return true
}

// pushTies takes a span that is sorted by its words, and adds to todo each run of equal words that needs more sorting.
func (s *sorter) pushTies(at span, todo []span) []span {
	isString := s.columns[at.key].Layout == types.LayoutString
	if !isString && at.key+1 == len(s.keys) {
		return todo
	}
	for from, to := at.from, at.from; from < at.to; from = to {
		word := s.entries[from].word
		for to < at.to && s.entries[to].word == word {
			to++
		}
		if s.keys[at.key].Descending {
			word = ^word
		}
		switch {
		case to-from == 1:
		case isString && uint8(word) > chunkBytes:
			todo = append(todo, span{from: from, to: to, key: at.key, depth: at.depth + chunkBytes})
		default:
			todo = append(todo, span{from: from, to: to, key: at.key + 1})
		}
	}
	return todo
}

func (s *sorter) compareSort(at span) {
	keys := s.keys[at.key:]
	columns := s.columns[at.key:]
	slices.SortFunc(s.entries[at.from:at.to], func(a, b entry) int {
		if order := Compare(keys, columns, int(a.row), columns, int(b.row)); order != 0 {
			return order
		}
		return int(a.row) - int(b.row)
	})
}

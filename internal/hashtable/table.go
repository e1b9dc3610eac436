package hashtable

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/memory"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// Missing is what Find gives for a key that is not in the table.
const Missing = math.MaxUint32

// Table numbers distinct keys from 0, in the order in which it first sees them. NULL is a value
// like any other.
type Table struct {
	columns       []column
	len, expected int
	// wide says that the words do not pack into 64 bits, so that a slot holds only their hash.
	wide bool
	// Either direct or slots is in use. Both hold a key's number plus one.
	direct []uint32
	slots  []slot
	shift  uint

	own Finder
	// fresh are the rows of the current batch that made new keys; their words are not stored yet.
	fresh []uint32
}

// slot is kept to 12 bytes by splitting the packed key.
type slot struct{ low, high, number uint32 }

func (s *slot) packed() uint64 { return uint64(s.high)<<32 | uint64(s.low) }

const (
	// An array is used while it has at most directPerKey entries for each key, and always when small.
	smallDirect  = 1 << 10
	directPerKey = 24
	// One that fits in a core's cache may be sparser.
	cachedDirect = 1 << 18
	sparsePerKey = 128
	// cachedSlots is about how many slots stay in a core's own cache.
	cachedSlots = 1 << 15
)

// New returns an empty table for keys of the given types.
func New(keyTypes []types.Type) *Table {
	t := &Table{columns: make([]column, len(keyTypes))}
	for k, keyType := range keyTypes {
		t.columns[k] = newColumn(keyType)
	}
	t.own = *t.NewFinder()
	t.rebuild(0)
	return t
}

// Expect spares a table that will hold about so many keys from growing step by step.
func (t *Table) Expect(keys int) {
	t.expected = keys
	for k := range t.columns {
		t.columns[k].words = memory.Grow(t.columns[k].words, keys+keys/8)
	}
}

// InsertAll is Insert into an empty table for any number of rows. It lays the table out once, and
// stops early if ctx ends.
func (t *Table) InsertAll(ctx context.Context, keys []*vector.Vector, numbers []uint32) {
	if len(numbers) <= cachedSlots {
		t.Insert(keys, numbers)
		return
	}
	ranges, parts := make([]encoder, len(keys)), make([]*vector.Vector, len(keys))
	for k, key := range keys {
		if parts[k] = new(vector.Vector); key.Layout == types.LayoutInt {
			ranges[k].words, ranges[k].nulls = key.Ints[:key.Len], key.Nulls
		}
	}
	t.Expect(len(numbers))
	t.cover(ranges)
	t.rebuild(0)
	for from := 0; from < len(numbers) && ctx.Err() == nil; from += vector.DefaultBatchSize {
		to := min(from+vector.DefaultBatchSize, len(numbers))
		for k, key := range keys {
			parts[k].Slice(key, from, to)
		}
		t.Insert(parts, numbers[from:to])
	}
}

// IsDense reports whether the keys index an array, with no hashing of words or of strings.
func (t *Table) IsDense() bool {
	return t.direct != nil && !slices.ContainsFunc(t.columns, func(c column) bool { return c.strings != nil })
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.len }

// Size returns the bytes held.
func (t *Table) Size() int64 {
	size := int64(4*len(t.direct) + 12*len(t.slots))
	for k := range t.columns {
		c := &t.columns[k]
		if size += int64(8*cap(c.words)+cap(c.nulls)) + c.valueBytes; c.strings != nil {
			size += c.strings.size()
		}
	}
	return size
}

// Load resets each of out to a column of the given keys.
func (t *Table) Load(keys []uint32, out []*vector.Vector) {
	for k := range t.columns {
		t.columns[k].load(keys, out[k])
	}
}

// Fresh returns the rows of the last Insert that made new keys, in the order of those keys.
func (t *Table) Fresh() []uint32 { return t.fresh }

// Insert sets numbers[i] to the number of row i's key, adding the keys that are new.
func (t *Table) Insert(keys []*vector.Vector, numbers []uint32) {
	f, n := &t.own, len(numbers)
	t.fresh = t.fresh[:0]
	f.prepare(keys, n, true)
	if t.direct != nil && t.findDirect(f.packed, numbers) {
		return
	}
	if crowded := t.slots != nil && 3*(t.len+n) > 2*len(t.slots); !t.wide && t.cover(f.encoders) || crowded && t.fitsArray(n) {
		t.rebuild(n)
		t.pack(f.encoders, f.packed)
	} else if crowded {
		t.rehash(n)
	}
	if t.direct != nil {
		t.insertDirect(f.packed, numbers)
	} else {
		t.insertHashed(f, numbers)
	}
	if len(t.fresh) > 0 {
		t.len += len(t.fresh)
		for k := range t.columns {
			t.columns[k].store(&f.encoders[k], keys[k], t.fresh)
		}
	}
}

// findDirect reports whether it found every key.
func (t *Table) findDirect(packed []uint64, numbers []uint32) bool {
	var union uint32
	direct := t.direct
	for i, index := range packed[:len(numbers)] {
		number := direct[index] - 1
		numbers[i] = number
		union |= number
	}
	return union>>31 == 0
}

func (t *Table) insertDirect(packed []uint64, numbers []uint32) {
	direct, fresh, next := t.direct, sized(t.fresh, len(numbers)), uint32(t.len)
	for i, index := range packed[:len(numbers)] {
		number := direct[index]
		fresh[next-uint32(t.len)] = uint32(i)
		if number == 0 {
			next++
			number = next
		}
		direct[index], numbers[i] = number, number-1
	}
	t.fresh = fresh[:int(next)-t.len]
}

func (t *Table) insertHashed(f *Finder, numbers []uint32) {
	f.warm()
	f.warmWords()
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for i, packed := range f.packed {
		for at := packed * multiplier >> t.shift; ; at = (at + 1) & mask {
			s := &slots[at]
			if s.number == 0 {
				t.fresh = append(t.fresh, uint32(i))
				*s = slot{uint32(packed), uint32(packed >> 32), uint32(t.len + len(t.fresh))}
			} else if s.packed() != packed || t.inexact(packed) && !f.sameKey(i, int(s.number-1)) {
				continue
			}
			numbers[i] = s.number - 1
			break
		}
	}
}

func (t *Table) fitsArray(extra int) bool {
	keys := max(t.len+extra, t.expected)
	return t.setStrides() <= uint64(max(smallDirect+directPerKey*keys, min(cachedDirect, sparsePerKey*keys))) && !t.wide
}

func (t *Table) makeSlots(extra int) {
	size := bits.Len(uint(3 * (max(t.len, t.expected) + extra) / 2))
	t.slots, t.shift = zeroed[slot](1<<size), uint(64-size)
}

// rehash makes room for extra more keys. A slot's place is the top bits of its hash, so both arrays
// are walked in order.
func (t *Table) rehash(extra int) {
	old := t.slots
	t.makeSlots(extra)
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for _, s := range old {
		if s.number != 0 {
			at := s.packed() * multiplier >> t.shift
			for slots[at].number != 0 {
				at = (at + 1) & mask
			}
			slots[at] = s
		}
	}
}

// rebuild lays the table out afresh, with room for extra more keys.
func (t *Table) rebuild(extra int) {
	domain := t.setStrides()
	t.direct, t.slots = nil, nil
	if t.fitsArray(extra) {
		t.direct = zeroed[uint32](int(domain))
	} else {
		t.makeSlots(extra)
	}
	if t.len == 0 {
		return
	}
	f, mask := t.NewFinder(), uint64(len(t.slots)-1)
	for from := 0; from < t.len; from += vector.DefaultBatchSize {
		to := min(from+vector.DefaultBatchSize, t.len)
		for k := range t.columns {
			if f.encoders[k].words = t.columns[k].words[from:to]; t.columns[k].nulls != nil {
				f.encoders[k].nulls = t.columns[k].nulls[from:to]
			}
		}
		f.packed = sized(f.packed, to-from)
		t.pack(f.encoders, f.packed)
		f.warm()
		for i, packed := range f.packed {
			if t.direct != nil {
				t.direct[packed] = uint32(from + i + 1)
				continue
			}
			at := packed * multiplier >> t.shift
			for t.slots[at].number != 0 {
				at = (at + 1) & mask
			}
			t.slots[at] = slot{uint32(packed), uint32(packed >> 32), uint32(from + i + 1)}
		}
	}
}

// Finder looks keys up for one goroutine. Any number may work at once, but a Finder must not
// outlive the next Insert.
type Finder struct {
	table    *Table
	encoders []encoder
	packed   []uint64
	warmth   uint32
}

// NewFinder returns a Finder.
func (t *Table) NewFinder() *Finder {
	return &Finder{table: t, encoders: make([]encoder, len(t.columns))}
}

func (f *Finder) prepare(keys []*vector.Vector, n int, add bool) {
	for k := range f.encoders {
		f.encoders[k].encode(&f.table.columns[k], keys[k], add)
	}
	f.packed = sized(f.packed, n)
	f.table.pack(f.encoders, f.packed)
}

// warm touches each row's slot in a loop with no branches, so that the cache misses overlap.
func (f *Finder) warm() {
	slots, shift := f.table.slots, f.table.shift
	if len(slots) > cachedSlots {
		var sum uint32
		for _, packed := range f.packed {
			sum += slots[packed*multiplier>>shift].number
		}
		f.warmth = sum
	}
}

// warmWords does the same for the words that a wide table will compare.
func (f *Finder) warmWords() {
	t := f.table
	if !t.wide || len(t.columns) == 1 || t.len <= cachedSlots {
		return
	}
	for k := range t.columns {
		var sum int64
		words := t.columns[k].words
		for _, packed := range f.packed {
			sum += words[max(t.slots[packed*multiplier>>t.shift].number, 1)-1]
		}
		f.warmth += uint32(sum)
	}
}

// inexact reports whether keys that pack alike may differ. One word packs as itself, and so can be
// mistaken only for NULL.
func (t *Table) inexact(packed uint64) bool {
	return t.wide && (len(t.columns) > 1 || packed == nullHash)
}

// Find sets numbers[i] to the number of row i's key, or to Missing.
func (f *Finder) Find(keys []*vector.Vector, numbers []uint32) {
	t := f.table
	f.prepare(keys, len(numbers), false)
	if t.direct != nil {
		t.findDirect(f.packed, numbers)
		return
	}
	f.warm()
	f.warmWords()
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for i, packed := range f.packed {
		for at := packed * multiplier >> t.shift; ; at = (at + 1) & mask {
			if s := &slots[at]; s.number == 0 || s.packed() == packed && (!t.inexact(packed) || f.sameKey(i, int(s.number-1))) {
				numbers[i] = s.number - 1
				break
			}
		}
	}
}

// sameKey compares a row of the current batch with a key, which that batch may itself have added.
func (f *Finder) sameKey(row, number int) bool {
	t := f.table
	for k := range f.encoders {
		var (
			e, c = &f.encoders[k], &t.columns[k]
			word int64
			null bool
		)
		if number < t.len {
			word, null = c.words[number], c.nulls != nil && c.nulls[number]
		} else {
			first := int(t.fresh[number-t.len])
			word, null = e.words[first], e.isNull(first)
		}
		if null != e.isNull(row) || !null && word != e.words[row] {
			return false
		}
	}
	return true
}

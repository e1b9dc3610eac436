package hashtable

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Missing is what Find gives for a key that is not in the table.
const Missing = math.MaxUint32

// Table numbers distinct keys from 0, in the order in which it first sees them. NULL is a value
// like any other.
type Table struct {
	columns []column
	len     int
	// wide says that the words do not pack into a slot, so that a slot holds only their hash.
	wide bool
	// Either direct or slots is in use. Both hold a key's number plus one.
	direct []uint32
	slots  []slot
	shift  uint
	// ranks, if set, maps a packed key to its index in direct. Only Index sets it.
	ranks ranks

	own Finder
	// fresh are the rows of the current batch that made new keys; their words are not stored yet.
	fresh []uint32
}

type slot struct {
	first          uint64
	second, number uint32
}

func (s *slot) hasWords(first, second uint64) bool {
	return s.first == first && s.second == uint32(second)
}

const (
	// An array is used while it has at most directPerKey entries for each key, and always when small.
	smallDirect  = 1 << 10
	directPerKey = 24
	// An array of up to cachedDirect entries fits in a core's cache, and may have sparsePerKey entries for each key.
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

// Clear empties the table and keeps its layout, so that keys like the last ones go in with no growing.
// What has been loaded from it stays valid.
func (t *Table) Clear() {
	clear(t.direct)
	clear(t.slots)
	t.len = 0
	for k := range t.columns {
		t.columns[k].clear()
		t.own.encoders[k].dict = nil
	}
}

// Release ends the use of the table and its Finders. What has been loaded from it stays valid.
func (t *Table) Release() {
	memory.Recycle(&t.direct)
	memory.Recycle(&t.slots)
	memory.Recycle((*[]rankedWord)(&t.ranks))
	for k := range t.columns {
		t.columns[k].release()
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
	size := int64(4*len(t.direct) + 8*len(t.ranks) + 16*len(t.slots))
	for k := range t.columns {
		c := &t.columns[k]
		size += int64(8*(cap(c.words)+cap(c.valid))) + c.valueBytes
		if c.strings != nil {
			size += c.strings.size()
		}
		if c.fields != nil {
			size += c.fields.Size()
		}
	}
	return size
}

// Load sets out[k] to the values of key column k for the keys with the given numbers.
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
	settled := len(t.fresh) == 0
	t.fresh = t.fresh[:0]
	f.prepare(keys, n, true)
	if settled && t.direct != nil && t.findDirect(f.first, numbers) {
		return
	}
	if crowded := t.slots != nil && 3*(t.len+n) > 2*len(t.slots); !t.wide && t.cover(f.encoders) || crowded && t.fitsArray(n) {
		t.rebuild(n)
		t.pack(f.encoders, n, &f.packing)
	} else if crowded {
		t.rehash(n)
	}
	if t.direct != nil {
		t.insertDirect(f.first, numbers)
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
	direct := t.direct
	fresh := sized(t.fresh, len(numbers))
	next := uint32(t.len)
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
	slots := t.slots
	mask := uint64(len(t.slots) - 1)
	shift := t.shift & 63
	wide := t.wide
	for i, first := range f.first {
		second := f.second[i]
		for at := home(first, second) >> shift; ; at = (at + 1) & mask {
			s := &slots[at]
			if s.number == 0 {
				t.fresh = append(t.fresh, uint32(i))
				*s = slot{first, uint32(second), uint32(t.len + len(t.fresh))}
			} else if !s.hasWords(first, second) || wide && !f.sameKey(i, int(s.number-1)) {
				continue
			}
			numbers[i] = s.number - 1
			break
		}
	}
}

func (t *Table) fitsArray(extra int) bool {
	keys := t.len + extra
	return t.setStrides() <= uint64(max(smallDirect+directPerKey*keys, min(cachedDirect, sparsePerKey*keys)))
}

func (t *Table) makeSlots(extra int) {
	size := bits.Len(uint(3*(t.len+extra)/2) | 1)
	t.slots = zeroed[slot](1 << size)
	t.shift = uint(64 - size)
}

// rehash makes room for extra more keys. A slot's place is the top bits of its hash, so both arrays
// are walked in order.
func (t *Table) rehash(extra int) {
	old := t.slots
	t.makeSlots(extra)
	for _, s := range old {
		if s.number != 0 {
			t.put(s)
		}
	}
	memory.Recycle(&old)
}

// put adds a key that is not among the slots.
func (t *Table) put(s slot) {
	at := home(s.first, uint64(s.second)) >> (t.shift & 63)
	for t.slots[at].number != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	t.slots[at] = s
}

// layOut makes an empty array or empty slots, with room for extra more keys than there are.
func (t *Table) layOut(extra int) {
	domain := t.setStrides()
	memory.Recycle(&t.direct)
	memory.Recycle(&t.slots)
	if t.fitsArray(extra) {
		t.direct = zeroed[uint32](int(domain))
	} else {
		t.makeSlots(extra)
	}
}

func (t *Table) rebuild(extra int) {
	t.layOut(extra)
	if t.len == 0 {
		return
	}
	f := t.NewFinder()
	for from := 0; from < t.len; from += vector.DefaultBatchSize {
		f.prepareStored(from, min(from+vector.DefaultBatchSize, t.len))
		f.warm()
		for i, first := range f.first {
			if t.direct != nil {
				t.direct[first] = uint32(from + i + 1)
			} else {
				t.put(slot{first, uint32(f.second[i]), uint32(from + i + 1)})
			}
		}
	}
}

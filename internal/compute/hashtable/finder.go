package hashtable

import "github.com/pggateway/pggateway/internal/base/vector"

// Finder looks keys up for one goroutine. Any number may work at once, but a Finder must not
// outlive the next Insert.
type Finder struct {
	table    *Table
	encoders []encoder
	packing
	warmth uint32
}

// NewFinder returns a Finder.
func (t *Table) NewFinder() *Finder {
	return &Finder{table: t, encoders: make([]encoder, len(t.columns))}
}

func (f *Finder) prepare(keys []*vector.Vector, n int, add bool) {
	for k := range f.encoders {
		f.encoders[k].encode(&f.table.columns[k], keys[k], add)
	}
	f.table.pack(f.encoders, n, &f.packing)
}

// prepareStored makes some of the table's own keys the current batch.
func (f *Finder) prepareStored(from, to int) {
	for k := range f.encoders {
		c := &f.table.columns[k]
		f.encoders[k].words = c.words[from:to]
		if c.valid != nil {
			e := &f.encoders[k]
			e.valid = c.valid.Extract(sized(e.valid, vector.Words(to-from)), from, to)
		}
	}
	f.table.pack(f.encoders, to-from, &f.packing)
}

// warm loads each row's slot into the CPU's cache. The loop has no branches, so the cache misses overlap.
func (f *Finder) warm() {
	slots := f.table.slots
	shift := f.table.shift
	second := f.second
	if len(slots) > cachedSlots {
		var sum uint32
		for i, first := range f.first {
			sum += slots[home(first, second[i])>>(shift&63)].number
		}
		f.warmth = sum
	}
}

// warmWords loads into the CPU's cache the stored words that a wide table is about to compare.
func (f *Finder) warmWords() {
	t := f.table
	if !t.wide || t.len <= cachedSlots {
		return
	}
	for k := range t.columns {
		var sum int64
		words := t.columns[k].words
		for _, first := range f.first {
			// Only a slot whose hash is the row's leads to a comparison.
			var number uint32
			if s := &t.slots[home(first, 0)>>t.shift]; s.first == first {
				number = max(s.number, 1) - 1
			}
			sum += words[number]
		}
		f.warmth += uint32(sum)
	}
}

// Find sets numbers[i] to the number of row i's key, or to Missing.
func (f *Finder) Find(keys []*vector.Vector, numbers []uint32) {
	t := f.table
	f.prepare(keys, len(numbers), false)
	if t.direct != nil {
		t.findDirect(f.first, numbers)
		return
	}
	f.warm()
	f.warmWords()
	slots := t.slots
	mask := uint64(len(t.slots) - 1)
	shift := t.shift & 63
	wide := t.wide
	for i, first := range f.first {
		second := f.second[i]
		for at := home(first, second) >> shift; ; at = (at + 1) & mask {
			if s := &slots[at]; s.number == 0 || s.hasWords(first, second) && (!wide || f.sameKey(i, int(s.number-1))) {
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
			word = c.words[number]
			null = c.valid != nil && !c.valid.Get(number)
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

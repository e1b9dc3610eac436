package hashtable

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// column is one key column of a Table.
type column struct {
	t types.Type
	// words and valid have an entry for each key. valid stays nil until a key has a NULL here.
	words []int64
	valid vector.Bitmap
	// adopted says that words and valid may belong to a caller's vector, and not to the table.
	adopted bool
	// values holds the first value seen for each key, for types whose value cannot be rebuilt from the word.
	values     *vector.Vector
	valueBytes int64
	strings    *interner
	// fields numbers the values of a struct, whose fields are its keys.
	fields *Table
	// scale is that of a numeric column's words, fixed by the first value; -1 until then.
	scale int

	// Words from low to low+span-1 pack as 0 to span-1, any other as span, and NULL as span+1.
	low          int64
	span, stride uint64
	growths      int
	// raw says that the words are spread too widely to pack with others.
	raw, inSecondLane bool
}

func newColumn(t types.Type) column {
	c := column{t: t, scale: -1}
	layout := t.Layout()
	switch {
	case t.BytewiseOrder():
		c.strings = newInterner(t)
	case len(t.Fields()) > 0:
		var fields []types.Type
		for _, field := range t.Fields() {
			fields = append(fields, field.Type)
		}
		c.fields = New(fields)
	case layout != types.LayoutInt && layout != types.LayoutFloat && layout != types.LayoutBool:
		c.strings = newInterner(types.Bytea)
	}
	if layout != types.LayoutInt && !t.BytewiseOrder() {
		c.values = vector.New(t)
	}
	return c
}

func (c *column) clear() {
	c.words = c.words[:0]
	c.valid = nil
	c.valueBytes = 0
	if c.values != nil {
		c.values = vector.New(c.t)
	}
	if c.strings != nil {
		c.strings.empty()
	}
	if c.fields != nil {
		c.fields.Clear()
	}
}

func (c *column) release() {
	if !c.adopted {
		memory.Recycle(&c.words)
	}
	if c.strings != nil {
		c.strings.release()
	}
	if c.fields != nil {
		c.fields.Release()
	}
}

// encoder turns one goroutine's vectors of one column into words.
type encoder struct {
	// words and valid are the current batch's. A word is arbitrary at a NULL.
	words []int64
	valid vector.Bitmap

	buffer []int64
	hashes []uint64
	heads  []uint32
	// keys and keyEnds hold the keys of values that are not strings. scratch then points into them.
	keys    []byte
	keyEnds []uint32
	scratch vector.Vector

	// known caches the word of each entry of dict, plus two. 0 means that the entry has not been looked up.
	dict     *vector.Vector
	rowsSeen int
	known    []uint32
	// members are the fields of the current batch of structs, and finder looks them up.
	members []*vector.Vector
	finder  *Finder
	// warmth keeps the loads that warm the cache from being optimized away.
	warmth uint64
}

// encode sets words and valid. Unless add is set, the column is only read, and a value that it
// has never seen gets a word that no key has.
func (e *encoder) encode(c *column, v *vector.Vector, add bool) {
	e.valid = v.Valid
	if c.strings == nil && c.fields == nil {
		e.words = v.OrderedInts(&e.scratch)
		return
	}
	e.buffer = sized(e.buffer, v.Len)
	e.words = e.buffer
	switch {
	case c.fields != nil:
		e.encodeStructs(c, v, add)
	case c.t.Kind == types.KindNumeric:
		e.encodeNumerics(c, v, add)
	case !c.t.BytewiseOrder():
		e.encodeStrings(c, e.keysOf(v, 0, v.Len), add)
	case v.Dict != nil && e.remembers(v):
		e.encodeCodes(c, v, add)
	default:
		e.encodeStrings(c, v.Flat(&e.scratch), add)
	}
}

func (e *encoder) encodeStructs(c *column, v *vector.Vector, add bool) {
	for i, field := range c.t.Fields() {
		if i == len(e.members) {
			e.members = append(e.members, new(vector.Vector))
		}
		e.members[i].Member(field.Type, v, i)
	}
	e.heads = sized(e.heads, v.Len)
	if add {
		c.fields.Insert(e.members, e.heads)
	} else {
		if e.finder == nil {
			e.finder = c.fields.NewFinder()
		}
		e.finder.Find(e.members, e.heads)
	}
	for i, number := range e.heads {
		e.words[i] = int64(number)
	}
}

// keysOf returns strings that are equal where rows [from, to) of v are. They are valid until the next call.
func (e *encoder) keysOf(v *vector.Vector, from, to int) *vector.Vector {
	e.keys = e.keys[:0]
	e.keyEnds = append(e.keyEnds[:0], 0)
	for i := from; i < to; i++ {
		if !v.IsNull(i) {
			e.keys = v.AppendKey(e.keys, i)
		}
		e.keyEnds = append(e.keyEnds, uint32(len(e.keys)))
	}
	e.scratch.Reset(types.Bytea, to-from)
	e.scratch.SetRanges(0, e.keys, e.keyEnds, 0, vector.AllRows(to-from))
	return &e.scratch
}

// entriesPerRow decides when to start caching a dictionary's words. The cache must first be cleared, which is worth it
// once the dictionary has at most this many entries for each row seen.
const entriesPerRow = 16

func (e *encoder) remembers(v *vector.Vector) bool {
	if e.dict != v.Dict {
		e.dict = v.Dict
		e.rowsSeen = 0
		e.known = e.known[:0]
	}
	e.rowsSeen += v.Len
	if len(e.known) == 0 && e.dict.Len <= entriesPerRow*e.rowsSeen {
		e.known = sized(e.known, e.dict.Len)
		clear(e.known)
	}
	return len(e.known) > 0
}

func (e *encoder) encodeCodes(c *column, v *vector.Vector, add bool) {
	words, known := e.words, e.known
	for i, code := range v.Codes[:len(words)] {
		word := known[code]
		if word == 0 {
			word = uint32(c.strings.number(e.dict, int(code), hashString(e.dict, int(code)), add) + 2)
			known[code] = word
		}
		words[i] = int64(word) - 2
	}
}

// encodeStrings looks up the word of each string. Consecutive rows with the same view, which a join often produces,
// share one lookup.
func (e *encoder) encodeStrings(c *column, v *vector.Vector, add bool) {
	in := c.strings
	hashes := sized(e.hashes, v.Len)[:0]
	heads := sized(e.heads, v.Len+1)[:0]
	var last vector.View
	for i, w := range v.Views[:v.Len] {
		if (w != last || len(heads) == 0) && !e.isNull(i) {
			hashes = append(hashes, hashString(v, i))
			heads = append(heads, uint32(i))
			last = w
		}
	}
	if len(in.slots) > cachedSlots && in.strings.Len > 0 {
		e.warm(in, hashes)
	}
	if add && in.listed == nil {
		in.strings.Regrow(len(hashes))
	}
	e.hashes = hashes
	e.heads = append(heads, uint32(v.Len))
	for i, hash := range hashes {
		word := in.number(v, int(heads[i]), hash, add)
		run := e.words[heads[i]:e.heads[i+1]]
		for row := range run {
			run[row] = word
		}
	}
}

// warm loads what the lookups will read. The slot, the view and the bytes can each miss the CPU's cache, so each is
// loaded in a pass of its own.
func (e *encoder) warm(in *interner, hashes []uint64) {
	var sum uint64
	for _, hash := range hashes {
		sum += in.slots[hash>>in.shift]
	}
	numbers := e.words[:len(hashes)]
	mask := uint64(len(in.slots) - 1)
	for i, hash := range hashes {
		// Only a slot whose hash is the row's leads to a comparison.
		at := hash >> in.shift
		for in.slots[at] != 0 && (in.slots[at]^hash)>>32 != 0 {
			at = (at + 1) & mask
		}
		numbers[i] = int64(max(in.slots[at]&numberMask, 1) - 1)
	}
	for _, number := range numbers {
		sum += in.strings.Views[number].Head
	}
	for i := 0; in.textBytes > 0 && i < len(numbers); i++ {
		if s := in.strings.String(int(numbers[i])); s != "" {
			sum += uint64(s[0]) + uint64(s[len(s)-1])
		}
	}
	e.warmth += sum
}

// A numeric's word is its digits at the column's scale if they are exact and below plainLimit.
// Any other value is interned, and its word lies above plainLimit.
const plainLimit = 1 << 62

func (e *encoder) encodeNumerics(c *column, v *vector.Vector, add bool) {
	if v.Layout == types.LayoutScaled && v.Scale == c.scale {
		if low, high := vector.Bounds(v.Ints[:v.Len], v.Valid); low > -plainLimit && high < plainLimit {
			e.words = v.Ints[:v.Len]
			return
		}
	}
	for i := range e.words {
		if v.IsNull(i) {
			continue
		}
		d := v.Decimal(i)
		if c.scale < 0 && add {
			c.scale = max(d.Scale(), 0)
		}
		exact := true
		if d.Scale() != c.scale && d.IsFinite() {
			rounded := d.Round(c.scale)
			d, exact = rounded, rounded.Cmp(d) == 0
		}
		if digits, ok := d.Unscaled(); ok && exact && digits < plainLimit && digits > -plainLimit {
			e.words[i] = digits
		} else {
			key := e.keysOf(v, i, i+1)
			e.words[i] = plainLimit + 1 + c.strings.number(key, 0, hashString(key, 0), add)
		}
	}
}

func (e *encoder) isNull(i int) bool { return e.valid != nil && !e.valid.Get(i) }

// store appends the given rows of the current batch, v, as new keys.
func (c *column) store(e *encoder, v *vector.Vector, rows []uint32) {
	at := len(c.words)
	c.words = grow(c.words, len(rows))
	for i, row := range rows {
		c.words[at+i] = e.words[row]
	}
	if c.valid != nil || e.valid != nil {
		for len(c.valid) < vector.Words(len(c.words)) {
			c.valid = append(c.valid, math.MaxUint64)
		}
		for i, row := range rows {
			c.valid.Put(at+i, !e.isNull(int(row)))
		}
	}
	if c.values != nil {
		c.valueBytes += c.values.Retain(v, rows)
	}
}

// load sets out to the column's value in each of the given keys. Strings that repeat are returned dictionary-coded.
func (c *column) load(keys []uint32, out *vector.Vector) {
	if c.values != nil {
		out.Gather(c.values, keys)
		return
	}
	stored := vector.FromInts(c.words, c.valid)
	if c.strings == nil {
		out.Gather(stored, keys)
		out.Type = c.t
		return
	}
	count := c.strings.strings.Len
	if count == 0 {
		out.Fill(c.t, nil, len(keys))
		return
	}
	coded := 2*count <= len(c.words)
	dict := c.strings.strings
	if coded {
		dict = c.strings.dictionary()
	}
	out.ResetCodes(c.t, dict, len(keys))
	for i, key := range keys {
		// The word at a NULL is arbitrary, and its code must be in range.
		out.Codes[i] = uint32(min(uint64(c.words[key]), uint64(count-1)))
	}
	if !coded {
		out.Gather(dict, out.Codes)
	}
	out.GatherValid(stored, keys)
}

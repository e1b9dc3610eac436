package parquet

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// dictionaryBuilder gives codes to the distinct values of a chunk, which are all words or all strings.
type dictionaryBuilder struct {
	// slots is a hash table with linear probing. A slot has 32 bits of a value's hash above its code plus one, and the
	// top bits of the hash choose the slot.
	slots []uint64
	words []int64
	// String i is text[ends[i]:ends[i+1]].
	text []byte
	ends []int
	// translated has the code plus one of each entry of source that has been met. source is a vector's dictionary.
	source     *vector.Vector
	translated []uint32
	// touched keeps the compiler from dropping the loads that touch makes.
	touched byte
}

var dictionarySeed = maphash.MakeSeed()

func (d *dictionaryBuilder) len() int { return len(d.words) + max(len(d.ends)-1, 0) }

func (d *dictionaryBuilder) buffered() int {
	return 8*(len(d.slots)+len(d.words)+len(d.ends)) + len(d.text) + 4*len(d.translated)
}

func (d *dictionaryBuilder) reset() {
	memory.Recycle(&d.slots)
	d.words = d.words[:0]
	d.text = d.text[:0]
	d.ends = d.ends[:0]
	d.source = nil
	d.translated = d.translated[:0]
}

func (d *dictionaryBuilder) recycle() {
	memory.Recycle(&d.slots)
	memory.Recycle(&d.words)
	memory.Recycle(&d.text)
	memory.Recycle(&d.ends)
	memory.Recycle(&d.translated)
}

// reserve makes room for n more values, and returns how far a slot is shifted to give its place.
func (d *dictionaryBuilder) reserve(n int) (shift uint) {
	if needed := 2 * (d.len() + n); needed > len(d.slots) {
		old := d.slots
		size := 1 << bits.Len(uint(needed))
		d.slots = memory.Make[uint64](size, size)
		shift = uint(bits.LeadingZeros64(uint64(size - 1)))
		for _, slot := range old {
			if slot == 0 {
				continue
			}
			at := int(slot >> shift)
			for d.slots[at] != 0 {
				at = (at + 1) & (size - 1)
			}
			d.slots[at] = slot
		}
		memory.Recycle(&old)
	}
	return uint(bits.LeadingZeros64(uint64(len(d.slots) - 1)))
}

const hashBits = 0xffffffff << 32

func (d *dictionaryBuilder) encodeWords(codes []uint32, words []int64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	shift := d.reserve(len(words)) & 63
	d.words = memory.Regrow(d.words, len(words))
	slots := d.slots
	for i, word := range words {
		hash := uint64(word^word>>32) * goldenRatio & hashBits
		for at := int(hash >> shift); ; at = (at + 1) & (len(slots) - 1) {
			slot := slots[at]
			if slot == 0 {
				d.words = append(d.words, word)
				slot = hash | uint64(len(d.words))
				slots[at] = slot
			}
			if code := uint32(slot) - 1; d.words[code] == word {
				codes[i] = code
				break
			}
		}
	}
}

func (d *dictionaryBuilder) string(code uint32) string {
	text := d.text[d.ends[code]:d.ends[code+1]]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func hashString(text string) uint64 { return maphash.String(dictionarySeed, text) & hashBits }

func (d *dictionaryBuilder) encodeString(text string, hash uint64, shift uint) uint32 {
	for at := int(hash >> shift); ; at = (at + 1) & (len(d.slots) - 1) {
		slot := d.slots[at]
		if slot == 0 {
			d.text = append(memory.Regrow(d.text, len(text)), text...)
			d.ends = append(d.ends, len(d.text))
			d.slots[at] = hash | uint64(len(d.ends)-1)
			return uint32(len(d.ends) - 2)
		}
		if code := uint32(slot) - 1; slot&hashBits == hash && d.string(code) == text {
			return code
		}
	}
}

// encodeEach takes a block of strings through each step of a lookup before the next step. The loads of one step do not
// depend on one another, so the processor waits for their cache misses together.
func (d *dictionaryBuilder) encodeEach(codes []uint32, v *vector.Vector, shift uint) {
	const blockSize = 64
	var hashes [blockSize]uint64
	var texts, found [blockSize]string
	for from := 0; from < v.Len; from += blockSize {
		block := codes[from:min(from+blockSize, v.Len)]
		var touched byte
		bytes := 0
		for i := range block {
			texts[i] = v.String(from + i)
			touched += touch(texts[i])
			bytes += len(texts[i])
		}
		// The strings that are found below must not move while new ones are added.
		d.text = memory.Regrow(d.text, bytes)
		for i := range block {
			hashes[i] = hashString(texts[i])
		}
		for i := range block {
			block[i] = uint32(d.slots[hashes[i]>>shift])
		}
		for i, code := range block {
			found[i] = ""
			if code != 0 {
				found[i] = d.string(code - 1)
				touched += touch(found[i])
			}
		}
		d.touched = touched
		for i := range block {
			if block[i] != 0 && found[i] == texts[i] {
				block[i]--
			} else {
				block[i] = d.encodeString(texts[i], hashes[i], shift)
			}
		}
	}
}

// touch loads both ends of a string into the processor's cache.
func touch(text string) byte {
	if text == "" {
		return 0
	}
	return text[0] + text[len(text)-1]
}

// encodeStrings hashes each entry of a vector's own dictionary only once, unless that is far larger than the vector.
func (d *dictionaryBuilder) encodeStrings(codes []uint32, v *vector.Vector) {
	const mostEntriesPerRow = 256
	shift := d.reserve(v.Len)
	d.ends = memory.Regrow(d.ends, v.Len+1)
	if len(d.ends) == 0 {
		d.ends = append(d.ends, 0)
	}
	if v.Dict == nil || v.Dict != d.source && v.Dict.Len > mostEntriesPerRow*v.Len {
		d.encodeEach(codes, v, shift)
		return
	}
	if v.Dict != d.source {
		d.source = v.Dict
		d.translated = memory.Regrow(d.translated[:0], v.Dict.Len)[:v.Dict.Len]
		clear(d.translated)
	}
	for i, entry := range v.Codes[:v.Len] {
		if d.translated[entry] == 0 {
			text := v.Dict.String(int(entry))
			d.translated[entry] = d.encodeString(text, hashString(text), shift) + 1
		}
		codes[i] = d.translated[entry] - 1
	}
}

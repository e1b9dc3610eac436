package hashtable

import (
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// interner numbers distinct strings from 0.
type interner struct {
	// A slot holds the top half of a string's hash above the string's number plus one.
	slots []uint64
	shift uint
	// Row i of strings is string i.
	strings *vector.Vector
	// textBytes counts the bytes of the long strings, and reserved those for which there is room.
	textBytes, reserved int
	listing             sync.Mutex
	listed              *vector.Vector
}

const (
	absent      = -1
	numberMask  = 1<<32 - 1
	initialBits = 4
	leastText   = 256
)

func newInterner(t types.Type) *interner {
	return &interner{slots: make([]uint64, 1<<initialBits), shift: 64 - initialBits, strings: vector.New(t)}
}

// empty removes all the strings, and keeps the arrays that no dictionary shares.
func (in *interner) empty() {
	clear(in.slots)
	in.textBytes = 0
	in.reserved = 0
	if in.listed != nil {
		in.strings = vector.New(in.strings.Type)
		in.listed = nil
	}
	in.strings.Reset(in.strings.Type, 0)
}

func (in *interner) release() {
	memory.Recycle(&in.slots)
	if in.listed == nil {
		in.strings.Recycle()
	}
}

// dictionary returns a vector whose entry i is string i. It returns the same vector until a string is added. Several
// readers may call it at once.
func (in *interner) dictionary() *vector.Vector {
	in.listing.Lock()
	defer in.listing.Unlock()
	if in.listed == nil || in.listed.Len < in.strings.Len {
		in.listed = new(vector.Vector)
		in.listed.Alias(in.strings)
	}
	return in.listed
}

// number returns the number of row i of a flat vector, given its hashString. A new string is added if add is set, and
// otherwise gives the constant absent.
func (in *interner) number(v *vector.Vector, i int, hash uint64, add bool) int64 {
	mask := uint64(len(in.slots) - 1)
	for at := hash >> in.shift; ; at = (at + 1) & mask {
		slot := in.slots[at]
		if slot == 0 {
			if !add {
				return absent
			}
			return in.add(v, i, hash, at)
		}
		if number := int(slot&numberMask) - 1; (slot^hash)>>32 == 0 && vector.SameString(in.strings, number, v, i) {
			return int64(number)
		}
	}
}

func (in *interner) add(v *vector.Vector, i int, hash, at uint64) int64 {
	if w := v.Views[i]; !w.IsInline() {
		in.textBytes += w.Len()
		if in.textBytes > in.reserved {
			// The text of a large table is read at random, so it is kept in buffers that are large enough for huge pages.
			room := max(in.textBytes/4, w.Len(), leastText)
			in.strings.ReserveText(room)
			in.reserved = in.textBytes - w.Len() + room
		}
	}
	in.strings.AppendString(v, i)
	count := in.strings.Len
	in.slots[at] = hash&^numberMask | uint64(count)
	if 2*count > len(in.slots) {
		old := in.slots
		in.slots = zeroed[uint64](2 * len(old))
		in.shift = in.shift - 1
		for _, slot := range old {
			if slot != 0 {
				at := slot >> in.shift
				for in.slots[at] != 0 {
					at = (at + 1) & uint64(len(in.slots)-1)
				}
				in.slots[at] = slot
			}
		}
		memory.Recycle(&old)
	}
	return int64(count - 1)
}

func (in *interner) size() int64 {
	return int64(8*len(in.slots) + 16*cap(in.strings.Views) + in.reserved)
}

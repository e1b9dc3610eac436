package parquet

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// Page is decoded rows of one column, in one of three forms.
//
//	codes    Width > 0: row i is Base + the i-th integer of Width bytes in Codes. That is a boolean,
//	         an integer, an unscaled decimal, a float's bits or, with Dict, a string's code.
//	text     Offsets != nil: row i is Text[Offsets[i] : Offsets[i+1]-Gap].
//	values   Values != nil: anything else.
//
// A NULL row holds some value that is valid for the page.
type Page struct {
	Rows int
	// Valid is nil if no row is NULL.
	Valid vector.Bitmap

	Width int
	Codes []byte
	Base  int64
	Dict  *vector.Vector

	Offsets []uint32
	Text    []byte
	Gap     uint32

	Values *vector.Vector

	// buffers are what a page from NewPage reuses. Text is never among them.
	buffers *pageBuffers
}

type pageBuffers struct {
	body    []byte
	narrow  []int32
	wide    []int64
	offsets []uint32
	valid   []uint64
	// levels is the rest of a page of a nested column.
	levels levelPage
}

var pagePool = sync.Pool{New: func() any { return &Page{buffers: new(pageBuffers)} }}

// NewPage returns a page to decode into.
func NewPage() *Page { return pagePool.Get().(*Page) }

// Release lets the memory of a page from NewPage be used again. It does nothing to any other page.
func (p *Page) Release() {
	if p.buffers != nil {
		*p = Page{buffers: p.buffers}
		pagePool.Put(p)
	}
}

func (p *Page) setNarrow(codes []int32) { p.Width, p.Codes = 4, kernel.View[byte](codes) }

func (p *Page) setWide(codes []int64) { p.Width, p.Codes = 8, kernel.View[byte](codes) }

// Int returns row i of a page of codes.
func (p *Page) Int(i int) int64 {
	switch p.Width {
	case 1:
		return p.Base + int64(p.Codes[i])
	case 2:
		return p.Base + int64(kernel.View[uint16](p.Codes)[i])
	case 4:
		return p.Base + int64(kernel.View[int32](p.Codes)[i])
	}
	return p.Base + kernel.View[int64](p.Codes)[i]
}

// String returns row i of a page of text.
func (p *Page) String(i int) string {
	start := p.Offsets[i]
	length := int(p.Offsets[i+1]-start) - int(p.Gap)
	if length <= 0 {
		return ""
	}
	return unsafe.String(&p.Text[start], length)
}

// Slice resets out to rows [from, to) of a page that has no NULL, as values of a type. It may point into the page.
func (p *Page) Slice(out *vector.Vector, t types.Type, from, to int) {
	n := to - from
	_, scale, _ := t.PrecisionScale()
	switch {
	case p.Values != nil:
		out.Slice(p.Values, from, to)
	case p.Offsets != nil:
		out.Reset(t, n)
		out.SetRanges(0, p.Text, p.Offsets[from:], p.Gap, vector.AllRows(n))
	case p.Dict != nil:
		out.ResetCodes(t, p.Dict, n)
		widen(out.Codes, p, from)
	case t.Layout() == types.LayoutBool:
		out.Reset(t, n)
		for i := range n {
			out.Bools.Put(i, p.Int(from+i) != 0)
		}
	case t.Layout() == types.LayoutFloat:
		out.Reset(t, n)
		out.Floats = kernel.View[float64](p.ints(kernel.View[int64](out.Floats), from))
	case t.Layout() == types.LayoutDecimal:
		out.ResetScaled(t, scale, n)
		out.Ints = p.ints(out.Ints, from)
	default:
		out.Reset(t, n)
		out.Ints = p.ints(out.Ints, from)
	}
}

// ints returns as many codes as dst holds, from a row on. It fills dst unless the page has them in that form.
func (p *Page) ints(dst []int64, from int) []int64 {
	if p.Width == 8 && p.Base == 0 {
		return slices.Clip(kernel.View[int64](p.Codes)[from : from+len(dst)])
	}
	widen(dst, p, from)
	return dst
}

func widen[W kernel.Wide](dst []W, p *Page, from int) {
	to, base := from+len(dst), W(p.Base)
	switch p.Width {
	case 1:
		kernel.Widen(dst, p.Codes[from:to], base)
	case 2:
		kernel.Widen(dst, kernel.View[uint16](p.Codes)[from:to], base)
	case 4:
		kernel.Widen(dst, kernel.View[int32](p.Codes)[from:to], base)
	default:
		kernel.Widen(dst, kernel.View[int64](p.Codes)[from:to], base)
	}
}

// Compact returns a copy that shares no buffer with p and is as narrow as its values allow, and
// the copy's size.
func (p *Page) Compact() (*Page, int64) { return p.copy(true) }

func (p *Page) copy(narrowed bool) (*Page, int64) {
	c := &Page{Rows: p.Rows, Valid: slices.Clone(p.Valid), Dict: p.Dict, Values: p.Values,
		Offsets: slices.Clone(p.Offsets), Text: p.Text, Gap: p.Gap}
	switch {
	case p.Width > 0 && !narrowed:
		c.Width = p.Width
		c.Base = p.Base
		c.Codes = slices.Clone(p.Codes)
	case p.Width == 4:
		narrow(c, kernel.View[int32](p.Codes), p.Base)
	case p.Width == 8:
		narrow(c, kernel.View[int64](p.Codes), p.Base)
	}
	size := int64(unsafe.Sizeof(*c)) + int64(8*len(c.Valid)+len(c.Codes)+4*len(c.Offsets)+cap(c.Text))
	if c.Values != nil {
		size += c.Values.Size()
	}
	return c, size
}

func narrow[T int32 | int64](c *Page, codes []T, base int64) {
	var low, high T
	if c.Dict != nil {
		high = T(c.Dict.Len - 1)
	} else if len(codes) > 0 {
		low, high = codes[0], codes[0]
		for _, code := range codes {
			low = min(low, code)
			high = max(high, code)
		}
	}
	switch span := uint64(high) - uint64(low); {
	case span <= math.MaxUint8:
		rebase[uint8](c, codes, low)
	case span <= math.MaxUint16:
		rebase[uint16](c, codes, low)
	case span <= math.MaxInt32:
		rebase[int32](c, codes, low)
	default:
		low = 0
		rebase[T](c, codes, low)
	}
	c.Base = base + int64(low)
}

func rebase[N kernel.Code, T int32 | int64](c *Page, codes []T, low T) {
	narrowed := make([]N, len(codes))
	for i, code := range codes {
		narrowed[i] = N(code - low)
	}
	c.Width, c.Codes = int(unsafe.Sizeof(N(0))), kernel.View[byte](narrowed)
}

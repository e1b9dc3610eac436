package parquet

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// julianEpoch is the Julian day of 1970-01-01, from which INT96 counts.
const julianEpoch = 2_440_588

// width returns the size of a value of fixed size.
func (n *Node) width() int {
	widths := [...]int{physicalInt32: 4, physicalInt64: 8, physicalInt96: 12, physicalFloat: 4, physicalDouble: 8, physicalFixed: n.length}
	return widths[n.physical]
}

// decodeValues decodes into p n values that are not dictionary-coded. p may keep pointing into data.
func (d *Decoder) decodeValues(c *Column, p *Page, encoding int, data []byte, n int) (err error) {
	node := c.node
	p.Rows = n
	if n == 0 {
		encoding = encodingPlain
	}
	switch {
	case node.physical == physicalBool && (encoding == encodingPlain || encoding == encodingRLE):
		return decodeBools(p, encoding, data)
	case node.physical == physicalBytes && encoding == encodingPlain:
		err = decodePlainText(p, data)
	case node.physical >= physicalBytes && (encoding == encodingDeltaLength || encoding == encodingDeltaBytes):
		err = d.decodeDeltaText(p, data, encoding == encodingDeltaBytes)
	case node.physical == physicalInt32 && encoding == encodingDelta:
		values := resize(&p.buffers.narrow, n)
		_, err = decodeDelta(values, data, &d.scratch)
		p.setNarrow(values)
	case node.physical == physicalInt64 && encoding == encodingDelta:
		values := resize(&p.buffers.wide, n)
		_, err = decodeDelta(values, data, &d.scratch)
		p.setWide(values)
	case node.width() > 0 && (encoding == encodingPlain || encoding == encodingByteStreamSplit):
		if len(data)/node.width() < n {
			return errShortPage
		}
		data = data[:n*node.width()]
		if encoding == encodingByteStreamSplit {
			joined := make([]byte, len(data))
			joinStreams(joined, data, node.width())
			data = joined
		}
		c.decodeFixed(p, data)
	default:
		return pgerr.Unsupported("encoding %d of column %q in Parquet file %q", encoding, node.name, c.footer.location)
	}
	if err != nil {
		return err
	}
	c.convert(p)
	if c.declared != nil {
		return c.declare(p)
	}
	return nil
}

func decodeBools(p *Page, encoding int, data []byte) (err error) {
	values := resize(&p.buffers.narrow, p.Rows)
	p.setNarrow(values)
	if encoding == encodingPlain {
		if len(data)*8 < p.Rows {
			return errShortPage
		}
		kernel.Unpack(values, data, 1)
		return nil
	}
	if data, _, err = cutPrefixed(data); err != nil {
		return err
	}
	if largest, err := decodeHybrid(values, data, 1); err != nil || largest > 1 {
		return errShortPage
	}
	return nil
}

// decodePlainText finds the offsets of PLAIN strings without copying them. Each string follows its 4-byte length.
func decodePlainText(p *Page, data []byte) error {
	const prefix = 4
	if len(data)/prefix < p.Rows {
		return errShortPage
	}
	offsets := resize(&p.buffers.offsets, p.Rows+1)
	at := 0
	for i := range offsets[:p.Rows] {
		if at+prefix > len(data) {
			return errShortPage
		}
		offsets[i] = uint32(at + prefix)
		at += prefix + int(binary.LittleEndian.Uint32(data[at:]))
	}
	if at > len(data) {
		return errShortPage
	}
	offsets[p.Rows] = uint32(at + prefix)
	p.Offsets = offsets
	p.Text = data
	p.Gap = prefix
	return nil
}

// decodeDeltaText reads lengths followed by text. With prefixes, each value also starts with some
// bytes of the one before.
func (d *Decoder) decodeDeltaText(p *Page, data []byte, prefixes bool) (err error) {
	both := resize(&p.buffers.narrow, 2*p.Rows)
	shared, lengths := both[:p.Rows], both[p.Rows:]
	clear(shared)
	if prefixes {
		if data, err = decodeDelta(shared, data, &d.scratch); err != nil {
			return err
		}
	}
	if data, err = decodeDelta(lengths, data, &d.scratch); err != nil {
		return err
	}
	offsets := resize(&p.buffers.offsets, p.Rows+1)
	total := 0
	stored := 0
	previous := 0
	for i, length := range lengths {
		offsets[i] = uint32(total)
		if length < 0 || shared[i] < 0 || int(shared[i]) > previous {
			return errShortPage
		}
		previous = int(shared[i]) + int(length)
		total = total + previous
		stored = stored + int(length)
		if stored > len(data) || total > maxPageBytes {
			return errShortPage
		}
	}
	offsets[p.Rows] = uint32(total)
	p.Offsets = offsets
	p.Text = data
	if prefixes {
		p.Text = make([]byte, 0, total)
		for i, length := range lengths {
			before := offsets[max(i-1, 0)]
			p.Text = append(append(p.Text, p.Text[before:before+uint32(shared[i])]...), data[:length]...)
			data = data[length:]
		}
	}
	return nil
}

// decodeFixed reads values of one size that stand side by side.
func (c *Column) decodeFixed(p *Page, data []byte) {
	width := c.node.width()
	switch c.node.physical {
	case physicalInt32, physicalInt64, physicalDouble:
		p.Width = width
		p.Codes = data[:len(data):len(data)]
	case physicalFloat:
		wide := resize(&p.buffers.wide, p.Rows)
		for i, value := range kernel.View[float32](data) {
			wide[i] = int64(math.Float64bits(float64(value)))
		}
		p.setWide(wide)
	case physicalInt96:
		wide := resize(&p.buffers.wide, p.Rows)
		for i := range wide {
			time := int64(binary.LittleEndian.Uint64(data[12*i:]))
			day := int64(int32(binary.LittleEndian.Uint32(data[12*i+8:])))
			wide[i] = (day-julianEpoch)*86_400*c.factor + types.FloorDiv(time, nanos/c.factor)
		}
		p.setWide(wide)
	default:
		if c.Type.Kind == types.KindNumeric && width <= 8 {
			p.setWide(decodeShortDecimals(resize(&p.buffers.wide, p.Rows), data, width))
			return
		}
		p.Offsets = resize(&p.buffers.offsets, p.Rows+1)
		p.Text = data
		for i := range p.Offsets {
			p.Offsets[i] = uint32(i * width)
		}
	}
}

func decodeShortDecimals(dst []int64, data []byte, width int) []int64 {
	shift := uint(64 - 8*width)
	for i := range dst {
		if rest := data[i*width:]; len(rest) >= 8 {
			dst[i] = int64(binary.BigEndian.Uint64(rest)) >> shift
		} else {
			dst[i], _ = smallInteger(rest[:width])
		}
	}
	return dst
}

// convert turns stored values into those of the column's type.
func (c *Column) convert(p *Page) {
	node := c.node
	unsigned := node.logical == logicalUnsigned
	switch {
	case p.Offsets != nil && c.Type.Kind == types.KindNumeric:
		c.convertDecimals(p)
	case p.Offsets != nil && c.Type.Layout() == types.LayoutFloat:
		convertFloat16(p)
	case unsigned && node.physical == physicalInt64:
		p.Values = vector.New(c.Type)
		p.Values.Reset(c.Type, p.Rows)
		for i, value := range kernel.View[uint64](p.Codes) {
			p.Values.SetLong(i, types.Int128{Low: value}, node.scale)
		}
		p.Values.Narrow()
		p.Width = 0
		p.Codes = nil
	case unsigned && p.Width == 4, c.factor != 1 && node.physical != physicalInt96:
		wide := resize(&p.buffers.wide, p.Rows)
		for i := range wide {
			wide[i] = c.scaled(p.Int(i))
			if unsigned {
				wide[i] = int64(uint32(wide[i]))
			}
		}
		p.setWide(wide)
	}
}

func (c *Column) convertDecimals(p *Page) {
	raw := func(i int) []byte {
		s := p.String(i)
		return unsafe.Slice(unsafe.StringData(s), len(s))
	}
	wide := resize(&p.buffers.wide, p.Rows)
	small := true
	for i := 0; i < len(wide) && small; i++ {
		wide[i], small = smallInteger(raw(i))
	}
	if small {
		p.setWide(wide)
	} else {
		p.Values = vector.New(c.Type)
		p.Values.Reset(c.Type, p.Rows)
		for i := range p.Rows {
			if digits, fits := longInteger(raw(i)); fits {
				p.Values.SetLong(i, digits, c.node.scale)
			} else {
				p.Values.SetDecimal(i, DecodeDecimal(raw(i), c.node.scale))
			}
		}
		p.Values.Narrow()
	}
	p.Offsets = nil
	p.Text = nil
	p.Gap = 0
}

func convertFloat16(p *Page) {
	wide := resize(&p.buffers.wide, p.Rows)
	for i := range wide {
		var half [2]byte
		copy(half[:], p.String(i))
		wide[i] = int64(math.Float64bits(Float16(binary.LittleEndian.Uint16(half[:]))))
	}
	p.setWide(wide)
	p.Offsets = nil
	p.Text = nil
	p.Gap = 0
}

// Float16 reads a float of a sign, 5 bits of exponent and 10 of fraction.
func Float16(bits uint16) float64 {
	const bias, fractionBits, special = 15, 10, 31
	exponent := int(bits >> fractionBits & special)
	fraction := float64(bits & (1<<fractionBits - 1))
	value := math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, 1-bias-fractionBits)
	case exponent == special && fraction == 0:
		value = math.Inf(1)
	case exponent == special:
		return math.NaN()
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// Column reads one leaf of a file's schema, as the type of a table's field.
type Column struct {
	footer *Footer
	node   *Node
	Type   types.Type
	// A stored integer is multiplied by factor, or floor-divided by -factor if that is negative.
	factor int64
	// declared is the field, if reading converts its values to a declared type.
	declared *Field
}

// Column prepares to read a primitive node that is not repeated. It fails if the node cannot be read as the field's
// type.
func (f *Footer) Column(node *Node, field *Field) (Column, error) {
	if node.repetition > 0 {
		return Column{}, f.mismatch(node, field)
	}
	return f.leaf(node, field)
}

func (f *Footer) leaf(node *Node, field *Field) (Column, error) {
	c := Column{footer: f, node: node, Type: field.Type, factor: 1}
	if node.encrypted {
		return c, pgerr.Unsupported("the encrypted column %q of Parquet file %q", node.name, f.location)
	}
	if node.logical == logicalOther {
		return c, pgerr.Unsupported("the type of column %q of Parquet file %q", node.name, f.location)
	}
	integer := node.physical == physicalInt32 || node.physical == physicalInt64
	text := node.physical == physicalBytes || node.physical == physicalFixed
	var fits bool
	if field.converts() {
		c.declared = field
	}
	stored := field.StoredType()
	switch kind := stored.Kind; kind {
	case types.KindBool:
		fits = node.physical == physicalBool
	case types.KindInt2, types.KindInt4, types.KindDate:
		fits = node.physical == physicalInt32 && node.logical != logicalDecimal
	case types.KindInt8:
		fits = integer && node.logical != logicalDecimal && (node.logical != logicalUnsigned || node.physical == physicalInt32)
	case types.KindFloat4, types.KindFloat8:
		fits = node.physical == physicalFloat || node.isFloat16() || node.physical == physicalDouble && kind == types.KindFloat8
	case types.KindNumeric:
		_, scale, _ := stored.PrecisionScale()
		fits = scale == node.scale && (integer || text && node.logical == logicalDecimal)
	case types.KindTime, types.KindTimestamp, types.KindTimestampTZ:
		fits, c.factor = integer || node.physical == physicalInt96, timeFactor(node, field)
	case types.KindUUID:
		fits = node.physical == physicalFixed && node.length == 16
	default:
		fits = text && stored.Layout() == types.LayoutString && node.logical != logicalDecimal
	}
	if !fits {
		return c, f.mismatch(node, field)
	}
	return c, nil
}

func (f *Footer) mismatch(node *Node, field *Field) error {
	return pgerr.New(pgerr.DatatypeMismatch, "column %q of Parquet file %q cannot be read as %s", node.name, f.location, field.Type)
}

func timeFactor(node *Node, field *Field) int64 {
	wanted := int64(micros)
	stored := node.perSecond
	if field.Nanos && field.Verbatim {
		wanted = nanos
	}
	switch {
	case node.logical == logicalDate:
		return 86_400 * wanted
	case node.physical == physicalInt96:
		// Nanoseconds overflow for the distant dates that INT96 often holds, so it is decoded
		// straight to the unit wanted.
		return wanted
	case stored == 0 && field.Nanos:
		stored = nanos
	case stored == 0:
		stored = micros
	}
	if stored > wanted {
		return -stored / wanted
	}
	return wanted / stored
}

func (c *Column) scaled(stored int64) int64 {
	if c.factor < 0 {
		return types.FloorDiv(stored, -c.factor)
	}
	return stored * c.factor
}

// Chunk returns the column's part of a row group.
func (c *Column) Chunk(group int) *Chunk { return &c.footer.RowGroups[group].Chunks[c.node.leaf] }

// DecodedBytes estimates the memory that the column's values in a row group take as a vector.
func (c *Column) DecodedBytes(group int) int64 {
	chunk := c.Chunk(group)
	if c.Type.Layout() == types.LayoutString {
		return 16*chunk.values + chunk.uncompressed
	}
	return 8 * chunk.values
}

// Key returns the cache key for something decoded from one of the column's chunks.
func (c *Column) Key(kind string, group, page int) storage.Key {
	if c.declared != nil {
		kind = fmt.Sprint(kind, c.Type.Mod, c.declared.Declared.Trimmed)
	}
	// One stored column can be read as several types and in several units of time, which must not share an entry.
	// The kind takes the low 8 bits. The remainder of the factor fits in the others, and differs for each unit.
	reading := int32(c.Type.Kind) + int32(c.factor%1_000_003)<<8
	return storage.Key{File: c.footer.key, Kind: kind, Part: [4]int32{int32(group), int32(c.node.leaf), int32(page), reading}}
}

// Bounds returns what a row group's statistics say of the column.
func (c *Column) Bounds(group int) prune.Bounds {
	chunk := c.Chunk(group)
	var b prune.Bounds
	// The deprecated min and max fields were computed with signed comparison, even of the bytes of strings and
	// decimals. So they are right only for signed numbers.
	signed := c.node.physical < physicalBytes && c.node.logical != logicalUnsigned
	if signed || !chunk.legacyBounds && c.footer.ordered {
		b = prune.Between(c.value(chunk.min), c.value(chunk.max))
	}
	b.NoNulls = chunk.nulls == 0 && c.nullCountsCover() || c.node.definition == 0
	b.AllNulls = chunk.nulls == chunk.values && b.Min == nil
	return b
}

// nullCountsCover reports whether the file's count of NULLs is sure to be complete. It is not for a field within an
// optional struct, as some writers do not count the rows in which the struct itself is NULL.
func (c *Column) nullCountsCover() bool {
	return c.node.definition == 1 && c.node.repeats == repetitionOptional
}

// value decodes a minimum or maximum from the statistics. It returns nil if that is absent or invalid.
func (c *Column) value(raw []byte) any {
	if c.declared != nil {
		return c.declared.readBound(c.storedValue(raw))
	}
	return c.storedValue(raw)
}

func (c *Column) storedValue(raw []byte) any {
	node := c.node
	var integer int64
	switch {
	case raw == nil:
		return nil
	case node.physical == physicalBool && len(raw) == 1:
		return raw[0] != 0
	case node.physical == physicalFloat && len(raw) == 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw)))
	case node.physical == physicalDouble && len(raw) == 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(raw))
	case node.physical == physicalInt32 && len(raw) == 4:
		integer = int64(binary.LittleEndian.Uint32(raw))
		if node.logical != logicalUnsigned {
			integer = int64(int32(integer))
		}
	case node.physical == physicalInt64 && len(raw) == 8 && node.logical != logicalUnsigned:
		integer = int64(binary.LittleEndian.Uint64(raw))
	case node.physical < physicalBytes:
		return nil
	case c.Type.Kind == types.KindNumeric:
		if len(raw) == 0 || node.physical == physicalFixed && len(raw) != node.length {
			return nil
		}
		return DecodeDecimal(raw, node.scale)
	case c.Type.BytewiseOrder():
		return string(raw)
	default:
		return nil
	}
	if c.Type.Kind == types.KindNumeric {
		return types.NewDecimal(integer, node.scale)
	}
	return c.scaled(integer)
}

// smallInteger reads big-endian two's complement, if it fits an int64.
func smallInteger(raw []byte) (value int64, ok bool) {
	if extra := len(raw) - 8; extra >= 0 {
		value = int64(binary.BigEndian.Uint64(raw[extra:]))
		for _, b := range raw[:extra] {
			if b != byte(value>>63) {
				return 0, false
			}
		}
		return value, true
	}
	if len(raw) > 0 && raw[0] >= 0x80 {
		value = -1
	}
	for _, b := range raw {
		value = value<<8 | int64(b)
	}
	return value, true
}

// longInteger reads big-endian two's complement, if it is sure to have at most 38 digits.
func longInteger(raw []byte) (value types.Int128, ok bool) {
	const highLimit = 1 << 62
	split := max(len(raw)-8, 0)
	if split == 0 {
		small, _ := smallInteger(raw)
		return types.Int128Of(small), true
	}
	high, ok := smallInteger(raw[:split])
	return types.Int128{Low: binary.BigEndian.Uint64(raw[split:]), High: high}, ok && high < highLimit && high >= -highLimit
}

// DecodeDecimal reads an unscaled value in big-endian two's complement.
func DecodeDecimal(raw []byte, scale int) types.Decimal {
	if small, ok := smallInteger(raw); ok {
		return types.NewDecimal(small, scale)
	}
	unscaled := new(big.Int).SetBytes(raw)
	if raw[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return types.NewBigDecimal(unscaled, scale)
}

// AppendDecimal appends an unscaled value in big-endian two's complement, in length bytes, or in
// as few as hold it if length is 0.
func AppendDecimal(dst []byte, d types.Decimal, length int) []byte {
	if small, ok := d.Unscaled(); ok && length > 0 {
		for i := length - 1; i >= 0; i-- {
			dst = append(dst, byte(small>>min(8*i, 63)))
		}
		return dst
	}
	magnitude := d.Big()
	negative := magnitude.Sign() < 0
	if negative {
		magnitude = new(big.Int).Not(magnitude)
	}
	if length == 0 {
		length = magnitude.BitLen()/8 + 1
	}
	start := len(dst)
	dst = append(dst, magnitude.FillBytes(make([]byte, length))...)
	for i := start; negative && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

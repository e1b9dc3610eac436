package parquet

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// levelPage is a decoded data page of a nested column's leaf. Each of its levels is a value, a NULL at some depth, or
// an empty list.
type levelPage struct {
	// values holds only the values. It has no NULL.
	values *Page
	levels int
	// starts has the level at which each row starts, and then the count of levels. The levels before the first start
	// belong to a row that began in an earlier page.
	starts []int32
	// definitions is empty if every level is a value. repetitions is empty unless the leaf is in a list of lists.
	definitions, repetitions []uint8
	// present marks the levels that are values, and before counts those before each of its words.
	present vector.Bitmap
	before  []int32
}

func (p *levelPage) rows() int { return len(p.starts) - 1 }

// valuesBefore counts the values among the first levels.
func (p *levelPage) valuesBefore(level int32) int32 {
	if len(p.definitions) == 0 {
		return level
	}
	return p.before[level>>6] + int32(bits.OnesCount64(p.present[level>>6]&(1<<(level&63)-1)))
}

// compact returns a copy for the cache, and its size.
func (p *levelPage) compact() (*levelPage, int64) {
	values, size := p.values.Compact()
	c := &levelPage{
		values: values, levels: p.levels, starts: slices.Clone(p.starts),
		definitions: slices.Clone(p.definitions), repetitions: slices.Clone(p.repetitions),
		present: slices.Clone(p.present), before: slices.Clone(p.before),
	}
	return c, size + int64(int(unsafe.Sizeof(*c))+4*len(c.starts)+len(c.definitions)+len(c.repetitions)+12*len(c.before))
}

// levelPage decodes a data page into memory that stays in use until its values are released.
func (d *Decoder) levelPage(
	ctx context.Context,
	c *Column,
	source *Source,
	group int,
	at storage.Range,
	dictionary *Dictionary,
) (*levelPage, error) {
	values := NewPage()
	p := &values.buffers.levels
	p.values = values
	s, err := d.open(ctx, c, source, group, at, values)
	if err == nil {
		p.levels = s.values
		err = errors.Join(d.decodeRepetitions(p, s.repetitions, c.node.repetition), d.decodeDefinitions(p, s.definitions, c.node.definition))
	}
	if err == nil {
		err = d.decodeData(c, values, s, int(p.valuesBefore(int32(p.levels))), dictionary)
	}
	if err != nil {
		values.Release()
		return nil, c.corrupt(err)
	}
	return p, nil
}

func (d *Decoder) decodeRepetitions(p *levelPage, data []byte, deepest int32) error {
	n := p.levels
	p.repetitions = p.repetitions[:0]
	// A bit is set for each level that starts a row.
	starts := vector.Bitmap(resize(&d.bits, vector.Words(n)))
	switch deepest {
	case 0:
		kernel.Fill(starts, n)
	case 1:
		if err := decodeBits(starts, n, data); err != nil {
			return err
		}
		starts.Invert(starts)
		starts.Fill(n, 64*len(starts), false)
	default:
		levels, err := decodeLevels(&d.definitions, data, n, deepest)
		if err != nil {
			return err
		}
		p.repetitions = narrowLevels(&p.repetitions, levels)
		kernel.KeepRange(kernel.Fill(starts, n), levels, 0, 0)
	}
	rows := kernel.Count(starts)
	p.starts = resize(&p.starts, rows+1)
	kernel.Positions(kernel.View[uint32](p.starts[:rows+kernel.Slack]), starts)
	p.starts[rows] = int32(n)
	return nil
}

func (d *Decoder) decodeDefinitions(p *levelPage, data []byte, full int32) error {
	n := p.levels
	p.definitions = p.definitions[:0]
	p.present = p.present[:0]
	p.before = p.before[:0]
	if full == 0 || isOneRun(data, n, full) {
		return nil
	}
	levels, err := decodeLevels(&d.definitions, data, n, full)
	if err != nil {
		return err
	}
	p.definitions = narrowLevels(&p.definitions, levels)
	// One more word lets valuesBefore be asked about the end.
	p.present = resize((*[]uint64)(&p.present), n/64+1)
	clear(p.present)
	kernel.KeepRange(kernel.Fill(p.present, n), levels, full, full)
	count := int32(0)
	for _, word := range p.present {
		p.before = append(p.before, count)
		count += int32(bits.OnesCount64(word))
	}
	return nil
}

// narrowLevels copies levels to bytes. They fit, as a schema has at most maxSchemaDepth of them.
func narrowLevels(buffer *[]uint8, levels []int32) []uint8 {
	narrow := resize(buffer, len(levels))
	for i, level := range levels {
		narrow[i] = uint8(level)
	}
	return narrow
}

package parquet

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// Decoder holds one goroutine's buffers for decoding pages. The zero value is ready.
type Decoder struct {
	stored      []byte
	definitions []int32
	scratch     []int32
	bits        []uint64
}

// Dictionary is a chunk's distinct values.
type Dictionary struct {
	// Strings holds the values of a string column, and page those of any other column.
	Strings *vector.Vector
	page    *Page
	size    int64
}

// sections is a page's contents, decompressed.
type sections struct {
	pageHeader
	repetitions, definitions, data []byte
}

// open reads and decompresses a page. It reuses p's buffer, except for strings, which keep pointing into the bytes.
func (d *Decoder) open(ctx context.Context, c *Column, source *Source, group int, at storage.Range, p *Page) (s sections, err error) {
	stored, err := source.read(ctx, at, &d.stored)
	if err != nil {
		return s, err
	}
	if s.pageHeader, err = readPageHeader(stored); err != nil {
		return s, err
	}
	stored = stored[s.size:]
	if s.compressed > len(stored) {
		return s, errPageSize
	}
	stored = stored[:s.compressed]
	if s.hasChecksum && crc32.ChecksumIEEE(stored) != s.checksum {
		return s, errors.New("a page fails its checksum")
	}
	levels := s.repetitionBytes + s.definitionBytes
	s.repetitions = stored[:s.repetitionBytes]
	s.definitions = stored[s.repetitionBytes:levels]
	coded := s.kind != dictionaryPage && (s.encoding == encodingDictionary || s.encoding == encodingPlainDictionary)
	size := s.uncompressed - levels
	if c.Type.Layout() == types.LayoutString && !coded {
		s.data = make([]byte, size, size+16)
	} else {
		s.data = resize(&p.buffers.body, size)
	}
	codec := c.Chunk(group).codec
	if s.stored {
		codec = codecNone
	}
	if err = decompress(codec, s.data, stored[levels:]); err != nil || s.kind != dataPageV1 {
		return s, err
	}
	if c.node.repetition > 0 {
		if s.repetitions, s.data, err = cutPrefixed(s.data); err != nil {
			return s, err
		}
	}
	if c.node.definition > 0 {
		if s.definitionEncoding != encodingRLE {
			return s, pgerr.Unsupported("the BIT_PACKED encoding of Parquet file %q", c.footer.location)
		}
		s.definitions, s.data, err = cutPrefixed(s.data)
	}
	return s, err
}

// CachedDictionary returns a chunk's dictionary. cache may be nil.
func (d *Decoder) CachedDictionary(
	ctx context.Context,
	cache *storage.Cache,
	c *Column,
	source *Source,
	group int,
	at storage.Range,
) (*Dictionary, error) {
	// A cached page of numbers holds the values themselves, so only a dictionary of strings is worth caching.
	if c.Type.Layout() != types.LayoutString {
		cache = nil
	}
	return storage.Get(ctx, cache, c.Key("dictionary", group, 0), func() (*Dictionary, int64, error) {
		dictionary, err := d.dictionary(ctx, c, source, group, at)
		if err != nil {
			return nil, 0, err
		}
		return dictionary, dictionary.size, nil
	})
}

func (d *Decoder) dictionary(ctx context.Context, c *Column, source *Source, group int, at storage.Range) (*Dictionary, error) {
	p := NewPage()
	defer p.Release()
	s, err := d.open(ctx, c, source, group, at, p)
	if err == nil && s.kind != dictionaryPage {
		err = errors.New("a dictionary page is missing")
	}
	if err == nil {
		err = d.decodeValues(c, p, encodingPlain, s.data, s.values)
	}
	if err != nil {
		return nil, c.corrupt(err)
	}
	if c.Type.Layout() != types.LayoutString {
		// Narrowing the entries pays only if each is looked up many times.
		const usesPerEntry = 8
		compact, size := p.copy(int64(usesPerEntry*p.Rows) <= c.Chunk(group).values)
		return &Dictionary{page: compact, size: size}, nil
	}
	strings := vector.New(c.Type)
	// NULL rows need a code, even in a chunk that has no value.
	strings.Reset(c.Type, max(p.Rows, 1))
	if c.Type.Kind == types.KindJSON || c.Type.Kind == types.KindJSONB {
		strings.SetString(0, "null") // Functions may be run on every entry, and the empty string is not JSON.
	}
	strings.SetRanges(0, p.Text, p.Offsets, p.Gap, vector.AllRows(p.Rows))
	return &Dictionary{Strings: strings, size: int64(16*p.Rows + len(p.Text) + 1024)}, nil
}

func (c *Column) corrupt(err error) error {
	return Corrupt(c.footer.location, fmt.Errorf("in column %q, %w", c.node.name, err))
}

// Page decodes a data page of a column that does not repeat. The caller releases it.
func (d *Decoder) Page(ctx context.Context, c *Column, source *Source, group int, at PageLocation, dictionary *Dictionary) (*Page, error) {
	p := NewPage()
	if err := d.decodePage(ctx, c, source, group, at, dictionary, p); err != nil {
		p.Release()
		return nil, c.corrupt(err)
	}
	return p, nil
}

func (d *Decoder) decodePage(
	ctx context.Context,
	c *Column,
	source *Source,
	group int,
	at PageLocation,
	dictionary *Dictionary,
	p *Page,
) error {
	s, err := d.open(ctx, c, source, group, at.Bytes, p)
	if err != nil {
		return err
	}
	if s.values != at.To-at.From {
		return errPageList
	}
	present, full := s.values, c.node.definition
	var valid vector.Bitmap
	if full > 0 && !isOneRun(s.definitions, s.values, full) {
		valid = resize(&p.buffers.valid, vector.Words(s.values))
		if err := d.decodeValidity(valid, s.values, s.definitions, full); err != nil {
			return err
		}
		present = valid.Count(s.values)
	}
	if err := d.decodeData(c, p, s, present, dictionary); err != nil {
		return err
	}
	if present < s.values {
		p.spread(valid, s.values)
	}
	return nil
}

// decodeValidity decodes n definition levels. A row is valid if its level is full.
func (d *Decoder) decodeValidity(valid vector.Bitmap, n int, data []byte, full int32) error {
	if full == 1 {
		return decodeBits(valid, n, data)
	}
	levels, err := decodeLevels(&d.definitions, data, n, full)
	if err == nil {
		kernel.KeepRange(kernel.Fill(valid, n), levels, full, full)
	}
	return err
}

var errLevel = errors.New("a page has a level that its schema does not")

func decodeLevels(buffer *[]int32, data []byte, n int, full int32) ([]int32, error) {
	levels := resize(buffer, n)
	if full == 0 {
		clear(levels)
		return levels, nil
	}
	largest, err := decodeHybrid(levels, data, bits.Len32(uint32(full)))
	if err == nil && largest > uint32(full) {
		err = errLevel
	}
	return levels, err
}

// decodeData decodes into p the n values of a data page that are not NULL.
func (d *Decoder) decodeData(c *Column, p *Page, s sections, n int, dictionary *Dictionary) error {
	if s.encoding != encodingDictionary && s.encoding != encodingPlainDictionary {
		return d.decodeValues(c, p, s.encoding, s.data, n)
	}
	if n == 0 && (dictionary == nil || dictionary.Strings == nil) {
		return d.decodeValues(c, p, encodingPlain, nil, 0)
	}
	if dictionary == nil || n > 0 && len(s.data) == 0 {
		return errors.New("a dictionary page is missing")
	}
	codes := resize(&p.buffers.narrow, n)
	if n > 0 {
		largest, err := decodeHybrid(codes, s.data[1:], int(s.data[0]))
		if err != nil {
			return err
		}
		if values := dictionary.page; values != nil && int(largest) >= values.Rows || values == nil && int(largest) >= dictionary.Strings.Len {
			return errors.New("a page refers past the end of its dictionary")
		}
	}
	p.Rows = n
	p.Dict = dictionary.Strings
	p.setNarrow(codes)
	if values := dictionary.page; values != nil {
		p.lookUp(c.Type, values, codes)
	}
	return nil
}

// lookUp replaces codes by the numbers that they stand for.
func (p *Page) lookUp(t types.Type, values *Page, codes []int32) {
	p.Base = values.Base
	switch values.Width {
	case 1:
		kernel.LookUp(codes, codes, values.Codes)
	case 2:
		kernel.LookUp(codes, codes, kernel.View[uint16](values.Codes))
	case 4:
		kernel.LookUp(codes, codes, kernel.View[int32](values.Codes))
	case 8:
		wide := resize(&p.buffers.wide, len(codes))
		kernel.LookUp(wide, codes, kernel.View[int64](values.Codes))
		p.setWide(wide)
	default:
		p.Width = 0
		p.Codes = nil
		p.Values = vector.New(t)
		p.Values.Gather(values.Values, kernel.View[uint32](codes))
	}
}

// spread moves each value to its row. A file stores no value for a NULL row, so until then the values are contiguous.
func (p *Page) spread(valid vector.Bitmap, rows int) {
	present := p.Rows
	p.Rows = rows
	p.Valid = valid
	switch {
	case p.Width == 4:
		p.setNarrow(spread(resize(&p.buffers.narrow, rows), kernel.View[int32](p.Codes), valid))
	case p.Width == 8:
		p.setWide(spread(resize(&p.buffers.wide, rows), kernel.View[int64](p.Codes), valid))
	case p.Values != nil && present == 0:
		p.Values.Reset(p.Values.Type, rows)
	case p.Values != nil:
		dense := p.Values
		places := spread(resize(&p.buffers.narrow, rows), kernel.View[int32](vector.AllRows(present)), valid)
		p.Values = new(vector.Vector)
		p.Values.Gather(dense, kernel.View[uint32](places))
	default:
		// A NULL row starts where the next value does, and so is empty.
		dense := p.Offsets
		p.Offsets = resize(&p.buffers.offsets, rows+1)
		p.Offsets[rows] = dense[present]
		for i := rows - 1; i >= 0; i-- {
			present -= int(valid.Bit(i))
			p.Offsets[i] = dense[present]
		}
	}
}

// spread copies dense to the valid rows of out, and may be the start of out itself. A NULL row gets a neighbour's
// value, so that the page's minimum and maximum do not change.
func spread[T int32 | int64](out, dense []T, valid vector.Bitmap) []T {
	if len(dense) == 0 {
		clear(out)
	} else {
		kernel.Spread(out, dense, valid)
	}
	return out
}

package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// leafWriter writes one primitive field of every row group.
//
// A chunk starts with a dictionary. It gives that up at the end of its first page if the values seldom repeat, and after
// any later page at which the dictionary has grown too large.
type leafWriter struct {
	Metrics
	place
	node    *Node
	options *WriterOptions
	file    summary
	err     error

	// The current chunk. stored has its finished pages, and hashes those of its values, for a bloom filter.
	chunk       *writtenChunk
	stored      [][]byte
	storedBytes int
	hashes      []uint64
	dictionary  dictionaryBuilder
	isCoding    bool
	// pending has the pages that follow those stored. Up to mostPending of them are being compressed by other goroutines.
	pending     []*pendingPage
	mostPending int

	// The current page. A top-level leaf has its levels in valid. The values are in one of codes, plain and bools.
	page                     writtenPage
	definitions, repetitions []int16
	valid, bools             []uint64
	codes                    []uint32
	plain                    []byte

	// What take has taken, and scratch space.
	taken, values, flat, fixed vector.Vector
	levels                     *shredLevels
	shredded                   [2]shredLevels
	rows                       []uint32
	words                      []int64
	used                       []uint64
}

func newLeafWriter(field *Field, node *Node, at place, options *WriterOptions) *leafWriter {
	l := &leafWriter{Metrics: Metrics{Field: field}, node: node, place: at, options: options}
	l.startChunk()
	return l
}

func (l *leafWriter) startChunk() {
	for i := range l.stored {
		memory.Recycle(&l.stored[i])
	}
	l.chunk = &writtenChunk{}
	l.stored = l.stored[:0]
	l.storedBytes = 0
	l.hashes = l.hashes[:0]
	l.dictionary.reset()
	l.isCoding = l.node.physical != physicalBool
}

func (l *leafWriter) recycle() {
	l.dictionary.recycle()
	memory.Recycle(&l.codes)
	memory.Recycle(&l.plain)
}

func (l *leafWriter) pageBytes() int { return len(l.plain) + 4*len(l.codes) + 8*len(l.bools) }

func (l *leafWriter) buffered() int {
	return l.storedBytes + l.pageBytes() + 2*(len(l.definitions)+len(l.repetitions)) + 8*len(l.hashes) + l.dictionary.buffered()
}

// append adds the rows of the top-level column, a few at a time so that pages end near their size.
func (l *leafWriter) append(v *vector.Vector, rows int) error {
	for from, most := 0, vector.DefaultBatchSize; from < rows; {
		n := min(most, rows-from, l.options.PageRows-l.page.rows)
		if err := l.take(v, from, from+n); err != nil {
			return err
		}
		if n > 1 && l.takenBytes() > l.options.PageBytes/2 {
			most = n / 2
			continue
		}
		l.addLevels(n)
		if err := l.addValues(); err != nil {
			return err
		}
		from += n
		if l.page.rows == l.options.PageRows || l.pageBytes() >= l.options.PageBytes || l.isCoding && l.isDictionaryFull() {
			if err := l.endPage(false); err != nil {
				return err
			}
		}
	}
	return nil
}

// addLevels adds the levels of the n rows that were taken to the page.
func (l *leafWriter) addLevels(n int) {
	at, levels := l.page.rows, n
	if len(l.steps) > 0 {
		levels = len(l.levels.definitions)
		l.definitions = append(l.definitions, l.levels.definitions...)
		l.repetitions = append(l.repetitions, l.levels.repetitions...)
	} else {
		l.valid = slices.Grow(l.valid, vector.Words(n))[:vector.Words(at+n)]
		if l.taken.Valid == nil {
			vector.Bitmap(l.valid).Fill(at, at+n, true)
		} else {
			vector.Bitmap(l.valid).Deposit(l.taken.Valid, at, at+n)
		}
	}
	l.page.rows += n
	l.page.values += int64(levels)
	l.page.nulls += int64(levels - l.values.Len)
}

func (l *leafWriter) isDictionaryFull() bool {
	d := &l.dictionary
	bytes := len(d.text) + 4*len(d.ends)
	if !l.holdsStrings() {
		bytes = len(d.words) * l.node.width()
	}
	return bytes >= l.options.DictionaryBytes
}

// dictionaryPays judges by the first page whether the values repeat enough for a dictionary.
func (l *leafWriter) dictionaryPays(isLastPage bool) bool {
	const fewValues, usualChunkRows = 64, 256 << 10
	n := len(l.codes)
	repeats := n - l.dictionary.len()
	if isLastPage || l.isDictionaryFull() {
		return n >= fewValues && repeats > n/2
	}
	// If each value occurs c times in the chunk, a share s of its rows holds about (c-1) * n * s / 2 repeats. A
	// dictionary pays from about c = 5.
	return repeats > n/2 || repeats*usualChunkRows > 2*n*l.page.rows
}

func (l *leafWriter) endPage(isLast bool) error {
	if len(l.codes) > 0 && l.holdsStrings() {
		l.boundCodes()
	}
	if l.isCoding && l.chunk.codedPages == 0 && !l.dictionaryPays(isLast) {
		l.plain = l.appendEntries(l.plain, l.codes)
		l.codes = l.codes[:0]
		l.dictionary.reset()
		l.isCoding = false
	}
	scratch := pageScratchPool.Get().(*pageScratch)
	body, encoding := l.appendLevels(scratch.body[:0]), encodingPlain
	switch {
	case l.isCoding:
		width := max(bits.Len(uint(l.dictionary.len()-1)), 1)
		body = appendRuns(append(body, byte(width)), l.codes, width)
		encoding = encodingDictionary
		l.chunk.codedPages++
		l.isCoding = !l.isDictionaryFull()
	case l.node.physical == physicalBool:
		body = appendBits(body, l.bools, int(l.page.values-l.page.nulls))
	default:
		body = append(body, l.plain...)
		l.hashPlain(l.plain)
	}
	scratch.body = body
	l.store(scratch, dataPageV1, int(l.page.values), encoding)
	l.chunk.merge(&l.page.summary)
	l.chunk.pages = append(l.chunk.pages, l.page)
	l.page = writtenPage{}
	l.definitions = l.definitions[:0]
	l.repetitions = l.repetitions[:0]
	l.valid = l.valid[:0]
	l.bools = l.bools[:0]
	l.codes = l.codes[:0]
	l.plain = l.plain[:0]
	return l.collect(l.mostPending)
}

func (l *leafWriter) appendLevels(dst []byte) []byte {
	if l.node.repetition > 0 {
		dst = appendSized(dst, func(dst []byte) []byte { return appendRuns(dst, l.repetitions, bits.Len32(uint32(l.node.repetition))) })
	}
	if l.node.definition == 0 {
		return dst
	}
	return appendSized(dst, func(dst []byte) []byte {
		rows := l.page.rows
		switch {
		case len(l.steps) > 0:
			return appendRuns(dst, l.definitions, bits.Len32(uint32(l.node.definition)))
		case l.page.nulls == 0, l.page.nulls == l.page.values:
			return appendRepeated(dst, uint32(l.valid[0]&1), rows, 1)
		default:
			// A bitmap is a bit-packed run as it stands.
			return appendBits(binary.AppendUvarint(dst, uint64(rows+7)/8<<1|1), l.valid, rows)
		}
	})
}

// endChunk finishes the last page, and puts the dictionary's page before the others.
func (l *leafWriter) endChunk() error {
	if l.page.rows > 0 {
		if err := l.endPage(true); err != nil {
			return err
		}
	}
	l.file.merge(&l.chunk.summary)
	if l.chunk.codedPages > 0 {
		scratch := pageScratchPool.Get().(*pageScratch)
		scratch.body = l.appendEntries(scratch.body[:0], vector.AllRows(l.dictionary.len()))
		l.hashPlain(scratch.body)
		l.store(scratch, dictionaryPage, l.dictionary.len(), encodingPlain)
	}
	return l.collect(0)
}

func (l *leafWriter) metrics() Metrics {
	m := l.Metrics
	m.Values = l.file.values
	m.Nulls = l.file.nulls
	m.NaNs = l.file.nans
	if l.file.hasBounds && l.node.repetition == 0 {
		m.Min = l.file.low.value(l.node)
		m.Max = l.file.high.value(l.node)
	}
	return m
}

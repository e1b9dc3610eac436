package parquet

import "encoding/binary"

// span is a part of a file. It is absent if its size is 0.
type span struct {
	start int64
	size  int
}

type writtenGroup struct {
	start  int64
	rows   int
	chunks []*writtenChunk
}

// writtenChunk is what the footer and the page index say of a column chunk.
type writtenChunk struct {
	summary
	start, size, uncompressed int64
	// dictionarySize is the stored size of the dictionary's page, or 0. The first codedPages pages use it.
	dictionarySize, codedPages      int
	pages                           []writtenPage
	bloom, columnIndex, offsetIndex span
}

type writtenPage struct {
	summary
	size, rows int
}

// tail returns all that follows the last row group.
func (w *Writer) tail() []byte {
	t := &thriftWriter{}
	add := func(fields func()) span {
		start := len(t.data)
		t.message(fields)
		return span{w.size + int64(start), len(t.data) - start}
	}
	for _, group := range w.groups {
		for i, chunk := range group.chunks {
			if chunk.canBeIndexed() {
				chunk.columnIndex = add(func() { chunk.writeColumnIndex(t, w.leaves[i].node) })
			}
		}
	}
	for _, group := range w.groups {
		for _, chunk := range group.chunks {
			chunk.offsetIndex = add(func() { chunk.writeOffsetIndex(t) })
		}
	}
	footer := add(func() { w.writeFooter(t) })
	return append(binary.LittleEndian.AppendUint32(t.data, uint32(footer.size)), magic...)
}

// canBeIndexed reports whether each page has bounds or only NULLs, as a column index demands.
func (c *writtenChunk) canBeIndexed() bool {
	for _, page := range c.pages {
		if !page.hasShortBounds() && page.nulls < page.values {
			return false
		}
	}
	return true
}

func (c *writtenChunk) writeColumnIndex(t *thriftWriter, node *Node) {
	n := len(c.pages)
	t.list(1, thriftTrue, n, func(i int) { t.data = append(t.data, thriftBool(!c.pages[i].hasBounds)) })
	t.list(2, thriftBinary, n, func(i int) { t.text(c.pages[i].plainLow(node)) })
	t.list(3, thriftBinary, n, func(i int) { t.text(c.pages[i].plainHigh(node)) })
	t.int(4, c.boundaryOrder())
	t.list(5, thriftI64, n, func(i int) { t.number(c.pages[i].nulls) })
}

func (c *writtenChunk) boundaryOrder() int {
	const unordered, ascending, descending = 0, 1, 2
	var rises, falls bool
	var previous *writtenPage
	for i := range c.pages {
		page := &c.pages[i]
		if !page.hasBounds {
			continue
		}
		if previous != nil {
			rises = rises || previous.low.less(page.low) || previous.high.less(page.high)
			falls = falls || page.low.less(previous.low) || page.high.less(previous.high)
		}
		previous = page
	}
	switch {
	case !falls:
		return ascending
	case !rises:
		return descending
	}
	return unordered
}

func (c *writtenChunk) writeOffsetIndex(t *thriftWriter) {
	at := c.start + int64(c.dictionarySize)
	row := int64(0)
	t.list(1, thriftStruct, len(c.pages), func(i int) {
		t.message(func() {
			t.int64(1, at)
			t.int(2, c.pages[i].size)
			t.int64(3, row)
		})
		at += int64(c.pages[i].size)
		row += int64(c.pages[i].rows)
	})
}

func (w *Writer) writeFooter(t *thriftWriter) {
	const formatVersion = 2
	nodes := w.root.appendTree(nil)
	rows := int64(0)
	for _, group := range w.groups {
		rows += int64(group.rows)
	}
	t.int(1, formatVersion)
	t.list(2, thriftStruct, len(nodes), func(i int) {
		t.message(func() { nodes[i].writeElement(t) })
	})
	t.int64(3, rows)
	t.list(4, thriftStruct, len(w.groups), func(i int) {
		t.message(func() { w.writeGroup(t, &w.groups[i]) })
	})
	// Without the word "version", Java's library warns that it cannot tell who wrote the file.
	t.string(6, "pggateway version")
	// Each column's bounds are in the order of its type.
	t.list(7, thriftStruct, len(w.leaves), func(int) {
		t.message(func() { t.structure(1, noFields) })
	})
}

func (w *Writer) writeGroup(t *thriftWriter, group *writtenGroup) {
	var size, uncompressed int64
	t.list(1, thriftStruct, len(group.chunks), func(i int) {
		chunk := group.chunks[i]
		size += chunk.size
		uncompressed += chunk.uncompressed
		t.message(func() {
			t.int64(2, 0) // The format no longer uses this offset, but requires it.
			t.structure(3, func() { chunk.writeMetadata(t, w.leaves[i]) })
			chunk.offsetIndex.write(t, 4)
			chunk.columnIndex.write(t, 6)
		})
	})
	t.int64(2, uncompressed)
	t.int64(3, int64(group.rows))
	t.int64(5, group.start)
	t.int64(6, size)
}

// write writes the start and the size as two fields, from id on.
func (s span) write(t *thriftWriter, id int) {
	if s.size > 0 {
		t.int64(id, s.start)
		t.int(id+1, s.size)
	}
}

func (c *writtenChunk) writeMetadata(t *thriftWriter, leaf *leafWriter) {
	type pageCount struct{ kind, encoding, pages int }
	var counts []pageCount
	encodings := []int64{encodingPlain, encodingRLE}
	if c.codedPages > 0 {
		encodings = append(encodings, encodingDictionary)
		counts = append(counts, pageCount{dictionaryPage, encodingPlain, 1}, pageCount{dataPageV1, encodingDictionary, c.codedPages})
	}
	if c.codedPages < len(c.pages) {
		counts = append(counts, pageCount{dataPageV1, encodingPlain, len(c.pages) - c.codedPages})
	}
	t.int(1, int(leaf.node.physical))
	t.list(2, thriftI32, len(encodings), func(i int) { t.number(encodings[i]) })
	t.list(3, thriftBinary, len(leaf.path), func(i int) { t.text(leaf.path[i]) })
	t.int(4, codecs[leaf.options.Codec])
	t.int64(5, c.values)
	t.int64(6, c.uncompressed)
	t.int64(7, c.size)
	t.int64(9, c.start+int64(c.dictionarySize))
	if c.codedPages > 0 {
		t.int64(11, c.start)
	}
	t.structure(12, func() {
		t.int64(3, c.nulls)
		if c.hasShortBounds() {
			t.string(5, c.plainHigh(leaf.node))
			t.string(6, c.plainLow(leaf.node))
		}
	})
	t.list(13, thriftStruct, len(counts), func(i int) {
		t.message(func() {
			t.int(1, counts[i].kind)
			t.int(2, counts[i].encoding)
			t.int(3, counts[i].pages)
		})
	})
	c.bloom.write(t, 14)
}

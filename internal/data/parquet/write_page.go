package parquet

import (
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
)

// pageScratch holds a page before and after it is compressed.
type pageScratch struct{ body, compressed []byte }

var pageScratchPool = sync.Pool{New: func() any { return new(pageScratch) }}

// pendingPage is a page on its way to being stored. The fields after done are set once that is closed.
type pendingPage struct {
	kind, values, encoding, bodyBytes int

	done chan struct{}
	// data is the header and then the compressed body.
	data        []byte
	headerBytes int
	err         error
}

// store takes over the scratch space that holds a page's body, and starts to compress that. One column often has most of
// a table's bytes, so where threads are plenty its pages are compressed while it encodes the next.
func (l *leafWriter) store(scratch *pageScratch, kind, values, encoding int) {
	const worthAGoroutine = 64 << 10
	page := &pendingPage{kind: kind, values: values, encoding: encoding, bodyBytes: len(scratch.body), done: make(chan struct{})}
	l.pending = append(l.pending, page)
	l.storedBytes += page.bodyBytes
	compress := func() {
		page.err = scheduler.Protect(func() error { return page.compress(scratch, l.options, l.path[0]) })
		pageScratchPool.Put(scratch)
		close(page.done)
	}
	if l.mostPending > 0 && page.bodyBytes >= worthAGoroutine {
		go compress()
	} else {
		compress()
	}
}

func (p *pendingPage) compress(scratch *pageScratch, options *WriterOptions, column string) error {
	const longestHeader = 48
	if p.bodyBytes > maxPageBytes || p.values > maxPageValues {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a value of column %q is too large for a Parquet page", column)
	}
	compressed, err := options.compress(&scratch.compressed, scratch.body)
	t := &thriftWriter{data: memory.Make[byte](0, longestHeader+len(compressed))}
	t.message(func() {
		t.int(1, p.kind)
		t.int(2, p.bodyBytes)
		t.int(3, len(compressed))
		// The header of each kind of page is the field of that number, counted from 5.
		t.structure(5+p.kind, func() {
			t.int(1, p.values)
			t.int(2, p.encoding)
			if p.kind == dataPageV1 {
				t.int(3, encodingRLE)
				t.int(4, encodingRLE)
			}
		})
	})
	p.headerBytes = len(t.data)
	p.data = append(t.data, compressed...)
	return err
}

// collect waits for all but the last few pending pages, and adds them to those stored. The dictionary's page is the last to
// come, and goes first.
func (l *leafWriter) collect(few int) error {
	for len(l.pending) > few {
		page := l.pending[0]
		l.pending = slices.Delete(l.pending, 0, 1)
		<-page.done
		if page.err != nil {
			return page.err
		}
		l.chunk.uncompressed += int64(page.headerBytes + page.bodyBytes)
		l.storedBytes += cap(page.data) - page.bodyBytes
		if page.kind == dictionaryPage {
			l.chunk.dictionarySize = len(page.data)
			l.stored = slices.Insert(l.stored, 0, page.data)
		} else {
			l.chunk.pages[len(l.stored)].size = len(page.data)
			l.stored = append(l.stored, page.data)
		}
	}
	return nil
}

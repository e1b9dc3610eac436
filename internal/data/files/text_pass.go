package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// textRows reads the rows in one chunk of a text file.
type textRows interface {
	// next moves to the next row. It returns io.EOF if the chunk has no more that are complete, and rest then returns what
	// is left of the chunk.
	next() error
	rest() csv.Chunk
	// observe adds the current row to a tally, and store writes it to the next row of a batch.
	observe(*tally) error
	store(*textBatch) error
}

// textPass reads a text file once, to tally its rows or to turn them into batches, or both.
//
//	cutter ─┬─ worker ─┬─ next
//	        ├─ worker ─┤
//	        └─ worker ─┘
//
// Each worker parses a chunk as if it started with a row. next takes the results in order, and so knows whether it did. If
// not, it parses that chunk again, after what was left of the one before. Rows and errors are therefore those of one
// reader that goes through the whole file.
type textPass struct {
	*survey
	null string
	in   *csv.Text
	// Either of these may be nil.
	tally  *tally
	target *textTarget

	// forked is a recent fork of the tally, from which workers take their own.
	forked   atomic.Pointer[tally]
	results  *scheduler.Ordered[parsedChunk]
	rest     csv.Chunk
	hasEnded bool
	// close stops the cutter, and gives back the workers' memory.
	close func()
}

// parsedChunk has the rows of a chunk, up to the first error.
type parsedChunk struct {
	chunk
	tally   *tally
	batches []*textBatch
	rest    csv.Chunk
	err     error
}

// start starts the cutter and the workers. The pass must then be closed.
func (p *textPass) start(ctx context.Context, threads int, account *memory.Account, chunkBytes int) {
	boundary := jsonBoundary
	if p.format == formatCSV {
		boundary = func(text []byte) int { return delimitedBoundary(text, p.layout.Quote) }
	}
	cutter := newCutter(p.in, boundary, chunkBytes)
	// A worker has two chunks in hand, each as text and as vectors.
	workers, release := account.ReserveWorkers(threads, 6*usualChunkBytes)
	ctx, cancel := context.WithCancel(ctx)
	p.results = scheduler.NewOrdered[parsedChunk](ctx, workers)
	if p.tally != nil {
		p.forked.Store(p.tally.fork())
	}
	stopped := make(chan struct{})
	p.close = func() {
		cancel()
		<-stopped
		release()
	}
	go func() {
		defer close(stopped)
		for more := true; more; {
			var c chunk
			if err := scheduler.Protect(func() error {
				c = cutter.next()
				return nil
			}); err != nil {
				c.failure = err
			}
			more = p.results.Start(func() parsedChunk { return p.parse(p.check(c)) }) == nil && !c.IsLast && c.failure == nil
		}
	}()
}

// check cuts a chunk short at its first bytes that are not text.
func (p *textPass) check(c chunk) chunk {
	if valid, err := p.in.Check(c.Text, c.feedLine); err != nil {
		c.Text = valid
		c.IsLast = false
		c.failure = err
	}
	return c
}

func (p *textPass) parse(c chunk) parsedChunk {
	var fork *tally
	if forked := p.forked.Load(); forked != nil {
		fork = forked.fork()
	}
	return p.parseInto(c, fork, p.target)
}

func (p *textPass) parseInto(c chunk, t *tally, target *textTarget) parsedChunk {
	result := parsedChunk{chunk: c, tally: t}
	var rows textRows
	switch {
	case p.format == formatJSON:
		rows = newJSONRows(c.Chunk)
	case target == nil:
		rows = newDelimitedRows(c.Chunk, p.layout, p.null, nil, t)
	default:
		rows = newDelimitedRows(c.Chunk, p.layout, p.null, target.sources, t)
	}
	err := result.takeRows(rows, target)
	if !errors.Is(err, io.EOF) {
		result.err = err
		// The batch that was being filled is dropped.
		result.batches = slices.DeleteFunc(result.batches, func(b *textBatch) bool { return !b.isFinished })
		return result
	}
	if n := len(result.batches); n > 0 {
		result.batches[n-1].finish()
	}
	result.rest = rows.rest()
	if t != nil {
		t.bytes += int64(len(c.Text) - len(result.rest.Text))
	}
	return result
}

// takeRows returns io.EOF once it has taken them all.
func (c *parsedChunk) takeRows(rows textRows, target *textTarget) error {
	var batch *textBatch
	for {
		if err := rows.next(); err != nil {
			return err
		}
		if c.tally != nil {
			if err := rows.observe(c.tally); err != nil {
				return err
			}
			c.tally.rows++
		}
		if target == nil {
			continue
		}
		if batch == nil || batch.isFinished {
			batch = target.newBatch(c.Text)
			c.batches = append(c.batches, batch)
		}
		if err := rows.store(batch); err != nil {
			return err
		}
		batch.Len++
		if batch.Len == batch.room {
			batch.finish()
		}
	}
}

// next returns the batches of the next chunk. With an error, they have rows from before it. It must not be called once the
// pass has ended or failed.
func (p *textPass) next() ([]*textBatch, error) {
	result, err := p.results.Next()
	if err != nil {
		return nil, err
	}
	if p.rest.Text != "" {
		result.Text = p.rest.Text + result.Text
		result.Line = p.rest.Line
		result = p.parse(result.chunk)
	}
	if p.tally != nil {
		if result.err == nil && p.tally.canJoin(result.tally) {
			p.tally.join(result.tally)
		} else {
			result.err = cmp.Or(p.parseInto(result.chunk, p.tally, nil).err, result.err)
		}
		p.forked.Store(p.tally.fork())
	}
	p.rest = result.rest
	p.hasEnded = result.IsLast && result.err == nil
	return result.batches, cmp.Or(result.err, result.failure)
}

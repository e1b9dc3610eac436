package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// textTarget says how a text file's rows become batches.
type textTarget struct {
	*binding
	spellings []csv.Spelling
	// rowBytes is the usual size of a row's text.
	rowBytes int
	spare    sync.Pool
}

// textBatch is a batch that is being filled from a chunk. Its long strings point into the chunk's text.
type textBatch struct {
	*textTarget
	vector.Batch
	text       string
	room       int
	isFinished bool
}

func (t *textTarget) newBatch(text string) *textBatch {
	const mostRows = 2 * vector.DefaultBatchSize
	b, _ := t.spare.Get().(*textBatch)
	if b == nil {
		b = &textBatch{textTarget: t, Batch: *t.binding.newBatch()}
	}
	// A chunk's batches are of one size, with a little room to spare.
	rows := len(text)/t.rowBytes*9/8 + 16
	b.room = rows / (1 + rows/mostRows)
	b.text = text
	b.Len = 0
	b.isFinished = false
	for i, source := range t.sources {
		if source >= 0 {
			b.Columns[i].Reset(t.columns[i].Type, b.room)
		}
	}
	return b
}

func (b *textBatch) finish() {
	if b.isFinished {
		return
	}
	b.isFinished = true
	for i, v := range b.Columns {
		if b.sources[i] < 0 {
			v.Fill(b.columns[i].Type, b.constants[i], b.Len)
		} else {
			v.Slice(new(*v), 0, b.Len)
			v.Narrow()
		}
	}
}

// refuse returns the error for a value that a column cannot take. Without a cause, the value is NULL.
func (b *textBatch) refuse(cause error, line, column int) error {
	return inColumn(cmp.Or(cause, error(errNull)), fmt.Sprint("line ", line), b.columns[column].Name)
}

// setText parses text that may be overwritten afterwards.
func setText(v *vector.Vector, row int, text string, spelling *csv.Spelling) error {
	if v.Layout != types.LayoutInt && v.Layout != types.LayoutFloat && v.Layout != types.LayoutDecimal && v.Layout != types.LayoutBool {
		text = strings.Clone(text)
	}
	return spelling.Set(v, row, text)
}

// spellings returns how to read each of a binding's columns.
func (s *Set) spellings(b *binding, merged *inference) ([]csv.Spelling, error) {
	spellings := make([]csv.Spelling, len(b.columns))
	for i, source := range b.sources {
		if source >= 0 {
			spelling, err := merged.spelling(b.names[source], b.columns[i].Type)
			if err != nil {
				return nil, err
			}
			spellings[i] = s.spellingFor(b.columns[i], spelling)
		}
	}
	return spellings, nil
}

// textReader gives a text file's rows as batches, in order.
type textReader struct {
	pass   *textPass
	handle io.Closer
	// The first of the batches has been given out. err follows the last.
	batches []*textBatch
	err     error
}

func (s *Set) openText(ctx context.Context, b *binding, merged *inference, threads int, account *memory.Account) (*textReader, error) {
	// Most cells of a JSON file may be missing, and each takes room in a vector all the same.
	const cellsPerChunk = 256 << 10
	spellings, err := s.spellings(b, merged)
	if err != nil {
		return nil, err
	}
	in, handle, err := b.open(ctx, s.Progress)
	if err != nil {
		return nil, b.fail(err)
	}
	target := &textTarget{binding: b, spellings: spellings, rowBytes: int(max(b.textBytes/max(b.rows, 1), 1))}
	pass := &textPass{survey: b.survey, null: s.Options.Null, in: in, target: target}
	if b.isSample {
		pass.tally = b.newTally()
	}
	chunkBytes := s.chunkBytes()
	for chunkBytes/target.rowBytes*len(b.columns) > cellsPerChunk {
		chunkBytes /= 2
	}
	pass.start(ctx, threads, account, chunkBytes)
	return &textReader{pass: pass, handle: handle}, nil
}

func (r *textReader) close() {
	r.pass.close()
	_ = r.handle.Close() // nothing was written
}

// fill makes a batch show the next rows, of which there are none at the end.
func (r *textReader) fill(into *vector.Batch) error {
	into.Len = 0
	if len(r.batches) > 0 {
		r.pass.target.spare.Put(r.batches[0])
		r.batches = r.batches[1:]
	}
	for len(r.batches) == 0 {
		if r.err != nil || r.pass.hasEnded {
			return r.pass.fail(r.err)
		}
		r.batches, r.err = r.pass.next()
	}
	into.Slice(&r.batches[0].Batch, 0, r.batches[0].Len)
	return nil
}

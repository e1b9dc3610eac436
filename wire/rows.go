package wire

import (
	"context"
	"encoding/binary"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/server/engine"
)

const (
	maxRowBytes = 1<<30 - 1
	// valuesPerPart is about the fewest values that are worth handing to another worker.
	valuesPerPart = 1024
	// mostPartBytes bounds what a worker encodes ahead of the socket.
	mostPartBytes = 256 << 10
)

// rowWriter turns the batches of one portal into DataRow messages.
type rowWriter struct {
	*rowformat.Encoder
	threads int
	parts   []rowPart
}

// rowPart is a range of a batch that one worker encodes. It stops short at a row that fails, or once it has
// mostPartBytes, and so leaves the rows from next up to end.
type rowPart struct {
	messages  []byte
	next, end int
}

func newRowWriter(portal *engine.Portal) *rowWriter {
	return &rowWriter{Encoder: rowformat.NewEncoder(portal.Columns, portal.Binary, portal.Style()), threads: portal.Threads()}
}

// Rows implements engine.Receiver. A query gives one batch at a time, so its workers share the encoding of each.
func (c *connection) Rows(batch *vector.Batch) error {
	c.encoder.Load(batch)
	parts := min(c.encoder.threads, batch.Len*len(batch.Columns)/valuesPerPart)
	if parts <= 1 {
		return c.sendRows(0, batch.Len)
	}
	if err := c.encoder.encodeParts(batch.Len, parts, c.encoding()); err != nil {
		return err
	}
	for _, part := range c.encoder.parts[:parts] {
		if err := c.gather(append(c.out, part.messages...)); err != nil {
			return err
		}
		if err := c.sendRows(part.next, part.end); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) sendRows(from, to int) error {
	encoding := c.encoding()
	for row := from; row < to; row++ {
		out, err := c.encoder.appendMessage(c.out, row, encoding)
		if err != nil {
			return err
		}
		if err := c.gather(out); err != nil {
			return err
		}
	}
	return nil
}

func (w *rowWriter) encodeParts(rows, parts int, encoding *types.Encoding) error {
	for len(w.parts) < parts {
		w.parts = append(w.parts, rowPart{})
	}
	return scheduler.Each(context.Background(), parts, parts, func(_ context.Context, _, i int) error {
		part := rowPart{messages: w.parts[i].messages[:0], next: rows * i / parts, end: rows * (i + 1) / parts}
		for ; part.next < part.end && len(part.messages) < mostPartBytes; part.next++ {
			messages, err := w.appendMessage(part.messages, part.next, encoding)
			if err != nil {
				break
			}
			part.messages = messages
		}
		w.parts[i] = part
		return nil
	})
}

// gather makes out the bytes that wait to be sent, and sends them if they are enough.
func (c *connection) gather(out []byte) error {
	c.out = out
	if len(out) < flushBytes {
		return nil
	}
	return c.flush()
}

// appendMessage appends a row of the loaded batch. It is safe for concurrent use.
func (w *rowWriter) appendMessage(dst []byte, row int, encoding *types.Encoding) ([]byte, error) {
	start := len(dst)
	out := w.AppendRow(append(dst, 'D', 0, 0, 0, 0), row)
	if encoding != nil {
		fields, err := w.Transcode(out[start+5:], encoding)
		if err != nil {
			return nil, err
		}
		out = append(out[:start+5], fields...)
	}
	if len(out)-start > maxRowBytes {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "a row is longer than the limit of 1 GB")
	}
	binary.BigEndian.PutUint32(out[start+1:], uint32(len(out)-start-1))
	return out, nil
}

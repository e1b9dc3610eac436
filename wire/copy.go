package wire

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/jackc/pgproto3/v2"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

func copyFormats(isBinary bool, columns int) (overall byte, each []uint16) {
	if isBinary {
		overall = pgproto3.BinaryFormat
	}
	for range columns {
		each = append(each, uint16(overall))
	}
	return overall, each
}

// CopyIn implements engine.Client.
func (c *connection) CopyIn(isBinary bool, columns int) (io.Reader, error) {
	c.watch.stop()
	overall, each := copyFormats(isBinary, columns)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return &copyReader{connection: c}, c.flush()
}

type copyReader struct {
	*connection
	unread []byte
	err    error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		r.err = r.next()
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *copyReader) next() error {
	kind, err := r.await(0, nil) // A session is not idle during COPY.
	if err != nil {
		r.broken = err
		return pgerr.New(pgerr.ConnectionFailure, "COPY from stdin failed: %w", err)
	}
	switch kind {
	case 'd':
		r.unread = r.reader.Msg
	case 'c':
		return io.EOF
	case 'f':
		var message pgproto3.CopyFail
		if err := r.decode(&message); err != nil {
			return err
		}
		return pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", message.Message)
	case 'H', 'S':
	default:
		return pgerr.New(pgerr.ProtocolViolation, "unexpected message type 0x%02X during COPY from stdin", kind)
	}
	return nil
}

// CopyOut implements engine.Client.
func (c *connection) CopyOut(isBinary bool, columns int) (io.WriteCloser, error) {
	overall, each := copyFormats(isBinary, columns)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return &copyWriter{connection: c}, nil
}

type copyWriter struct {
	*connection
	message pgproto3.CopyData
}

// Write sends one message. Clients expect a message for each row, in the formats that have rows.
func (w *copyWriter) Write(data []byte) (int, error) {
	if len(data) >= flushBytes {
		return len(data), w.writeLarge(data)
	}
	w.message.Data = data
	w.send(&w.message)
	if len(w.out) >= flushBytes || w.broken != nil {
		return len(data), w.flush()
	}
	return len(data), nil
}

// writeLarge sends a message without copying its data into the connection's buffer.
func (w *copyWriter) writeLarge(data []byte) error {
	const lengthBytes = 4
	if len(data) > math.MaxInt32-lengthBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a row of %d bytes is too long for a message", len(data))
	}
	w.out = binary.BigEndian.AppendUint32(append(w.out, 'd'), uint32(lengthBytes+len(data)))
	if err := w.flush(); err != nil {
		return err
	}
	// The deadline of that flush covers this write too, and the next flush reports its failure.
	_, w.broken = w.conn.Write(data)
	return w.flush()
}

func (w *copyWriter) Close() error {
	w.send(&pgproto3.CopyDone{})
	return nil
}

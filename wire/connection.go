package wire

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/jeroenrinzema/psql-wire/pkg/buffer"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// connection is one client's message loop.
type connection struct {
	server  *Server
	conn    net.Conn
	reader  *buffer.Reader
	session *engine.Session
	watch   watch
	// idle is set while the client has no transaction and the server waits for it.
	idle atomic.Bool

	out []byte
	// broken is the failure after which nothing more can be read or written.
	broken error
	// sql is the text that the position in an error would refer to.
	sql string
	// skipping discards messages until Sync, after an error in the extended protocol.
	skipping bool
	// owesAnswer is set while the last Execute's answer is held back. If the next message is Sync and the commit
	// meets a conflict, the statement is run again, and its answer may change. Any other message makes it final.
	owesAnswer bool
	// encoder writes the rows of the portal that is running.
	encoder *rowWriter
}

// serve returns a *pgerr.Error if the client should be told why its connection ends.
func (c *connection) serve() error {
	life := c.session.Life()
	ctx, vanished := context.WithCancel(life)
	defer vanished()
	c.watch = watch{conn: c.conn, reader: c.reader.Buffer.(*bufio.Reader), vanished: vanished, done: make(chan struct{}, 1)}
	defer context.AfterFunc(life, func() {
		// Neither fails on an open connection, and a closed one needs no waking.
		_ = c.conn.SetReadDeadline(time.Now())
		_ = c.conn.SetWriteDeadline(time.Now().Add(time.Second))
	})()
	for c.broken == nil {
		kind, err := c.await(c.session.IdleLimit())
		switch {
		case err != nil:
			return err
		case kind == 'X':
			return nil
		case kind == 'd' || kind == 'c' || kind == 'f' || c.skipping && kind != 'S':
			continue // What follows a COPY that failed, or a message that did.
		}
		c.sql = ""
		err = c.handle(ctx, kind)
		if life.Err() != nil {
			return context.Cause(life)
		}
		if err != nil && c.broken == nil {
			c.owesAnswer = false
			c.session.Abort()
			c.send(c.errorResponse("ERROR", pgerr.From(err), c.sql))
			c.skipping = true
		}
		if kind == 'Q' || kind == 'S' || kind == 'F' {
			c.skipping = false
			_ = c.ready() // A failure is kept in broken.
		} else if err != nil || kind == 'H' || len(c.out) >= flushBytes {
			_ = c.flush() // Likewise.
		}
	}
	return c.broken
}

func (c *connection) handle(ctx context.Context, kind byte) error {
	c.watch.start()
	defer c.watch.stop()
	return scheduler.Protect(func() error {
		if kind == 'S' {
			return c.sync(ctx)
		}
		if err := c.sendOwedAnswer(ctx); err != nil {
			return err
		}
		switch kind {
		case 'Q':
			return c.query(ctx)
		case 'P':
			return c.parse(ctx)
		case 'B':
			return c.bind(ctx)
		case 'D':
			return c.describe()
		case 'E':
			return c.execute(ctx)
		case 'C':
			return c.close()
		case 'H':
			return nil
		case 'F':
			return pgerr.Unsupported("the fast-path function call")
		}
		c.broken = pgerr.New(pgerr.ProtocolViolation, "invalid frontend message type %d", kind)
		return c.broken
	})
}

// await reads the next message, and fails with timeout once a limit other than 0 has passed.
func (c *connection) await(limit time.Duration, timeout *pgerr.Error) (byte, error) {
	var deadline time.Time
	if limit > 0 {
		deadline = time.Now().Add(limit)
	}
	if err := c.conn.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	life := c.session.Life()
	if life.Err() != nil {
		return 0, context.Cause(life)
	}
	kind, err := c.receive()
	c.idle.Store(false)
	switch {
	case life.Err() != nil:
		return 0, context.Cause(life)
	case limit > 0 && errors.Is(err, os.ErrDeadlineExceeded):
		return 0, timeout
	}
	return kind, err
}

func (c *connection) receive() (byte, error) {
	kind, _, err := c.reader.ReadTypedMsg()
	if errors.Is(err, buffer.ErrMessageSizeExceeded) {
		return 0, pgerr.New(pgerr.ProgramLimitExceeded, "message is longer than the limit of %d bytes", c.reader.MaxMessageSize)
	}
	return byte(kind), err
}

var errMalformed = pgerr.New(pgerr.ProtocolViolation, "invalid message format")

// decode reads the message last received. pgproto3 panics on some malformed ones.
func (c *connection) decode(message pgproto3.FrontendMessage) (err error) {
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	if message.Decode(c.reader.Msg) != nil {
		return errMalformed
	}
	return nil
}

func (c *connection) ready() error {
	c.announceSettings()
	status := c.session.Status()
	c.out = append(c.out, 'Z', 0, 0, 0, 5, byte(status))
	err := c.flush()
	c.idle.Store(status == engine.Idle)
	return err
}

func (c *connection) announceSettings() {
	for name, value := range c.session.ChangedSettings() {
		c.send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
}

func (c *connection) query(ctx context.Context) error {
	var message pgproto3.Query
	if err := c.decode(&message); err != nil {
		return err
	}
	sql, err := c.encoding().ToUTF8(message.String)
	if err != nil {
		return err
	}
	c.sql = sql
	return c.session.Run(ctx, c.sql, c)
}

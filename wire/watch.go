package wire

import (
	"bufio"
	"errors"
	"net"
	"os"
	"time"
)

// watchAfter is how long a statement runs before the server looks for its client's departure.
const watchAfter = 100 * time.Millisecond

// watch notices a client that goes away while its statement runs. Between start and stop, nothing
// else may read the connection.
type watch struct {
	conn    net.Conn
	timer   *time.Timer
	done    chan struct{}
	started bool
}

func (w *watch) init(conn net.Conn, reader *bufio.Reader, vanished func()) {
	w.conn, w.done = conn, make(chan struct{}, 1)
	w.timer = time.AfterFunc(time.Hour, func() {
		// Peeking goes past the messages that a pipeline has sent ahead, as far as the buffer allows.
		var err error
		for err == nil {
			_, err = reader.Peek(reader.Buffered() + 1)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
			vanished()
		}
		w.done <- struct{}{}
	})
	w.timer.Stop()
}

func (w *watch) start() {
	w.started = true
	w.timer.Reset(watchAfter)
}

func (w *watch) stop() {
	if w.started && !w.timer.Stop() {
		// Neither fails on an open connection, and on a closed one the peek has ended.
		_ = w.conn.SetReadDeadline(time.Now())
		<-w.done
		_ = w.conn.SetReadDeadline(time.Time{})
	}
	w.started = false
}

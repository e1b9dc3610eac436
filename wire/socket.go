package wire

import (
	"container/list"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"
)

// The codes that stand in a start-up packet in place of a protocol version.
const (
	sslRequest    = 80877103
	gssEncRequest = 80877104
)

const tlsHandshakeRecord = 0x16

// socketListener keeps listening after a failure to accept, such as a lack of file descriptors. When far more
// sockets are open than are allowed to log in, it ends the oldest that has not, so that silent ones keep nobody out.
type socketListener struct {
	net.Listener
	server *Server
}

func (l *socketListener) Accept() (net.Conn, error) {
	s := l.server
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if err != nil {
			s.config.Engine.Log().Warn().Err(err).Msg("cannot accept a connection")
			time.Sleep(100 * time.Millisecond)
			continue
		}
		opened := &socket{Conn: conn, stream: conn, server: s, security: s.security(), requiresTLS: s.requiresTLS(l.Addr())}
		_ = conn.SetDeadline(time.Now().Add(s.config.LoginTimeout)) // A closed socket fails at its first read.
		opened.life, opened.end = context.WithCancel(context.Background())
		s.mu.Lock()
		s.sockets++
		opened.place = s.waiting.PushBack(opened)
		if s.waiting.Len() > s.config.MaxConnections+100 {
			s.waiting.Remove(s.waiting.Front()).(*socket).abandon()
		}
		s.mu.Unlock()
		return opened, nil
	}
}

// socket adds two things that psql-wire's handshake lacks. It accepts a TLS handshake with no SSLRequest before it. And
// it declines requests for encryption that the server does not offer, because the library drops a cancel request that
// follows its own refusal.
type socket struct {
	net.Conn
	server *Server
	// stream is Conn, or TLS over it if the client began with a TLS handshake.
	stream io.ReadWriter
	opened bool
	unread []byte
	// security is nil if TLS is not offered.
	security    *tls.Config
	requiresTLS bool

	// life ends if the login is abandoned.
	life context.Context
	end  context.CancelFunc
	// place is in the server's waiting list. The server's lock guards it and closed.
	place  *list.Element
	closed bool
}

// abandon ends a login that is under way.
func (s *socket) abandon() {
	s.end()
	_ = s.Conn.Close() // It may be closed already.
}

func (s *socket) Read(p []byte) (int, error) {
	if !s.opened {
		if err := s.open(); err != nil {
			return 0, err
		}
	}
	if len(s.unread) > 0 {
		n := copy(p, s.unread)
		s.unread = s.unread[n:]
		return n, nil
	}
	return s.stream.Read(p)
}

func (s *socket) Write(p []byte) (int, error) { return s.stream.Write(p) }

func (s *socket) open() error {
	s.opened = true
	config := s.security
	head := make([]byte, 8)
	for range 3 {
		if _, err := io.ReadFull(s.Conn, head); err != nil {
			return err
		}
		switch code := binary.BigEndian.Uint32(head[4:]); {
		case head[0] == tlsHandshakeRecord && config != nil:
			s.stream = tls.Server(&replay{Conn: s.Conn, unread: head}, config)
			return nil
		case code != gssEncRequest && (code != sslRequest || config != nil):
			s.unread = head
			return nil
		}
		if _, err := s.Conn.Write([]byte{'N'}); err != nil {
			return err
		}
	}
	return io.ErrUnexpectedEOF
}

func (s *socket) Close() error {
	s.server.mu.Lock()
	if !s.closed {
		s.closed = true
		s.server.sockets--
		s.server.waiting.Remove(s.place)
	}
	s.server.mu.Unlock()
	s.end()
	return s.Conn.Close()
}

// socketUnder returns the socket of the connection that psql-wire writes to, and whether TLS covers it.
func socketUnder(conn net.Conn) (s *socket, encrypted bool) {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.NetConn().(*socket), true
	}
	s = conn.(*socket)
	_, encrypted = s.stream.(*tls.Conn)
	return s, encrypted
}

// replay gives back the bytes that were read to recognise a TLS handshake.
type replay struct {
	net.Conn
	unread []byte
}

func (r *replay) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		return r.Conn.Read(p)
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

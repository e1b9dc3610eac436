package wire

import (
	"cmp"
	"container/list"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	psqlwire "github.com/jeroenrinzema/psql-wire"

	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// Config describes a Server. Only Engine is required.
type Config struct {
	Engine *engine.Engine
	// Certificate, if set, gives the one with which TLS is offered to each new client.
	Certificate func() *tls.Certificate
	// RequireTLS refuses clients that do not use it. So does an address other than loopback, unless AllowPlaintext is set.
	RequireTLS, AllowPlaintext bool
	// MaxConnections defaults to 1000. Admins may have a few more.
	MaxConnections int
	// MaxMessageBytes bounds one message, and so a query with its parameters. It defaults to 64 MiB.
	MaxMessageBytes int
	// LoginTimeout is the time that a client has to log in. It defaults to a minute.
	LoginTimeout time.Duration
	// WriteTimeout is how long a client may leave a result unread. It defaults to 15 minutes.
	WriteTimeout time.Duration
}

// Server serves an engine to PostgreSQL clients.
type Server struct {
	config   Config
	draining atomic.Bool

	mu        sync.Mutex
	listeners []net.Listener
	// sockets counts all that are open. waiting has those that have yet to log in, the oldest first.
	sockets     int
	waiting     list.List
	connections map[*connection]struct{}
}

// loginBytes bounds the messages of a client that has not logged in. It is also the read buffer.
const loginBytes = 16 << 10

// NewServer returns a server that is not yet listening.
func NewServer(config Config) *Server {
	config.MaxConnections = cmp.Or(config.MaxConnections, 1000)
	config.MaxMessageBytes = cmp.Or(config.MaxMessageBytes, 64<<20)
	config.LoginTimeout = cmp.Or(config.LoginTimeout, time.Minute)
	config.WriteTimeout = cmp.Or(config.WriteTimeout, 15*time.Minute)
	return &Server{config: config, connections: map[*connection]struct{}{}}
}

func (s *Server) requiresTLS(address net.Addr) bool {
	return s.config.RequireTLS || !s.config.AllowPlaintext && !signon.IsLoopback(address.String())
}

// Listen opens a TCP address for Serve. An engine with no users may be served only on loopback.
func (s *Server) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if s.config.Engine.Gate().Trusting() && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("refusing to listen on %s with no users, since anyone could connect: "+
			"listen on 127.0.0.1, or add users to the --config file (`pggateway passwd` makes a password's verifier)", address)
	}
	if s.requiresTLS(resolved) && s.config.Certificate == nil {
		return nil, fmt.Errorf("refusing to listen on %s without TLS, since anyone on the network could read the rows: "+
			"give --tls-cert and --tls-key, or --allow-plaintext", address)
	}
	return net.ListenTCP("tcp", resolved)
}

// security returns nil if the server has no certificate.
func (s *Server) security() *tls.Config {
	if s.config.Certificate == nil {
		return nil
	}
	return &tls.Config{
		Certificates: []tls.Certificate{*s.config.Certificate()},
		NextProtos:   []string{"postgresql"},
		MinVersion:   tls.VersionTLS12,
	}
}

// Serve accepts connections until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	// The library wants a certificate in advance, but each socket has the one that was current when it was opened.
	security := s.security()
	if security != nil {
		security.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) { return hello.Conn.(*socket).security, nil }
	}
	opener, err := psqlwire.NewServer(nil,
		psqlwire.Logger(slog.New(slog.DiscardHandler)),
		psqlwire.MessageBufferSize(loginBytes),
		psqlwire.TLSConfig(security),
		psqlwire.SessionAuthStrategy(s.takeOver),
		psqlwire.CancelRequest(func(_ context.Context, pid, secret int32) error {
			s.config.Engine.Cancel(pid, secret)
			return nil
		}))
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.listeners = append(s.listeners, listener)
	s.mu.Unlock()
	if s.draining.Load() {
		return listener.Close()
	}
	defer opener.Close() //nolint:errcheck // It always returns nil.
	return opener.Serve(&socketListener{Listener: listener, server: s})
}

// Shutdown stops accepting, and closes each connection once it is outside a transaction. When ctx
// ends, it cancels those that remain and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	s.draining.Store(true)
	s.mu.Lock()
	for _, listener := range s.listeners {
		_ = listener.Close() // It may be closed already.
	}
	s.mu.Unlock()
	var err error
	for s.closeIdle(err != nil) > 0 {
		time.Sleep(5 * time.Millisecond)
		err = ctx.Err()
	}
	return err
}

// closeIdle ends the connections that are between transactions, or all, and counts those still open.
func (s *Server) closeIdle(all bool) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.connections {
		if all || c.idle.Load() {
			c.session.Terminate()
		}
	}
	for place := s.waiting.Front(); place != nil; place = place.Next() {
		place.Value.(*socket).abandon()
	}
	return s.sockets
}

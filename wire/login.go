package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgproto3/v2"
	psqlwire "github.com/jeroenrinzema/psql-wire"
	"github.com/jeroenrinzema/psql-wire/pkg/buffer"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// takeOver is psql-wire's authentication hook. It serves the connection to its end.
func (s *Server) takeOver(ctx context.Context, writer *buffer.Writer, reader *buffer.Reader) (context.Context, error) {
	c := &connection{server: s, conn: writer.Writer.(net.Conn), reader: reader}
	err := scheduler.Protect(func() error {
		defer c.logout()
		if err := c.login(psqlwire.ClientParameters(ctx)); err != nil {
			return err
		}
		return c.serve()
	})
	var fatal *pgerr.Error
	if errors.As(err, &fatal) {
		if fatal.Code != pgerr.InvalidPassword { // That has been logged with its reason.
			s.config.Engine.Log().Warn().Str("sqlstate", string(fatal.Code)).Stringer("client", c.conn.RemoteAddr()).Msg(fatal.Message)
		}
		c.send(c.errorResponse("FATAL", fatal, ""))
		_ = c.flushWithin(time.Second) // The connection ends either way.
	}
	return ctx, io.EOF
}

func (c *connection) login(parameters psqlwire.Parameters) error {
	config := &c.server.config
	login, err := readLogin(parameters)
	if err != nil {
		return err
	}
	socket, encrypted := socketUnder(c.conn)
	if socket.requiresTLS && !encrypted {
		return pgerr.New(pgerr.InvalidAuthorization, "this server requires TLS").WithHint("Connect with sslmode=require.")
	}
	if login.Proof, err = c.authenticate(login.User, socket, encrypted); err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationOk{})
	login.Address = c.conn.RemoteAddr()
	login.Client = c
	if c.session, err = config.Engine.Connect(login); err != nil {
		return err
	}
	if err := c.server.admit(c, socket); err != nil {
		return err
	}
	c.reader.MaxMessageSize = config.MaxMessageBytes
	pid, secret := c.session.Key()
	c.announceSettings()
	c.send(&pgproto3.BackendKeyData{ProcessID: uint32(pid), SecretKey: uint32(secret)})
	return c.ready()
}

// reservedConnections are for admins, beyond MaxConnections, so that one can always get in to end others.
const reservedConnections = 3

func (s *Server) admit(c *connection, socket *socket) error {
	most := s.config.MaxConnections
	if c.session.IsAdmin() && !s.config.Engine.Gate().Trusting() {
		most += reservedConnections
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting.Remove(socket.place)
	switch {
	case s.draining.Load():
		return pgerr.New(pgerr.CannotConnectNow, "the database system is shutting down")
	case len(s.connections) >= most:
		return pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already").
			WithDetail("The server allows %d connections.", s.config.MaxConnections)
	}
	s.connections[c] = struct{}{}
	return nil
}

func (c *connection) logout() {
	c.server.mu.Lock()
	delete(c.server.connections, c)
	c.server.mu.Unlock()
	if c.session != nil {
		c.session.Close()
	}
}

func readLogin(parameters psqlwire.Parameters) (engine.Login, error) {
	login := engine.Login{
		User:     strings.Clone(parameters["user"]),
		Database: strings.Clone(parameters["database"]),
		Settings: map[string]string{},
	}
	if login.User == "" {
		return login, pgerr.New(pgerr.InvalidAuthorization, "no PostgreSQL user name specified in startup packet")
	}
	for words := splitOptions(parameters["options"]); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			word, words = "-c"+words[1], words[1:]
		}
		name, value, ok := strings.Cut(word[min(2, len(word)):], "=")
		if !ok || !strings.HasPrefix(word, "-c") && !strings.HasPrefix(word, "--") {
			return login, pgerr.New(pgerr.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Write options as -c name=value.")
		}
		login.Settings[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = value
	}
	for name, value := range parameters {
		switch name {
		case "user", "database", "options":
		case "replication":
			if value != "false" && value != "0" && value != "off" {
				return login, pgerr.Unsupported("a replication connection")
			}
		default:
			login.Settings[strings.ToLower(string(name))] = strings.Clone(value)
		}
	}
	return login, nil
}

// splitOptions cuts at the spaces that no backslash precedes.
func splitOptions(options string) (words []string) {
	var word []byte
	for i := 0; i <= len(options); i++ {
		switch {
		case i+1 < len(options) && options[i] == '\\':
			i++
			word = append(word, options[i])
		case i < len(options) && options[i] > ' ':
			word = append(word, options[i])
		case len(word) > 0:
			words = append(words, string(word))
			word = nil
		}
	}
	return words
}

package wire

import (
	"crypto"
	"crypto/x509"
	"errors"

	"github.com/jackc/pgproto3/v2"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// authenticate has the client prove its name.
func (c *connection) authenticate(name string, socket *socket, encrypted bool) (signon.Proof, error) {
	gate := c.server.config.Engine.Gate()
	switch method := gate.MethodFor(name); {
	case method == signon.Trust:
		return signon.Proof{Method: method}, nil
	case method == signon.Verifier:
		return signon.Proof{Method: method}, c.exchangeSCRAM(name, socket, encrypted)
	case !encrypted:
		return signon.Proof{}, signon.ErrNeedsTLS
	}
	var answer pgproto3.PasswordMessage
	if err := c.ask(&pgproto3.AuthenticationCleartextPassword{}, &answer); err != nil {
		return signon.Proof{}, err
	}
	return gate.CheckPassword(socket.life, name, answer.Password, c.conn.RemoteAddr().String())
}

func (c *connection) exchangeSCRAM(name string, socket *socket, encrypted bool) error {
	gate := c.server.config.Engine.Gate()
	exchange := scram.Exchange{Verifier: gate.VerifierOf(name)}
	mechanisms := []string{scram.Mechanism}
	if encrypted {
		exchange.Binding = endPoint(socket.security.Certificates[0].Leaf)
		if exchange.Binding != nil {
			mechanisms = []string{scram.MechanismPlus, scram.Mechanism}
		}
	}
	var (
		first pgproto3.SASLInitialResponse
		last  pgproto3.SASLResponse
	)
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return err
	}
	reply, err := exchange.Challenge(first.AuthMechanism, string(first.Data))
	if err == nil {
		if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(reply)}, &last); err != nil {
			return err
		}
		reply, err = exchange.Verify(string(last.Data))
	}
	if err != nil && !errors.Is(err, scram.ErrProof) {
		return pgerr.New(pgerr.ProtocolViolation, "%w", err)
	}
	if err := gate.Attempt(socket.life, name, c.conn.RemoteAddr().String(), func() error { return err }); err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(reply)})
	return nil
}

func (c *connection) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	if err := c.flushWithin(c.server.config.LoginTimeout); err != nil {
		return err
	}
	kind, err := c.receive()
	if err != nil {
		return err
	}
	if kind != 'p' {
		return pgerr.New(pgerr.ProtocolViolation, "expected password response, got message type %d", kind)
	}
	return c.decode(answer)
}

// endPoint returns the hash of the server's certificate that RFC 5929 binds a channel to, or nil.
func endPoint(certificate *x509.Certificate) []byte {
	var algorithm crypto.Hash
	switch certificate.SignatureAlgorithm {
	case x509.SHA256WithRSA, x509.SHA256WithRSAPSS, x509.ECDSAWithSHA256:
		algorithm = crypto.SHA256
	case x509.SHA384WithRSA, x509.SHA384WithRSAPSS, x509.ECDSAWithSHA384:
		algorithm = crypto.SHA384
	case x509.SHA512WithRSA, x509.SHA512WithRSAPSS, x509.ECDSAWithSHA512:
		algorithm = crypto.SHA512
	default:
		return nil
	}
	h := algorithm.New()
	h.Write(certificate.Raw)
	return h.Sum(nil)
}

package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// credentials are what a server reads again on SIGHUP: its users and its certificate.
type credentials struct {
	config      *config
	certificate atomic.Pointer[tls.Certificate]
}

func (c *config) loadCredentials() (*credentials, error) {
	loaded := &credentials{config: c}
	certificate, err := c.loadCertificate(&c.Config)
	loaded.certificate.Store(certificate)
	return loaded, err
}

// loadCertificate returns nil if the server has none, and needs none for those users.
func (c *config) loadCertificate(users *signon.Config) (*tls.Certificate, error) {
	switch {
	case c.requireTLS && c.allowPlaintext:
		return nil, errors.New("--require-tls and --allow-plaintext contradict each other")
	case c.tlsCert == "" && users.HasProvider():
		return nil, errors.New("oidc and ldap take passwords only over TLS: give --tls-cert and --tls-key")
	case c.tlsCert == "" && c.tlsKey == "" && !c.requireTLS:
		return nil, nil
	case c.tlsCert == "" || c.tlsKey == "":
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	if err := checkKeyAccess(c.tlsKey); err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(c.tlsCert, c.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("could not load the TLS certificate: %w", err)
	}
	return &certificate, nil
}

// source returns nil if the server has no certificate.
func (c *credentials) source() func() *tls.Certificate {
	if c.certificate.Load() == nil {
		return nil
	}
	return c.certificate.Load
}

// reload changes nothing unless all can be read.
func (c *credentials) reload(e *engine.Engine) error {
	again := &config{file: c.config.file}
	if again.file != "" {
		if err := again.readFile(checkFlagName); err != nil {
			return fmt.Errorf("%s: %w", again.file, err)
		}
	}
	certificate, err := c.config.loadCertificate(&again.Config)
	if err != nil {
		return err
	}
	if err := e.ReplaceUsers(again.Config); err != nil {
		return fmt.Errorf("%s: %w", again.file, err)
	}
	c.certificate.Store(certificate)
	return nil
}

// reloadOn reloads at each signal, until ctx ends.
func (c *credentials) reloadOn(ctx context.Context, signals <-chan os.Signal, e *engine.Engine) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := c.reload(e); err != nil {
			e.Log().Error().Err(err).Msg("nothing was reloaded")
		} else {
			e.Log().Info().Msg("reloaded the users and the certificate")
		}
	}
}

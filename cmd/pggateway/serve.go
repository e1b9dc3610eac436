package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/planning/trino"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/web"
	"github.com/pggateway/pggateway/wire"
)

func serveCommand() *cobra.Command {
	c := &config{}
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the PostgreSQL protocol",
		Example: "  pggateway serve --warehouse ./warehouse\n  pggateway serve --catalog https://catalog.example.com --config pggateway.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.load(cmd, os.Environ()); err != nil {
				return err
			}
			return c.with(cmd.Context(), func(l *lakehouse) error { return l.serve(cmd.Context(), cmd.ErrOrStderr(), nil, nil) })
		},
	}
	c.addStorageFlags(cmd.Flags())
	c.addServerFlags(cmd.Flags(), "")
	return cmd
}

func (c *config) newLog(w io.Writer) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(c.logLevel)
	if err != nil {
		return zerolog.Nop(), fmt.Errorf("--log-level must be debug, info, warn or error, not %q", c.logLevel)
	}
	if isTerminal(w) {
		w = zerolog.ConsoleWriter{Out: w, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(hidingSecrets{w}).Level(level).With().Timestamp().Logger(), nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *config) tlsConfig() (*tls.Config, error) {
	if c.tlsCert == "" && c.tlsKey == "" && !c.requireTLS {
		return nil, nil
	}
	if c.tlsCert == "" || c.tlsKey == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	if err := checkKeyAccess(c.tlsKey); err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(c.tlsCert, c.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("could not load the TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// serve runs until ctx ends, and then drains. prepare, if set, has the engine before any client does. ready, if set, is told
// the addresses; page may be nil.
func (l *lakehouse) serve(
	ctx context.Context,
	logTo io.Writer,
	prepare func(*engine.Engine) error,
	ready func(protocol, page net.Addr),
) error {
	c := l.config
	if c.trino != "" {
		err := checkURI(c.trino)
		if err == nil {
			l.trino, err = trino.Open(c.trino)
		}
		if err != nil {
			return fmt.Errorf("--trino: %w", err)
		}
		defer l.trino.Close() //nolint:errcheck // No query is running by then.
	}
	log, err := c.newLog(logTo)
	if err != nil {
		return err
	}
	security, err := c.tlsConfig()
	if err != nil {
		return err
	}
	e, err := l.newEngine(c.Users, &log)
	if err == nil && prepare != nil {
		err = prepare(e)
	}
	if err != nil {
		return err
	}
	server := wire.NewServer(wire.Config{Engine: e, TLS: security, RequireTLS: c.requireTLS, MaxConnections: c.maxConnections})
	listener, err := server.Listen(c.listen)
	if err != nil {
		return err
	}
	var page net.Addr
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	if c.http != "" {
		pages, err := web.Listen(e, c.http, security)
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		page = pages.Addr()
		background.Go(func() {
			if err := web.Serve(ctx, pages, e); err != nil {
				log.Error().Err(err).Msg("the profiles page stopped")
			}
		})
	}
	for _, tables := range l.catalogs() {
		background.Go(func() { l.maintain(ctx, tables, &log) })
	}
	background.Go(func() { e.RefreshOnSchedule(ctx) })
	background.Go(func() { e.TuneInBackground(ctx) })
	background.Go(func() {
		<-ctx.Done()
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.drainTimeout)
		defer cancel()
		if err := server.Shutdown(draining); err != nil {
			log.Warn().Msg("canceled the transactions that were still open")
		}
	})
	log.Info().Str("address", listener.Addr().String()).Str("database", l.Name()).Str("version", productVersion()).Msg("listening")
	if ready != nil {
		ready(listener.Addr(), page)
	}
	return server.Serve(listener)
}

// maintain compacts the tables that ask for it, at intervals or after many commits, for at most a tenth of the time.
func (l *lakehouse) maintain(ctx context.Context, tables *iceberg.Catalog, log *zerolog.Logger) {
	for l.config.maintainEvery > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(l.config.maintainEvery):
		case <-tables.MaintenanceDue():
		}
		started := time.Now()
		resources := l.resources()
		resources.Threads = 1
		if err := tables.Maintain(ctx, resources); err != nil && ctx.Err() == nil {
			log.Warn().Err(err).Msg("background maintenance failed")
		}
		resources.Memory.Close()
		select {
		case <-ctx.Done():
		case <-time.After(9 * time.Since(started)):
		}
	}
}

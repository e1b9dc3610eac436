package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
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
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			defer signal.Stop(hangups)
			return c.with(cmd.Context(), func(l *lakehouse) error {
				l.hangups = hangups
				return l.serve(cmd.Context(), cmd.ErrOrStderr(), nil, nil)
			})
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
	credentials, err := c.loadCredentials()
	if err != nil {
		return err
	}
	e, err := l.newEngine(c.Config, &log)
	if err == nil && prepare != nil {
		err = prepare(e)
	}
	if err != nil {
		return err
	}
	server := wire.NewServer(wire.Config{
		Engine:         e,
		Certificate:    credentials.source(),
		RequireTLS:     c.requireTLS,
		AllowPlaintext: c.allowPlaintext,
		MaxConnections: c.maxConnections,
	})
	listener, err := server.Listen(c.listen)
	if err != nil {
		return err
	}
	var page net.Addr
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	// The pages outlast the drain, so that it can be watched.
	pagesLife, stopPages := context.WithCancel(context.WithoutCancel(ctx))
	if c.http != "" {
		pages, err := web.Listen(e, c.http, credentials.source())
		if err != nil {
			stopPages()
			return errors.Join(err, listener.Close())
		}
		page = pages.Addr()
		background.Go(func() {
			if err := web.Serve(pagesLife, pages, e, web.Options{AllowPlaintext: c.allowPlaintext, Draining: ctx.Done()}); err != nil {
				log.Error().Err(err).Msg("the profiles page stopped")
			}
		})
	}
	for _, tables := range l.catalogs() {
		background.Go(func() { l.maintain(ctx, tables, &log) })
	}
	background.Go(func() { credentials.reloadOn(ctx, l.hangups, e) })
	background.Go(func() { e.RefreshOnSchedule(ctx) })
	background.Go(func() { e.TuneInBackground(ctx) })
	background.Go(func() {
		defer stopPages()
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

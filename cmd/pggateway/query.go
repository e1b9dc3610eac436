package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/export"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

func queryCommand() *cobra.Command {
	c, format := &config{}, ""
	cmd := &cobra.Command{
		Use:     "query SQL",
		Short:   "Run SQL with no server",
		Long:    "Run SQL with no server. With - for SQL, or none, read it from standard input.",
		Example: "  pggateway query --warehouse ./warehouse --format csv 'SELECT * FROM sales.orders LIMIT 10'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.load(cmd, os.Environ()); err != nil {
				return err
			}
			isColumnar := export.Formats[format] != ""
			if printers[format] == nil && !isColumnar {
				return fmt.Errorf("--format must be table, csv, json, arrow or parquet, not %q", format)
			}
			if isColumnar && isTerminal(cmd.OutOrStdout()) {
				return fmt.Errorf("--format %s is binary: redirect the output to a file or a pipe", format)
			}
			sql, err := readSQL(cmd, args)
			if err != nil {
				return err
			}
			return c.with(cmd.Context(), func(l *lakehouse) error {
				return l.query(cmd.Context(), sql, format, terminal{cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()})
			})
		},
	}
	c.addStorageFlags(cmd.Flags())
	cmd.Flags().StringVar(&format, "format", "table", "how to print rows: table, csv, json, arrow or parquet")
	return cmd
}

func readSQL(cmd *cobra.Command, args []string) (string, error) {
	if len(args) == 1 && args[0] != "-" {
		return args[0], nil
	}
	if len(args) == 0 && isTerminal(cmd.InOrStdin()) {
		return "", errors.New("give the SQL to run, in quotes")
	}
	sql, err := io.ReadAll(cmd.InOrStdin())
	return string(sql), err
}

// terminal is the client of a session that has no connection.
type terminal struct {
	in       io.Reader
	out, log io.Writer
}

func (t terminal) Notice(severity string, notice *pgerr.Error) { report(t.log, severity, notice) }

func (t terminal) CopyIn(bool, int) (io.Reader, error) { return t.in, nil }

func (t terminal) CopyOut(bool, int) (io.WriteCloser, error) { return unclosed{t.out}, nil }

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (l *lakehouse) query(ctx context.Context, sql, format string, t terminal) error {
	// Whoever can run this can read the warehouse's files too, so there are no users.
	e, err := l.newEngine(signon.Config{}, nil)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(t.out)
	t.out = out
	session, err := e.Connect(engine.Login{User: cmp.Or(os.Getenv("USER"), "pggateway"), Client: t})
	if err != nil {
		return err
	}
	defer session.Close()
	if columnar := export.Formats[format]; columnar != "" {
		receiver := &columnarOutput{out: out, format: columnar, memory: l.memory.NewAccount(0)}
		err = receiver.end(runAll(ctx, session, sql, receiver))
	} else {
		err = runAll(ctx, session, sql, &output{out: out, format: format})
	}
	return cmp.Or(err, out.Flush())
}

func runAll(ctx context.Context, session *engine.Session, sql string, receiver engine.Receiver) error {
	err := session.Run(ctx, sql, receiver)
	if err == nil && session.Status() != engine.Idle {
		return errors.New("a transaction was left open, and has been rolled back")
	}
	return err
}

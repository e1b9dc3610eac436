package main

import (
	"fmt"
	"io"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/export"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// columnarOutput writes the one result of a session's statements as Arrow or Parquet.
type columnarOutput struct {
	out    io.Writer
	format export.Format
	memory *memory.Account
	writer *export.Writer
}

func (o *columnarOutput) Describe(portal *engine.Portal) (err error) {
	if o.writer != nil {
		return fmt.Errorf("%s holds one result, and a second statement returns rows", o.format)
	}
	o.writer, err = export.NewWriter(o.out, o.format, rowformat.Fields(portal.Columns), portal.Style(), o.memory)
	return err
}

func (o *columnarOutput) Rows(b *vector.Batch) error { return o.writer.Write(b) }

func (o *columnarOutput) Complete(string) error { return nil }

// end takes the outcome of all the statements. It completes the data only if they succeeded.
func (o *columnarOutput) end(outcome error) error {
	if o.writer == nil {
		return outcome
	}
	defer o.writer.Close()
	if outcome != nil {
		return outcome
	}
	return o.writer.Finish()
}

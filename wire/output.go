package wire

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// flushBytes is how much is gathered for one write. The write blocks while the client is behind,
// and that holds the query back.
const flushBytes = 64 << 10

func (c *connection) send(message pgproto3.BackendMessage) {
	if out, err := message.Encode(c.out); err == nil {
		c.out = out
	} else if c.broken == nil {
		c.broken = err
	}
}

func (c *connection) flush() error {
	if c.broken == nil {
		timeout := c.server.config.WriteTimeout
		if c.session.Life().Err() != nil {
			timeout = time.Second
		}
		c.broken = c.flushWithin(timeout)
	}
	if c.broken != nil {
		c.out = nil
		return pgerr.New(pgerr.ConnectionFailure, "could not send data to client: %w", c.broken)
	}
	return nil
}

func (c *connection) flushWithin(timeout time.Duration) error {
	err := c.conn.SetWriteDeadline(time.Now().Add(timeout))
	if err == nil && len(c.out) > 0 {
		_, err = c.conn.Write(c.out)
	}
	c.out = c.out[:0]
	if cap(c.out) > 4*flushBytes {
		c.out = nil
	}
	return err
}

func (c *connection) describeRows(columns []rowformat.Column, inBinary []bool) {
	if columns == nil {
		c.send(&pgproto3.NoData{})
		return
	}
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name: []byte(c.cString(column.Name)), TableOID: column.Table, TableAttributeNumber: uint16(column.Number),
			DataTypeOID: column.Type.OID(), DataTypeSize: column.Type.Size(), TypeModifier: column.Type.Mod,
		}
		if inBinary != nil && inBinary[i] {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	c.send(&pgproto3.RowDescription{Fields: fields})
}

// Describe implements engine.Receiver.
func (c *connection) Describe(portal *engine.Portal) error {
	c.encoder = newRowWriter(portal)
	c.describeRows(portal.Columns, portal.Binary)
	return nil
}

// Complete implements engine.Receiver.
func (c *connection) Complete(tag string) error {
	c.encoder = nil
	if tag == "" {
		c.send(&pgproto3.EmptyQueryResponse{})
	} else {
		c.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	}
	return nil
}

// Notice implements engine.Client.
func (c *connection) Notice(severity string, notice *pgerr.Error) {
	c.send((*pgproto3.NoticeResponse)(c.errorResponse(severity, notice, "")))
}

func (c *connection) errorResponse(severity string, err *pgerr.Error, sql string) *pgproto3.ErrorResponse {
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(err.Code),
		Message: c.cString(err.Message), Hint: c.cString(err.Hint), Where: c.cString(err.Context), Routine: err.Routine,
		SchemaName: c.cString(err.Schema), TableName: c.cString(err.Table), ConstraintName: c.cString(err.Constraint),
	}
	if err.Code != pgerr.InternalError { // Its detail is a stack, which is for the log.
		response.Detail = c.cString(err.Detail)
	}
	if err.Position > 0 && err.Position <= len(sql)+1 {
		response.Position = int32(utf8.RuneCountInString(sql[:err.Position-1])) + 1
	}
	return response
}

// cString makes any text safe for a field that a zero byte ends.
func (c *connection) cString(s string) string {
	s, _ = c.encoding().FromUTF8(strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")) // A label may lose a character.
	return s
}

package wire

import (
	"context"
	"errors"

	"github.com/jackc/pgproto3/v2"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/server/engine"
)

func (c *connection) parse(ctx context.Context) error {
	var message pgproto3.Parse
	if err := c.decode(&message); err != nil {
		return err
	}
	sql, err := c.encoding().ToUTF8(message.Query)
	if err != nil {
		return err
	}
	c.sql = sql
	declared := make([]types.Type, len(message.ParameterOIDs))
	for i, oid := range message.ParameterOIDs {
		t, known := types.ByOID(oid)
		switch {
		case oid == 0:
			t = types.Unknown
		case !known || t.IsPseudo():
			return pgerr.Unsupported("a parameter of the type with OID %d", oid)
		}
		declared[i] = t
	}
	if err := c.session.Prepare(ctx, message.Name, c.sql, declared); err != nil {
		return err
	}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *connection) bind(ctx context.Context) error {
	var message pgproto3.Bind
	if err := c.decode(&message); err != nil {
		return err
	}
	prepared, err := c.session.Statement(message.PreparedStatement)
	if err != nil {
		return err
	}
	c.sql = prepared.SQL
	portal, err := c.session.Bind(ctx, message.DestinationPortal, prepared, func(style *types.Style) ([]any, error) {
		return c.readParameters(&message, prepared.ParamTypes, style)
	})
	if err != nil {
		return err
	}
	if portal.Columns != nil {
		if portal.Binary, err = expandFormats(message.ResultFormatCodes, len(portal.Columns),
			"bind message has %d result formats but query has %d columns"); err != nil {
			return err
		}
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

// expandFormats says for each of n values whether it is binary. The client sends no code to mean all text, one code for
// all the values, or one code for each.
func expandFormats(codes []int16, n int, mismatch string) ([]bool, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, pgerr.New(pgerr.ProtocolViolation, mismatch, len(codes), n)
	}
	if len(codes) == 0 {
		return nil, nil
	}
	binary := make([]bool, n)
	for i := range binary {
		code := codes[min(i, len(codes)-1)]
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
		binary[i] = code == pgproto3.BinaryFormat
	}
	return binary, nil
}

func (c *connection) readParameters(message *pgproto3.Bind, declared []types.Type, style *types.Style) ([]any, error) {
	binary, err := expandFormats(
		message.ParameterFormatCodes,
		len(message.Parameters),
		"bind message has %d parameter formats but %d parameters",
	)
	if err != nil {
		return nil, err
	}
	if len(message.Parameters) != len(declared) {
		return nil, pgerr.New(pgerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(message.Parameters), message.PreparedStatement, len(declared))
	}
	values := make([]any, len(declared))
	for i, data := range message.Parameters {
		if data, err = c.parameterInUTF8(declared[i], data, binary != nil && binary[i]); err != nil {
			return nil, err
		}
		switch {
		case data == nil:
		case binary != nil && binary[i]:
			if values[i], err = types.ParseBinary(declared[i], data); errors.Is(err, types.ErrBinaryFormat) {
				err = pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format in bind parameter %d", i+1)
			}
		default:
			text := string(data)
			if err = types.CheckEncoding(text); err == nil {
				values[i], err = types.ParseText(declared[i], text, style)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *connection) describe() error {
	var message pgproto3.Describe
	if err := c.decode(&message); err != nil {
		return err
	}
	switch message.ObjectType {
	case 'S':
		prepared, err := c.session.Statement(message.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(prepared.ParamTypes))
		for i, t := range prepared.ParamTypes {
			oids[i] = t.OID()
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		c.describeRows(prepared.Columns, nil)
	case 'P':
		portal, err := c.session.Portal(message.Name)
		if err != nil {
			return err
		}
		c.describeRows(portal.Columns, portal.Binary)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid DESCRIBE message subtype %d", message.ObjectType)
	}
	return nil
}

func (c *connection) execute(ctx context.Context) error {
	var message pgproto3.Execute
	if err := c.decode(&message); err != nil {
		return err
	}
	portal, err := c.session.Portal(message.Portal)
	if err != nil {
		return err
	}
	c.sql, c.encoder = portal.SQL, newRowWriter(portal)
	outcome, err := c.session.Execute(ctx, portal, int64(int32(message.MaxRows)), c.Rows)
	if err != nil {
		return err
	}
	return c.conclude(outcome)
}

// conclude ends the answer to an Execute.
func (c *connection) conclude(outcome engine.Outcome) error {
	switch {
	case outcome.Suspended:
		c.send(&pgproto3.PortalSuspended{})
	case outcome.Provisional:
		c.owesAnswer = true
	default:
		return c.Complete(outcome.Tag)
	}
	return nil
}

// sendOwedAnswer sends the rows and the command tag of an Execute that were held back. The delay is invisible to a
// client, which cannot expect any answer before it sends Sync or Flush.
func (c *connection) sendOwedAnswer(ctx context.Context) error {
	if !c.owesAnswer {
		return nil
	}
	c.owesAnswer = false
	outcome, err := c.session.Answer(ctx, c.Rows)
	if err != nil {
		return err
	}
	return c.conclude(outcome)
}

func (c *connection) sync(ctx context.Context) error {
	if err := c.session.Sync(ctx); err != nil {
		return err
	}
	return c.sendOwedAnswer(ctx)
}

func (c *connection) close() error {
	var message pgproto3.Close
	if err := c.decode(&message); err != nil {
		return err
	}
	switch message.ObjectType {
	case 'S':
		c.session.CloseStatement(message.Name)
	case 'P':
		c.session.ClosePortal(message.Name)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid CLOSE message subtype %d", message.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}

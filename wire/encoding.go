package wire

import (
	"encoding/binary"

	"github.com/pggateway/pggateway/internal/engine"
	"github.com/pggateway/pggateway/internal/types"
)

// The functions here serve the clients whose client_encoding is not UTF8, such as psql on Windows.

// isText reports whether a value in a format is characters, which depend on the encoding.
func isText(t types.Type, inBinary bool) bool {
	return !inBinary || t.Category() == types.CategoryString || t.Kind == types.KindJSON || t.Kind == types.KindJSONB
}

// transcodeRow rewrites the fields of the DataRow that starts at out[start].
func transcodeRow(out []byte, start int, portal *engine.Portal, encoding *types.Encoding) (_ []byte, err error) {
	const header = 7
	rest := string(out[start+header:])
	out = out[:start+header]
	for i, column := range portal.Columns {
		length := int32(binary.BigEndian.Uint32([]byte(rest[:4])))
		field := rest[4 : 4+max(length, 0)]
		if rest = rest[4+len(field):]; length > 0 && isText(column.Type, portal.Binary != nil && portal.Binary[i]) {
			if field, err = encoding.FromUTF8(field); err != nil {
				return nil, err
			}
			length = int32(len(field))
		}
		out = append(binary.BigEndian.AppendUint32(out, uint32(length)), field...)
	}
	return out, nil
}

// encoding is nil for UTF8, and before the client has logged in.
func (c *connection) encoding() *types.Encoding {
	if c.session == nil {
		return nil
	}
	return c.session.Encoding()
}

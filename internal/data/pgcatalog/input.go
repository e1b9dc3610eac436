package pgcatalog

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// inputFault returns the error, if any, of reading a text as the type with the given name.
func (c *Catalog) inputFault(text, typeName string) (*pgerr.Error, error) {
	t, err := c.ParseType(typeName)
	if err != nil {
		return nil, err
	}
	switch _, err := types.ParseText(t, text, c.Style()); {
	case err == nil:
		return nil, nil
	case pgerr.Is(err, pgerr.FeatureNotSupported) && t.Kind != types.KindJSONPath:
		return nil, err
	default:
		return pgerr.From(err), nil
	}
}

func inputErrorInfo(c *Catalog, args []any) (any, error) {
	fault, err := c.inputFault(args[0].(string), args[1].(string))
	row := make(types.Row, 4)
	if fault != nil {
		for i, text := range []string{fault.Message, fault.Detail, fault.Hint, string(fault.Code)} {
			if text != "" {
				row[i] = text
			}
		}
	}
	return row, err
}

package function

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// The functions here serve linguistic collations. The last argument of each is the locale, as a constant.
var (
	// CollationKey gives a text's sort key: a bytea whose bytes sort as the collation sorts the texts. Different texts have
	// different keys. For an array it gives an array of keys. It has no Monotonic, so bounds on the text prune nothing.
	CollationKey = specialForm("collation_key", total(collationKeys))
	// LocalizedCase has the forms of upper and lower that follow a language's rules, such as that ß becomes SS.
	LocalizedCase = map[string]*Function{
		"upper": specialForm("localized_upper", changeCase(cases.Upper)),
		"lower": specialForm("localized_lower", changeCase(cases.Lower)),
	}
)

// FollowsLocale reports whether a function is one of those.
func FollowsLocale(f *Function) bool {
	return f == CollationKey || f == LocalizedCase["upper"] || f == LocalizedCase["lower"]
}

type collator struct {
	*collate.Collator
	buffer collate.Buffer
}

func collationKeys(call *Call, args []*vector.Vector, out *vector.Vector) error {
	if out.Len == 0 {
		return nil
	}
	c, _ := remember(call, args[1].Text(0), func(locale string) (*collator, error) {
		return &collator{Collator: collate.New(language.Make(locale))}, nil
	})
	if call.Result.Kind != types.KindArray {
		return writeRows(call, out, func(dst []byte, i int) ([]byte, error) { return c.appendKey(call, dst, args[0].String(i)), nil })
	}
	return Rowwise(func(call *Call, args []any) (any, error) {
		return args[0].(types.Array).Map(func(element any) (any, error) {
			if text, isText := element.(string); isText {
				return string(c.appendKey(call, nil, text)), nil
			}
			return nil, nil
		})
	})(call, args, out)
}

func (c *collator) appendKey(call *Call, dst []byte, text string) []byte {
	call.Meter.Expect(keyBytes * len(text))
	c.buffer.Reset()
	// No weight starts with a zero byte, so the text itself decides only between equal keys.
	return append(append(append(dst, c.KeyFromString(&c.buffer, text)...), 0), text...)
}

// keyBytes is about the memory that a byte of text takes while its key is made.
const keyBytes = 32

func changeCase(newCaser func(language.Tag, ...cases.Option) cases.Caser) total {
	return total(call2(func(call *Call, text, locale string) (string, error) {
		caser, err := remember(
			call,
			strings.Clone(locale),
			func(locale string) (cases.Caser, error) { return newCaser(language.Make(locale)), nil },
		)
		return caser.String(text), err
	}))
}

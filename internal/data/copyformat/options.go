package copyformat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Options are those of one COPY statement.
type Options struct {
	Binary bool
	// Columnar is "arrow" or "parquet" for those formats, which other packages read and write.
	Columnar string
	// Encoding is that of the text and CSV formats. A Writer applies it; a Reader leaves it to its caller.
	Encoding *types.Encoding

	csv, header, matchHeader bool
	delimiter, quote, escape byte
	null                     string
	// forced has the columns of FORCE_QUOTE, FORCE_NULL and FORCE_NOT_NULL, by option. Nil means all.
	forced map[string][]string
}

const binarySignature = "PGCOPY\n\xff\r\n\x00"

// NewOptions checks the options that a statement gives. One with no value, or with *, has nil.
func NewOptions(given map[string][]string) (*Options, error) {
	o := &Options{delimiter: '\t', null: `\N`, quote: '"', forced: map[string][]string{}}
	switch format := strings.Join(given["format"], ""); format {
	case "", "text":
	case "csv":
		o.csv = true
		o.delimiter = ','
		o.null = ""
	case "binary":
		o.Binary = true
	case "arrow", "parquet":
		o.Columnar = format
	default:
		return nil, pgerr.New(pgerr.InvalidParameterValue, `COPY format "%s" not recognized`, format)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := o.set(name, given[name]); err != nil {
			return nil, err
		}
	}
	if o.escape == 0 {
		o.escape = o.quote
	}
	switch {
	case o.delimiter == '\n' || o.delimiter == '\r' || strings.ContainsAny(o.null, "\r\n"):
		return nil, pgerr.New(pgerr.InvalidParameterValue, "COPY delimiter and null cannot use newline or carriage return")
	case o.csv && o.delimiter == o.quote || !o.csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, o.delimiter) >= 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, `COPY delimiter cannot be "%c"`, o.delimiter)
	case strings.IndexByte(o.null, o.delimiter) >= 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "COPY delimiter character must not appear in the NULL specification")
	case o.csv && strings.IndexByte(o.null, o.quote) >= 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "CSV quote character must not appear in the NULL specification")
	}
	return o, nil
}

func (o *Options) set(name string, values []string) error {
	value := strings.Join(values, "")
	upper := strings.ToUpper(name)
	if (o.Binary || o.Columnar != "") && (name == "delimiter" || name == "null" || name == "header") {
		return pgerr.New(pgerr.SyntaxError, "cannot specify %s in %s mode", upper, strings.ToUpper(cmp.Or(o.Columnar, "binary")))
	}
	if !o.csv && (name == "quote" || name == "escape" || strings.HasPrefix(name, "force_")) {
		return pgerr.New(pgerr.FeatureNotSupported, "COPY %s requires CSV mode", upper)
	}
	switch name {
	case "format", "freeze":
	case "null":
		o.null = value
	case "delimiter", "quote", "escape":
		if len(value) != 1 {
			return pgerr.New(pgerr.FeatureNotSupported, "COPY %s must be a single one-byte character", name)
		}
		*map[string]*byte{"delimiter": &o.delimiter, "quote": &o.quote, "escape": &o.escape}[name] = value[0]
	case "header":
		truth, ok := types.ParseBool(value)
		o.matchHeader = value == "match"
		if !ok && !o.matchHeader && values != nil {
			return pgerr.New(pgerr.SyntaxError, `header requires a Boolean value or "match"`)
		}
		o.header = truth || !ok
	case "force_quote", "force_null", "force_not_null":
		o.forced[name] = values
	case "encoding":
		var err error
		o.Encoding, _, err = types.EncodingByName(value)
		return err
	case "default", "on_error", "log_verbosity":
		return pgerr.Unsupported("the COPY option %s", upper)
	default:
		return pgerr.New(pgerr.SyntaxError, `option "%s" not recognized`, name)
	}
	return nil
}

// Check refuses the options that do not suit a COPY's direction or its columns.
func (o *Options) Check(columns []string, from bool) error {
	if o.matchHeader && !from {
		return pgerr.New(pgerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	}
	for _, option := range slices.Sorted(maps.Keys(o.forced)) {
		if option == "force_quote" && from {
			return pgerr.New(pgerr.FeatureNotSupported, "COPY FORCE_QUOTE cannot be used with COPY FROM")
		}
		if option != "force_quote" && !from {
			return pgerr.New(pgerr.InvalidParameterValue, "COPY %s cannot be used with COPY TO", strings.ToUpper(option))
		}
		for _, name := range o.forced[option] {
			if !slices.Contains(columns, name) {
				return pgerr.New(pgerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`, strings.ToUpper(option), name)
			}
		}
	}
	return nil
}

// forces says of each column whether a FORCE option covers it.
func (o *Options) forces(option string, columns []string) []bool {
	listed, given := o.forced[option]
	covered := make([]bool, len(columns))
	for i, column := range columns {
		covered[i] = given && (listed == nil || slices.Contains(listed, column))
	}
	return covered
}

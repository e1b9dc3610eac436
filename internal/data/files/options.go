package files

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// The formats.
const (
	formatParquet = "parquet"
	formatArrow   = "arrow"
	formatCSV     = "csv"
	formatJSON    = "json"
)

// Options override what would be worked out from the files.
type Options struct {
	Format string
	csv.Options
}

// OptionDocs lists the options, for a flag or for OPTIONS (...).
var OptionDocs = [][2]string{
	{"format", "parquet, arrow, csv or json (default by each file's contents)"},
	{"delimiter", `the character between fields, or \t (default whichever of , ; tab | fits)`},
	{"quote", "the character around fields"},
	{"header", "whether the first row names the columns: true or false"},
	{"skip", "the number of lines above the table"},
	{"encoding", "such as windows-1251 (default UTF-8, or what a byte order mark says)"},
	{"trim", "whether to drop the spaces around unquoted values: true or false"},
	{"blank_rows", "what to do with a row of empty cells: keep it as NULLs, or skip it"},
	{"null", "text that stands for NULL"},
	{"decimal", "the decimal mark: . or ,"},
	{"date_format", "the order in dates like 01/02/2024: DMY, MDY, YMD, or a pattern such as DD/MM/YYYY"},
	{"first_year", "the first of the hundred years that a year of two digits can mean, such as 1950"},
}

// Set gives an option its value.
func (o *Options) Set(name, value string) (err error) {
	valid := true
	switch name {
	case "format":
		o.Format = map[string]string{"parquet": formatParquet, "arrow": formatArrow, "feather": formatArrow,
			"csv": formatCSV, "tsv": formatCSV, "json": formatJSON, "jsonl": formatJSON, "ndjson": formatJSON}[strings.ToLower(value)]
		valid = o.Format != ""
	case "delimiter":
		o.Separator, valid = character(value)
	case "quote":
		o.Quote, valid = character(value)
	case "decimal":
		o.Decimal, _ = character(value)
		valid = o.Decimal == '.' || o.Decimal == ','
	case "header":
		o.Header = new(bool)
		*o.Header, valid = types.ParseBool(value)
	case "skip":
		n, err := strconv.Atoi(value)
		o.Skip = &n
		valid = err == nil && n >= 0
	case "encoding":
		o.Encoding = value
		_, err = types.FileEncoding(cmp.Or(value, "UTF-8"))
	case "trim":
		o.Trim = new(bool)
		*o.Trim, valid = types.ParseBool(value)
	case "blank_rows":
		o.KeepBlankRows = new(value == "keep")
		valid = value == "keep" || value == "skip"
	case "first_year":
		year, err := strconv.Atoi(value)
		o.FirstYear = year
		valid = err == nil && 1000 <= year && year <= 9900
	case "null":
		o.Null = value
	case "date_format":
		o.DateOrder, err = csv.ParseDateOrder(value)
	default:
		names := []string{"path"}
		for _, option := range OptionDocs {
			names = append(names, option[0])
		}
		return pgerr.New(pgerr.InvalidParameterValue, "invalid option %q", name).WithHint("The options are %s.", strings.Join(names, ", "))
	}
	if !valid {
		return pgerr.New(pgerr.InvalidParameterValue, "invalid value %q for option %q", value, name)
	}
	return err
}

func character(text string) (byte, bool) {
	if text == `\t` || text == "tab" {
		return '\t', true
	}
	if len(text) != 1 {
		return 0, false
	}
	return text[0], text[0] != '\n' && text[0] != '\r'
}

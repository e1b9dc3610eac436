package files

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// inference is what all of some files say of their columns.
type inference struct {
	surveys []*survey
	names   []string
	shapes  map[string]*shape
	// stated is the spelling of dates and numbers that the user gave. usual is the spelling on which the columns with
	// unambiguous values agree.
	stated csv.Spelling
	usual  csv.Usage
	// columns are set once Columns has returned them.
	columns []catalog.Column
}

func (s *Set) infer(ctx context.Context) (*inference, error) {
	if s.inferred != nil {
		return s.inferred, nil
	}
	surveys := make([]*survey, len(s.files))
	// Local files need no rounds, in each of which the workers wait for the slowest.
	round := len(s.files)
	if s.hasObjects() {
		round = scheduler.MostAtOnce
	}
	for first := 0; first < len(s.files); first += round {
		files := s.files[first:min(first+round, len(s.files))]
		s.fetchAhead(ctx, files)
		s.surveyAhead(ctx, files)
		err := scheduler.Each(ctx, s.threads(), len(files), func(ctx context.Context, _, i int) (err error) {
			surveys[first+i], err = s.survey(ctx, files[i])
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	s.adopt(surveys)
	return s.inferred, nil
}

func (s *Set) adopt(surveys []*survey) {
	for _, v := range surveys {
		s.tellNotices(v)
	}
	s.inferred = s.merge(surveys)
}

func (s *Set) merge(surveys []*survey) *inference {
	n := &inference{surveys: surveys, shapes: map[string]*shape{}}
	n.stated = csv.Spelling{Decimal: s.Options.Decimal, Order: s.Options.DateOrder, FirstYear: s.Options.FirstYear}
	var commaSeparated bool
	for _, v := range surveys {
		commaSeparated = commaSeparated || v.format == formatJSON || v.layout != nil && v.layout.Separator == ',' && len(v.names) > 1
		n.usual.Semicolons = n.usual.Semicolons || v.layout != nil && v.layout.Separator == ';' && len(v.names) > 1
		for i, name := range v.names {
			if n.shapes[name] == nil {
				n.names = append(n.names, name)
				n.shapes[name] = &shape{}
			}
			if v.shapes != nil {
				n.shapes[name].merge(v.shapes[i], v.path)
			}
		}
	}
	decimals := map[byte]bool{}
	orders := map[csv.DateOrder]bool{}
	for _, shape := range n.shapes {
		own := shape.Settled(n.usual.Semicolons)
		decimals[own.Decimal] = true
		orders[own.Order] = true
	}
	if decimals[','] && !decimals['.'] {
		n.usual.Decimal = ','
	} else if !decimals[','] && (decimals['.'] || commaSeparated) {
		n.usual.Decimal = '.'
	}
	if orders[csv.DMY] && !orders[csv.MDY] {
		n.usual.Order = csv.DMY
	} else if orders[csv.MDY] && !orders[csv.DMY] {
		n.usual.Order = csv.MDY
	}
	return n
}

func (n *inference) spelling(name string, t types.Type) (csv.Spelling, error) {
	return n.shapes[name].Spelling(name, t, n.stated, n.usual)
}

// Usage returns how the files spell dates and numbers, as far as their values show. Call Columns first.
func (s *Set) Usage() csv.Usage { return s.inferred.usual }

// Columns reads all the files, and returns columns that hold every value of theirs.
func (s *Set) Columns(ctx context.Context) (columns []catalog.Column, err error) {
	n, err := s.infer(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkHeaders(n); err != nil {
		return nil, err
	}
	for _, name := range n.names {
		if t, stated := s.Types[name]; stated {
			columns = append(columns, catalog.Column{Name: name, Type: t})
			continue
		}
		field, err := s.fieldOf(n, name)
		if err == nil {
			_, err = n.spelling(name, field.Type)
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, catalog.Column{Name: name, Type: field.Type, Stored: field})
	}
	if len(columns) == 0 {
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "there is no column to make a table of, as %s", s.describeEmpty())
	}
	for _, key := range s.keys {
		if n.shapes[key] != nil {
			continue
		}
		var evidence csv.Evidence
		for _, f := range s.files {
			evidence.Observe(f.folders[key], 0)
		}
		t := evidence.Type(key, '.', '.')
		_, err := evidence.Spelling(key, t, n.stated, csv.Usage{})
		isFraction := t.Category() == types.CategoryNumeric && !t.IsInteger()
		if err != nil || evidence.Settled(true) != (csv.Usage{}) || isFraction || isNumbered(key) {
			t = types.Text
		}
		if stated, found := s.Types[key]; found {
			t = stated
		}
		columns = append(columns, catalog.Column{Name: key, Type: t})
	}
	n.columns = columns
	return columns, nil
}

// checkHeaders fails if each of two CSV files has a column that the other lacks, as when one has been renamed.
func (s *Set) checkHeaders(n *inference) error {
	var widest *survey
	for _, v := range n.surveys {
		if v.layout != nil && (widest == nil || len(v.names) > len(widest.names)) {
			widest = v
		}
	}
	for _, v := range n.surveys {
		if v.layout != nil && slices.ContainsFunc(v.names, func(name string) bool { return !slices.Contains(widest.names, name) }) {
			return v.fail(pgerr.New(pgerr.BadCopyFileFormat, "its header does not match that of an earlier or wider file").
				WithDetail("It has %s, and %s has %s.", strings.Join(v.names, ", "), widest.path, strings.Join(widest.names, ", ")).
				WithHint("Give the columns the same names. If the files have no header, give --header=false (or the option header)."))
		}
	}
	if widest != nil && widest.layout.MayLackHeader {
		s.notice("%s has only text, and its first row is taken for the header; --header=false (or the option header) reads it as data",
			widest.path)
	}
	return nil
}

func isNumbered(key string) bool { return strings.TrimRight(key, "0123456789") == "dir" }

func (s *Set) describeEmpty() string {
	switch len(s.files) {
	case 0:
		return "no data file was found"
	case 1:
		return s.files[0].path + " is empty"
	}
	return "the files are empty"
}

// fieldOf takes a column's type from the Parquet or Arrow files that have it, or else from its text.
func (s *Set) fieldOf(n *inference, name string) (field *parquet.Field, err error) {
	for _, v := range n.surveys {
		i := slices.Index(v.names, name)
		if i < 0 || v.fields == nil {
			continue
		}
		if next := &v.fields[i]; field == nil || widens(field.Type, next.Type) {
			field = next
		} else if !field.Type.Equal(next.Type) && !widens(next.Type, field.Type) {
			return nil, v.fail(
				pgerr.New(pgerr.DatatypeMismatch, "column %q is of type %s, and of type %s in an earlier file", name, next.Type, field.Type),
			)
		}
	}
	if field != nil {
		return field, nil
	}
	shape := n.shapes[name]
	if x := shape.Spoiler; shape.IsMostlyTyped() && x.Text != "" {
		s.notice("column %q is text because of %.40q in %s, line %d; most of its values are numbers or dates", name, x.Text, x.File, x.Line)
	}
	field = new(shape.field(name, n.stated.Decimal, n.usual.Decimal, true))
	switch x, isText := shape.Spoiler, field.Type.Kind == types.KindText; {
	case shape.Typed == 0 && numberWithUnit.MatchString(x.Text):
		s.notice("column %q is text, as its numbers have a unit: %.40q in %s, line %d", name, x.Text, x.File, x.Line)
	case isText && shape.MayBeVersions(name):
		s.notice("column %q is text, as its values may be versions, of which 1.10 is not 1.1; --type %[1]s=numeric reads numbers", name)
	case isText && shape.MayBeCodes():
		s.notice("column %q is text, as values such as (415) or +44 may be codes; --type %[1]s=bigint reads numbers", name)
	case field.Type.Category() == types.CategoryNumeric && shape.HasWholeDigits(serialDateDigits) && dateName.MatchString(name):
		s.notice("column %q holds numbers; if they are a spreadsheet's serial dates, date '1899-12-30' + %s::int gives the day", name, name)
	}
	return field, nil
}

const serialDateDigits = 5

var (
	numberWithUnit = regexp.MustCompile(`^-?(\p{Sc} ?[\d.,]+|[1-9][\d.,]*( ?[%\p{Sc}]| \pL{1,3}))$`)
	dateName       = regexp.MustCompile(`(^|_)(date|day|time)|(^|_)(ts|at|on)$|(birth|start|end|due|order|ship)(date|day)`)
)

func widens(from, to types.Type) bool {
	fromPrecision, fromScale, _ := from.PrecisionScale()
	toPrecision, toScale, _ := to.PrecisionScale()
	return from.Kind == types.KindInt4 && to.Kind == types.KindInt8 || from.Kind == types.KindFloat4 && to.Kind == types.KindFloat8 ||
		from.IsInteger() && to.Kind == types.KindFloat8 ||
		from.Kind == types.KindNumeric && to.Kind == types.KindNumeric && fromScale <= toScale && fromPrecision-fromScale <= toPrecision-toScale
}

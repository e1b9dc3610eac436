package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// survey is what one pass over a file finds. It never changes.
type survey struct {
	*file
	format string
	rows   int64
	// names are plain. A CSV file that is not labelled has no header.
	names    []string
	labelled bool

	footer *parquet.Footer
	fields []parquet.Field

	// isSample says that only the start of a text file was read. textBytes is the size of the text that was.
	isSample  bool
	textBytes int64

	encoding string
	layout   *csv.Layout
	// keys has the column of each key in a JSON file's objects.
	keys map[string]int
	// notices are for whoever reads the file's rows.
	notices []string
	// shapes has one for each column of a text file.
	shapes []*shape
}

func (s *Set) surveyKey(f *file) storage.Key {
	o := s.Options
	return storage.Key{Kind: "survey", File: fmt.Sprintf("%q %q %d %d %q %q %s %s %s %s %d", f.identity(), o.Format, o.Separator, o.Quote,
		o.Encoding, o.Null, show(o.Header), show(o.Skip), show(o.Trim), show(o.KeepBlankRows), s.surveyedBytes())}
}

func (s *Set) survey(ctx context.Context, f *file) (*survey, error) {
	found, err := storage.Get(ctx, s.Caches.Metadata, s.surveyKey(f), func() (*survey, int64, error) {
		v := &survey{file: f, format: s.Options.Format, encoding: s.Options.Encoding, labelled: true}
		err := s.fillSurvey(ctx, v)
		return v, int64(512 * (1 + len(v.names))), err
	})
	if err != nil {
		return nil, f.fail(err)
	}
	// The cached survey may come from a table with another root folder, where the file's folder columns differ.
	v := *found
	v.file = f
	return &v, nil
}

func show[T any](p *T) string {
	if p == nil {
		return "unset"
	}
	return fmt.Sprint(*p)
}

// notice notes something that the file's reader is to be told.
func (v *survey) notice(format string, args ...any) {
	v.notices = append(v.notices, fmt.Sprintf(format, args...))
}

// tellNotices passes on what the survey of a file noted.
func (s *Set) tellNotices(v *survey) {
	for _, text := range v.notices {
		s.notice("%s", text)
	}
}

// isParquet goes by the stated format, and otherwise by the file's name or first bytes.
func (s *Set) isParquet(ctx context.Context, f *file) bool {
	if s.Options.Format != "" || strings.HasPrefix(extension(f.path), ".parq") {
		return cmp.Or(s.Options.Format, formatParquet) == formatParquet
	}
	return f.mayHideFormat() && f.startsWith(ctx, "PAR1")
}

// setFields records the columns of a Parquet or an Arrow file.
func (v *survey) setFields(fields []parquet.Field) {
	v.fields = fields
	for _, field := range fields {
		v.names = append(v.names, field.Name)
	}
	v.names, _ = csv.PlainNames(v.names)
}

func (s *Set) fillSurvey(ctx context.Context, v *survey) error {
	if s.isParquet(ctx, v.file) {
		v.format = formatParquet
		return s.surveyParquet(ctx, v)
	}
	if s.isArrow(ctx, v.file) {
		v.format = formatArrow
		return surveyArrow(ctx, v)
	}
	return s.surveyText(ctx, v)
}

// surveyText reads a text file for its columns: all of it, unless the set is guessing.
func (s *Set) surveyText(ctx context.Context, v *survey) error {
	in, handle, err := v.open(ctx, s.Progress)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // nothing was written
	sample, err := in.Sample()
	if err != nil {
		return err
	}
	start := bytes.TrimLeft(sample, " \t\r\n[")
	isJSON := strings.Contains(extension(v.path), "json") || bytes.HasPrefix(start, []byte("{"))
	if v.format == formatJSON || v.format == "" && isJSON {
		v.format = formatJSON
	} else {
		v.format = formatCSV
		v.layout, err = csv.Sniff(sample, s.Options.Options)
		if v.layout == nil {
			return err
		}
	}
	pass := &textPass{survey: v, null: s.Options.Null, in: in, tally: v.newTally()}
	pass.start(ctx, max(1, s.threads()/max(len(s.files), 1)), s.Memory, s.chunkBytes())
	defer pass.close()
	for !pass.hasEnded && pass.tally.bytes < s.surveyedBytes() {
		if _, err := pass.next(); err != nil {
			return err
		}
	}
	v.isSample = !pass.hasEnded
	return s.conclude(v, pass.tally)
}

func (v *survey) newTally() *tally {
	if v.layout == nil {
		return newTally(0)
	}
	return newTally(len(v.layout.Names))
}

// conclude completes the survey of a text file.
func (s *Set) conclude(v *survey, t *tally) error {
	v.rows = t.rows
	v.textBytes = t.bytes
	if v.format == formatCSV {
		return s.concludeCSV(v, t)
	}
	v.nameKeys(t)
	return nil
}

// open returns a text file's contents as UTF-8.
func (v *survey) open(ctx context.Context, progress func(int64)) (*csv.Text, io.Closer, error) {
	handle, err := v.openContents(ctx)
	if err != nil {
		return nil, nil, err
	}
	var text *csv.Text
	in, err := csv.Decompress(watched{ctx, io.NewSectionReader(handle, 0, math.MaxInt64), progress})
	if err == nil {
		text, err = csv.Decode(in, v.encoding)
	}
	if err != nil {
		_ = handle.Close() // nothing was written
		return nil, nil, err
	}
	return text, handle, nil
}

// watched is a reader that can be canceled and reports its progress.
type watched struct {
	ctx      context.Context
	r        io.Reader
	progress func(int64)
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.r.Read(p)
	if w.progress != nil {
		w.progress(int64(n))
	}
	return n, err
}

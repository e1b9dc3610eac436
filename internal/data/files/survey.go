package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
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

	encoding string
	layout   *csv.Layout
	// keys has the column of each key in a JSON file's objects.
	keys map[string]int
	// notices are for whoever reads the file's rows.
	notices []string
	// shapes has one for each column of a text file.
	shapes []*shape
}

func (s *Set) survey(ctx context.Context, f *file) (*survey, error) {
	o := s.Options
	key := storage.Key{Kind: "survey", File: fmt.Sprintf("%q %q %d %d %q %q %s %s %s %s", f.identity(), o.Format, o.Separator, o.Quote,
		o.Encoding, o.Null, show(o.Header), show(o.Skip), show(o.Trim), show(o.KeepBlankRows))}
	found, err := storage.Get(ctx, s.Caches.Metadata, key, func() (*survey, int64, error) {
		v := &survey{file: f, format: o.Format, encoding: o.Encoding, labelled: true}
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
func (s *Set) isParquet(f *file) bool {
	if s.Options.Format != "" || strings.HasPrefix(extension(f.path), ".parq") {
		return cmp.Or(s.Options.Format, formatParquet) == formatParquet
	}
	return f.startsWith("PAR1")
}

func (f *file) startsWith(magic string) bool {
	handle, err := os.Open(f.path)
	if err != nil {
		return false // Reading it as text reports why.
	}
	defer func() { _ = handle.Close() }() // nothing was written
	start := make([]byte, len(magic))
	_, err = io.ReadFull(handle, start)
	return err == nil && string(start) == magic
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
	if s.isParquet(v.file) {
		v.format = formatParquet
		return s.surveyParquet(ctx, v)
	}
	if s.isArrow(v.file) {
		v.format = formatArrow
		return surveyArrow(v)
	}
	return v.read(ctx, s.Progress, func(in *bufio.Reader) error {
		sample, err := in.Peek(csv.SampleBytes)
		if err != nil && err != io.EOF {
			return err
		}
		start := bytes.TrimLeft(sample, " \t\r\n[")
		isJSON := strings.Contains(extension(v.path), "json") || bytes.HasPrefix(start, []byte("{"))
		if v.format == formatJSON || v.format == "" && isJSON {
			v.format = formatJSON
			return v.surveyJSON(in)
		}
		v.format = formatCSV
		return s.surveyCSV(v, sample, in)
	})
}

// open returns a text file's contents as UTF-8.
func (v *survey) open(ctx context.Context, progress func(int64)) (*bufio.Reader, io.Closer, error) {
	handle, err := os.Open(v.path)
	if err != nil {
		return nil, nil, err
	}
	in, err := csv.Decompress(watched{ctx, handle, progress})
	if err == nil {
		in, err = csv.Decode(in, v.encoding)
	}
	if err != nil {
		_ = handle.Close() // nothing was written
		return nil, nil, err
	}
	return in, handle, nil
}

func (v *survey) read(ctx context.Context, progress func(int64), consume func(*bufio.Reader) error) error {
	in, handle, err := v.open(ctx, progress)
	if err != nil {
		return err
	}
	err = consume(in)
	return cmp.Or(err, handle.Close())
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

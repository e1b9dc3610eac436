package files

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// Read passes on all the files' rows, in order, as those of a table. A column that a file lacks takes
// its default, and one that the table lacks is an error. A timestamp whose column has an Exact twin
// comes in nanoseconds.
func (s *Set) Read(ctx context.Context, columns []catalog.Column, consume func(*vector.Batch) error) error {
	s.isStored = true
	n, err := s.infer(ctx)
	if err != nil {
		return err
	}
	bindings, err := s.bindAll(n, columns)
	if err != nil {
		return err
	}
	s.startReading(columns, bindings)
	consume = checkingPrecision(columns, consume)
	unread := s.files
	for _, b := range bindings {
		unread = unread[slices.Index(unread, b.file):]
		s.fetchAhead(ctx, unread)
		consume := s.withDefaults(b, consume)
		switch b.format {
		case formatParquet:
			err = b.readAhead(func(pass func(*vector.Batch) error) error { return s.readParquet(ctx, b, pass) }, consume)
		case formatArrow:
			err = s.readArrow(ctx, b, consume)
		default:
			err = s.readText(ctx, b, n, consume)
		}
		if err != nil {
			return err
		}
	}
	return s.confirmGuess(ctx)
}

// withDefaults computes the defaults of the columns that a file lacks, before it passes a batch on.
func (s *Set) withDefaults(b *binding, consume func(*vector.Batch) error) func(*vector.Batch) error {
	var computed []int
	b.columns = slices.Clone(b.columns)
	for i, column := range b.columns {
		if column.Computed != nil && b.sources[i] < 0 && !slices.Contains(s.keys, csv.PlainName(column.Name)) {
			computed = append(computed, i)
			b.columns[i].NotNull = false // It is read as NULL.
		}
	}
	return func(batch *vector.Batch) error {
		for _, i := range computed {
			column := b.columns[i]
			if takesNanos(column) {
				return pgerr.Unsupported("loading the computed default of column %q, which holds nanoseconds,", column.Name)
			}
			batch = &vector.Batch{Len: batch.Len, Columns: slices.Clone(batch.Columns)}
			batch.Columns[i] = new(vector.Vector)
			if err := s.Defaults(batch.Columns[i], column, batch.Len); err != nil {
				return err
			}
		}
		return consume(batch)
	}
}

// bindAll returns a binding for each file that is not empty.
func (s *Set) bindAll(n *inference, columns []catalog.Column) (bindings []*binding, _ error) {
	if err := s.checkTypes(columns); err != nil {
		return nil, err
	}
	for _, v := range n.surveys {
		if v.names == nil {
			continue
		}
		b, err := s.bind(v, columns)
		if err == nil {
			err = s.checkComplete(b)
		}
		if err != nil {
			return nil, err
		}
		bindings = append(bindings, b)
	}
	if len(bindings) == 0 {
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "there is nothing to read, as %s", s.describeEmpty())
	}
	return bindings, nil
}

// checkTypes fails unless each type that the user stated is that of a column.
func (s *Set) checkTypes(columns []catalog.Column) error {
	for _, name := range slices.Sorted(maps.Keys(s.Types)) {
		i := slices.IndexFunc(columns, func(c catalog.Column) bool { return csv.PlainName(c.Name) == name })
		if i < 0 {
			return pgerr.New(pgerr.UndefinedColumn, "--type names column %q, which the table does not have", name)
		}
		if !columns[i].Type.Equal(s.Types[name]) {
			return pgerr.New(pgerr.DatatypeMismatch, "column %q exists with type %s, not %s", name, columns[i].Type, s.Types[name]).
				WithHint("Leave --type out, import into a new table, or change the column with ALTER TABLE ... ALTER COLUMN ... TYPE.")
		}
	}
	return nil
}

func (s *Set) checkComplete(b *binding) error {
	for i, name := range b.names {
		if !slices.Contains(b.sources, i) {
			return b.fail(
				pgerr.New(pgerr.UndefinedColumn, "the table has no column %q", name).
					WithHint("Add it with ALTER TABLE ... ADD COLUMN, or remove it from the file."),
			)
		}
	}
	for i, column := range b.columns {
		if b.sources[i] >= 0 || slices.Contains(s.keys, csv.PlainName(column.Name)) {
			continue
		}
		if column.NotNull && !column.HasDefault() {
			return b.fail(pgerr.New(pgerr.NotNullViolation, "it has no column %q, which is NOT NULL", column.Name))
		}
		s.notice("%s has no column %q, which takes its default", b.path, column.Name)
	}
	return nil
}

func (s *Set) readText(ctx context.Context, b *binding, n *inference, consume func(*vector.Batch) error) error {
	r, err := s.openText(ctx, b, n, s.threads(), s.Memory)
	if err != nil {
		return err
	}
	defer r.close()
	batch := &vector.Batch{}
	for _, column := range b.columns {
		batch.Columns = append(batch.Columns, vector.New(column.Type))
	}
	for {
		err := r.fill(batch)
		if err := cmp.Or(s.reviewGuess(ctx, r.pass, batch.Len == 0), err); err != nil || batch.Len == 0 {
			return err
		}
		for i, column := range b.columns {
			v := batch.Columns[i]
			if column.Exact != 0 && column.Type.IsTimestamp() {
				v.Ints = slices.Clone(v.Ints)
				for row, micros := range v.Ints {
					var fits bool
					v.Ints[row], fits = types.MulInt64(micros, 1000)
					if !fits && !v.IsNull(row) {
						return b.fail(
							pgerr.New(pgerr.DatetimeFieldOverflow, "a timestamp is out of range for column %q, which holds nanoseconds", column.Name),
						)
					}
				}
			}
		}
		if err := consume(batch); err != nil {
			return err
		}
	}
}

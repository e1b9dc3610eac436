package eval

import (
	"errors"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// divider computes a batch in parts if the results of its functions would take too much memory at once, as when each of
// 2,048 rows makes a megabyte. Nearly every batch is one part.
type divider struct {
	meter *meter.Meter
	// mostRows is the size of the next part, or 0 until a batch has had to be divided.
	mostRows int
}

// each calls compute for consecutive parts of the given rows of a batch, or of all for nil. A call that fails with
// ErrDivide is made again with fewer rows, and one that succeeds is followed by a call of use.
func (d *divider) each(b *vector.Batch, rows []uint32, compute func(rows []uint32) error, use func(isWhole bool) error) error {
	const shrinkage = 8
	defer d.meter.End()
	n := count(b, rows)
	for from := 0; from < n; {
		part := rows
		size := n - from
		if d.mostRows > 0 {
			size = min(size, d.mostRows)
		}
		if size < n {
			part = orAll(b, rows)[from : from+size]
		}
		d.meter.Begin(size > 1)
		err := compute(part)
		if errors.Is(err, meter.ErrDivide) {
			d.mostRows = max(size/shrinkage, 1)
			continue
		}
		if err == nil {
			err = use(size == n)
		}
		if err != nil {
			return err
		}
		if size == d.mostRows && d.meter.HasRoom() {
			d.mostRows *= 2
		}
		from += size
	}
	return nil
}

// join adds the results of a part to those of the parts before, which are nil at first, and returns them.
func (d *divider) join(joined, part *vector.Vector) (*vector.Vector, error) {
	if joined == nil {
		joined = vector.New(part.Type)
	}
	return joined, d.meter.Keep(joined.Retain(part, nil))
}

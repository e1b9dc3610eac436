package catalog

import (
	"fmt"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// ComputedDefault is a column's default that is computed for each row. Its JSON is part of the stored formats.
type ComputedDefault struct {
	// SQL is an expression, unless the values come from the column's own Sequence.
	SQL      string    `json:"sql,omitempty"`
	Sequence *Sequence `json:"sequence,omitempty"`
	// Identity is pg_attribute.attidentity: "a" for GENERATED ALWAYS, "d" for BY DEFAULT, and else empty.
	Identity string `json:"identity,omitempty"`
}

// Sequence hands out numbers, each only once. Its JSON is part of the stored formats.
type Sequence struct {
	// ID is new whenever the sequence is defined or altered, and Resets counts the calls of setval since. So a gateway can
	// tell whether the numbers that it has reserved still hold.
	ID     string `json:"id"`
	Resets int64  `json:"resets,omitempty"`

	Type      TypeID `json:"type"`
	Start     int64  `json:"start"`
	Increment int64  `json:"increment"`
	Min       int64  `json:"min"`
	Max       int64  `json:"max"`
	Cycle     bool   `json:"cycle,omitempty"`

	// Last is the last number that has been reserved if IsCalled, and else the first that will be.
	Last     int64 `json:"last"`
	IsCalled bool  `json:"called,omitempty"`

	// Holder is the relation that stores it, and Name its own in that schema.
	Holder Name   `json:"-"`
	Name   string `json:"-"`
}

// Reserve takes at least one of the next numbers, and at most so many.
func (q *Sequence) Reserve(most int64) (first, count int64, _ error) {
	first = q.Last
	switch {
	case !q.IsCalled:
	case q.stepsAfter(q.Last) > 0:
		first += q.Increment
	case q.Cycle && q.Increment > 0:
		first = q.Min
	case q.Cycle:
		first = q.Max
	case q.Increment > 0:
		return 0, 0, pgerr.New(pgerr.SequenceLimitExceeded, `nextval: reached maximum value of sequence "%s" (%d)`, q.Name, q.Max)
	default:
		return 0, 0, pgerr.New(pgerr.SequenceLimitExceeded, `nextval: reached minimum value of sequence "%s" (%d)`, q.Name, q.Min)
	}
	count = int64(min(q.stepsAfter(first), uint64(most-1))) + 1
	q.Last = first + (count-1)*q.Increment
	q.IsCalled = true
	return first, count, nil
}

// stepsAfter counts the numbers between one and the sequence's end. The differences may need all 64 bits.
func (q *Sequence) stepsAfter(number int64) uint64 {
	if q.Increment > 0 {
		return uint64(q.Max-number) / uint64(q.Increment)
	}
	return uint64(number-q.Min) / uint64(-q.Increment)
}

// IsValid reports whether a stored sequence can be used.
func (q *Sequence) IsValid() bool { return q.Increment != 0 && q.Min <= q.Last && q.Last <= q.Max }

// OwnSequence returns the sequence of a serial or an identity column, or nil.
func (c Column) OwnSequence() *Sequence {
	if c.Computed == nil {
		return nil
	}
	return c.Computed.Sequence
}

// HasDefault reports whether a write that gives a column no value stores anything but NULL.
func (c Column) HasDefault() bool { return c.Default != nil || c.Computed != nil }

// Identity is that of Computed.
func (c Column) Identity() string {
	if c.Computed == nil {
		return ""
	}
	return c.Computed.Identity
}

// NameAfter tells a column's sequence where it is. Its name follows those of the table and the column.
func (q *Sequence) NameAfter(table Name, column string) {
	q.Holder = table
	q.Name = types.CutName(table.Relation + "_" + column + "_seq")
}

// SequenceStep changes a sequence's state. isShared says that the change is committed at once, and so that numbers which
// it reserves may be kept for later transactions. It may be called again with a later state.
type SequenceStep func(q *Sequence, isShared bool) error

// ViewOfSequence returns a view that stores a sequence, and shows its state as PostgreSQL does.
func ViewOfSequence(view View, q *Sequence) *View {
	view.Sequence = q
	view.DefaultSchema = view.ViewName.Schema
	view.ViewColumns = []Column{
		{Name: "last_value", Type: types.Int8},
		{Name: "log_cnt", Type: types.Int8},
		{Name: "is_called", Type: types.Bool},
	}
	view.SQL = fmt.Sprintf("SELECT '%d'::bigint, 0::bigint, %t", q.Last, q.IsCalled)
	return &view
}

// Sequences is a function.Env that can use them.
type Sequences interface {
	// NextValues fills a slice with the next numbers.
	NextValues(sequence *Sequence, numbers []int64) error
	SetValue(sequence *Sequence, number int64, isCalled bool) error
	// LastValue returns the last number that the connection has taken from a sequence, or from any for nil.
	LastValue(sequence *Sequence) (int64, error)
}

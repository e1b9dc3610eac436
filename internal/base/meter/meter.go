package meter

import (
	"context"
	"errors"

	"github.com/pggateway/pggateway/internal/base/memory"
)

// Budget is the statement that work is done for.
type Budget interface {
	Context() context.Context
	Account() *memory.Account
}

// Meter counts the steps and the bytes of some work on one goroutine. Counting is an addition and a comparison: the
// budget is consulted only when a count passes a threshold. A nil Meter counts nothing.
//
// When the budget says no, the counting methods panic, and Catch turns that into the error. So the innermost loop of a
// function needs no error path in order to be stopped.
type Meter struct {
	budget Budget
	// ctx is the budget's, from the first time that it is needed until End.
	ctx   context.Context
	steps int
	// made counts bytes since Begin, and kept those of earlier parts of the work.
	made, kept int64
	// allowed is how many bytes may be made before the budget is asked again, and reserved what it has given.
	allowed, reserved int64
	isDivisible       bool
}

const (
	// stepsPerLook is how many steps pass between two looks at the context. A step is a few nanoseconds of work.
	stepsPerLook = 1 << 16
	// RowSteps stands for a row whose cost is not known.
	RowSteps = stepsPerLook / 16
	// freeBytes is how much may be made without asking. The server leaves room for that much on each thread.
	freeBytes = 1 << 20
)

// ErrDivide stops divisible work that would make too much at once. The caller does it again in smaller parts.
var ErrDivide = errors.New("the results of a batch are too large to be computed at once")

// New returns a meter for a statement, or nil if env is not a Budget.
func New(env any) *Meter {
	if budget, ok := env.(Budget); ok {
		return &Meter{budget: budget, allowed: freeBytes}
	}
	return nil
}

// Begin starts a part of the work, which forgets what the last part made. isDivisible says that it is of several rows.
func (m *Meter) Begin(isDivisible bool) {
	if m != nil {
		m.made = 0
		m.allowed = freeBytes
		m.isDivisible = isDivisible
	}
}

// End gives back the memory, once the results have been handed on.
func (m *Meter) End() {
	if m == nil {
		return
	}
	if m.reserved > 0 {
		m.budget.Account().Release(m.reserved)
	}
	*m = Meter{budget: m.budget, steps: m.steps, allowed: freeBytes}
}

// Optionally runs work that the caller can do without. If that would make too much, it fails with ErrDivide.
func (m *Meter) Optionally(work func()) {
	if m == nil {
		work()
		return
	}
	made, isDivisible := m.made, m.isDivisible
	m.Begin(true)
	work()
	m.Begin(isDivisible)
	m.made = made
}

// stop is what the counting methods panic with.
type stop struct{ err error }

// Catch must be deferred by whatever calls code that counts. It sets *err if that code was stopped.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case stop:
		*err = cause.err
	default:
		panic(cause)
	}
}

// Step counts steps, and stops the work if the statement was canceled or has timed out.
func (m *Meter) Step(steps int) {
	if m != nil {
		m.steps += steps
		if m.steps >= stepsPerLook {
			m.look()
		}
	}
}

func (m *Meter) look() {
	m.steps = 0
	if m.ctx == nil {
		m.ctx = m.budget.Context()
	}
	if m.ctx != nil && m.ctx.Err() != nil {
		panic(stop{m.ctx.Err()})
	}
}

// Make counts bytes that stay in use until this part of the work ends.
func (m *Meter) Make(bytes int) {
	if m != nil {
		m.made += int64(bytes)
		if m.made > m.allowed {
			m.allow(0)
		}
	}
}

// Expect stops the work unless there is room for so many bytes more. It counts nothing, so it is for what is about to be
// made, and for what is needed only while one value is computed.
func (m *Meter) Expect(bytes int) {
	if m != nil && m.made+int64(bytes) > m.allowed {
		m.allow(int64(bytes))
	}
}

// Prefer has divisible work divided if so many bytes more would be too much for one part. It is for a rough guess, which
// must not fail a statement.
func (m *Meter) Prefer(bytes int) {
	if m != nil && m.isDivisible && m.made+int64(bytes) > m.partBytes() {
		panic(stop{ErrDivide})
	}
}

// Keep counts bytes that stay in use until End.
func (m *Meter) Keep(bytes int64) error {
	if m == nil {
		return nil
	}
	m.kept += bytes
	return m.reserve(m.made)
}

// HasRoom reports whether a part twice as large as this one is likely to be allowed.
func (m *Meter) HasRoom() bool { return m == nil || 4*m.allowed <= m.partBytes() }

func (m *Meter) partBytes() int64 {
	const least, most = 4 * freeBytes, 16 << 20
	return min(max(m.budget.Account().Limit()/32, least), most)
}

func (m *Meter) allow(more int64) {
	m.Prefer(int(more))
	m.look()
	// Asking for a little more keeps the requests few.
	wanted := m.made + more + freeBytes/2
	err := m.reserve(wanted)
	switch {
	case err == nil:
		m.allowed = wanted
	case m.isDivisible:
		panic(stop{ErrDivide})
	default:
		panic(stop{err})
	}
}

func (m *Meter) reserve(made int64) error {
	more := m.kept + made - freeBytes - m.reserved
	if more <= 0 {
		return nil
	}
	err := m.budget.Account().Reserve(more, "a function's result")
	if err == nil {
		m.reserved += more
	}
	return err
}

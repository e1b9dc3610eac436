package operators

import (
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/profile"
)

// reservation is the memory that one operator holds. It is safe for concurrent use.
type reservation struct {
	owner   *execution
	purpose string
	held    atomic.Int64
	// metrics are those of the operator's node.
	metrics *profile.Metrics
}

func (e *execution) reserve(purpose string, metrics *profile.Metrics) *reservation {
	return &reservation{owner: e, purpose: purpose, metrics: metrics}
}

// need takes memory that the operator cannot do without, and waits for it if other queries have it.
func (r *reservation) need(bytes int64) error {
	err := r.owner.Memory.Reserve(bytes, r.purpose)
	if err == nil {
		r.count(bytes)
	}
	return err
}

// shouldSpill reports whether the operator should spill instead of taking more bytes.
func (r *reservation) shouldSpill(bytes int64) bool {
	held, most := r.held.Load(), r.owner.OperatorMemory
	return most > 0 && held+bytes > most || r.owner.Memory.ShouldSpill(held, bytes)
}

// take is need for an operator that can spill instead.
func (r *reservation) take(bytes int64) bool { return !r.shouldSpill(bytes) && r.need(bytes) == nil }

// charge counts the little that an operator must hold even when it spills, such as one batch.
func (r *reservation) charge(bytes int64) {
	r.count(bytes)
	r.owner.Memory.Charge(bytes)
}

// give returns part of what is held.
func (r *reservation) give(bytes int64) {
	r.count(-bytes)
	r.owner.Memory.Release(bytes)
}

func (r *reservation) release() {
	bytes := r.held.Swap(0)
	r.metrics.Hold(-bytes)
	r.owner.Memory.Release(bytes)
}

func (r *reservation) count(bytes int64) {
	r.held.Add(bytes)
	r.metrics.Hold(bytes)
}

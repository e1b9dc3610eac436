package rewrite

import (
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Rewriter is what the rules share while they rewrite one query.
type Rewriter struct {
	// IDs numbers the columns, CTEs and runtime filters that rules add.
	IDs plan.IDs
	// Env is what constants are folded in.
	Env function.Env
	// Failure is the first error in reading metadata. The rules carry on with defaults after it.
	Failure error
}

// Fail records an error, unless there has been one already. err may be nil.
func (r *Rewriter) Fail(err error) {
	if r.Failure == nil {
		r.Failure = err
	}
}

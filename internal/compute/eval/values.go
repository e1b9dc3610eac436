package eval

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

type column struct {
	index int
	out   vector.Vector
}

func (s *column) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	if rows == nil {
		return b.Columns[s.index], nil
	}
	s.out.Gather(b.Columns[s.index], rows)
	return &s.out, nil
}

type constant struct {
	source      *expr.Const
	filled, out vector.Vector
}

func (s *constant) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	n := count(b, rows)
	if s.filled.Len < n {
		s.filled.Fill(s.source.T, s.source.Value, max(n, min(2*s.filled.Len, vector.DefaultBatchSize)))
	}
	s.out.Slice(&s.filled, 0, n)
	return &s.out, nil
}

type call struct {
	function *function.Function
	call     *function.Call
	args     []step
	values   []*vector.Vector
	out      vector.Vector
}

func (s *call) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	for i, arg := range s.args {
		v, err := arg.eval(b, rows)
		if err != nil {
			return nil, err
		}
		s.values[i] = v
	}
	return &s.out, s.function.Run(s.call, s.values, count(b, rows), &s.out)
}

// sharedStep runs its expression once for each batch of a Projection, however often it is asked.
type sharedStep struct {
	source expr.Expr
	inner  step
	round  *uint64
	seen   uint64
	result *vector.Vector
}

func (s *sharedStep) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	if s.seen != *s.round {
		result, err := s.inner.eval(b, rows)
		if err != nil {
			return nil, err
		}
		s.seen = *s.round
		s.result = result
	}
	return s.result, nil
}

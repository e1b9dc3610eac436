package eval

import (
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// step computes one expression for the given rows of a batch, or for all when rows is nil. There
// is at least one row. The result is valid until the step runs again.
type step interface {
	eval(b *vector.Batch, rows []uint32) (*vector.Vector, error)
}

func count(b *vector.Batch, rows []uint32) int {
	if rows == nil {
		return b.Len
	}
	return len(rows)
}

// Program is a compiled expression with its buffers, for use by one goroutine.
type Program struct {
	root  step
	empty vector.Vector
}

// Compile prepares e for batches whose columns are layout.
func Compile(e expr.Expr, layout []*expr.Column, env function.Env) *Program {
	c := compiler{layout: layout, env: env}
	p := &Program{root: c.compile(e, false)}
	p.empty.Reset(e.Type(), 0)
	return p
}

// Eval gives one value for each of rows, or for each row of b when rows is nil. The result may be
// dictionary-coded, and is valid until the next call or until b changes.
func (p *Program) Eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	if count(b, rows) == 0 {
		return &p.empty, nil
	}
	return p.root.eval(b, rows)
}

// Select returns those of rows (all when nil) for which the condition is true. The result is never
// nil, and reuses out, which may be rows[:0].
func (p *Program) Select(b *vector.Batch, rows, out []uint32) ([]uint32, error) {
	n := count(b, rows)
	if cap(out) < max(n, 1) {
		out = make([]uint32, max(n, 1))
	}
	if n == 0 {
		return out[:0], nil
	}
	return selectRows(p.root, b, rows, out[:n])
}

func selectRows(s step, b *vector.Batch, rows, out []uint32) ([]uint32, error) {
	switch s := s.(type) {
	case *connective:
		if s.decisive {
			break
		}
		var err error
		for _, term := range s.terms {
			if rows, err = selectRows(term.step, b, rows, out); err != nil || len(rows) == 0 {
				break
			}
		}
		return rows, err
	case *mayMatch:
		if column, ok := s.arg.(*column); ok {
			return s.keys.Select(b.Columns[column.index], orAll(b, rows), out[:0]), nil
		}
	}
	v, err := s.eval(b, rows)
	if err != nil {
		return nil, err
	}
	return compact(v, orAll(b, rows), out), nil
}

func orAll(b *vector.Batch, rows []uint32) []uint32 {
	if rows == nil {
		return vector.AllRows(b.Len)
	}
	return rows
}

// compact keeps rows[i] where v is true at i.
func compact(v *vector.Vector, rows, out []uint32) []uint32 {
	n := 0
	for w, truths := range v.Bools[:vector.Words(len(rows))] {
		block := rows[64*w:]
		for truths &= validWord(v, w) & (1<<uint(len(block)) - 1); truths != 0; truths &= truths - 1 {
			out[n] = block[bits.TrailingZeros64(truths)]
			n++
		}
	}
	return out[:n]
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Projection computes several expressions, and what they have in common only once.
type Projection struct {
	steps []step
	round uint64
	out   vector.Batch
}

// CompileAll prepares a list of expressions for batches whose columns are layout.
func CompileAll(list []expr.Expr, layout []*expr.Column, env function.Env) *Projection {
	p := &Projection{steps: make([]step, len(list))}
	p.out.Columns = make([]*vector.Vector, len(list))
	c := compiler{layout: layout, env: env, round: &p.round}
	for i, e := range list {
		p.steps[i] = c.compile(e, true)
	}
	return p
}

// Eval gives a column for each expression, valid until the next call or until b changes. b has at
// least one row.
func (p *Projection) Eval(b *vector.Batch) (*vector.Batch, error) {
	p.round++
	p.out.Len = b.Len
	for i, s := range p.steps {
		v, err := s.eval(b, nil)
		if err != nil {
			return nil, err
		}
		p.out.Columns[i] = v
	}
	return &p.out, nil
}

// Constant computes an expression that refers to no column.
func Constant(e expr.Expr, env function.Env) (any, error) {
	if c, ok := e.(*expr.Const); ok {
		return c.Value, nil
	}
	v, err := Compile(e, nil, env).Eval(&vector.Batch{Len: 1}, nil)
	if err != nil {
		return nil, err
	}
	return v.Value(0), nil
}

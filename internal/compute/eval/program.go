package eval

import (
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/meter"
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
	divider
	// given is a copy of the rows that Select was given.
	given []uint32
}

// Compile prepares e for batches whose columns are layout.
func Compile(e expr.Expr, layout []*expr.Column, env function.Env) *Program {
	c := compiler{layout: layout, env: env, meter: meter.New(env)}
	p := &Program{root: c.compile(e, false), divider: divider{meter: c.meter}}
	p.empty.Reset(e.Type(), 0)
	return p
}

// Eval gives one value for each of rows, or for each row of b when rows is nil. The result may be
// dictionary-coded, and is valid until the next call or until b changes.
func (p *Program) Eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	if count(b, rows) == 0 {
		return &p.empty, nil
	}
	var part, result *vector.Vector
	compute := func(rows []uint32) (err error) {
		part, err = p.root.eval(b, rows)
		return err
	}
	err := p.each(b, rows, compute, func(isWhole bool) (err error) {
		if isWhole {
			result = part
		} else {
			result, err = p.join(result, part)
		}
		return err
	})
	return result, err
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
	// The terms of an AND narrow the rows in place, and a part that is divided needs its rows again.
	if _, isConnective := p.root.(*connective); isConnective && rows != nil {
		p.given = append(p.given[:0], rows...)
		rows = p.given
	}
	var passed []uint32
	total := 0
	compute := func(rows []uint32) (err error) {
		passed, err = selectRows(p.root, b, rows, out[total:total+count(b, rows)])
		return err
	}
	err := p.each(b, rows, compute, func(bool) error {
		total += len(passed)
		return nil
	})
	return out[:total], err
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
	divider
}

// CompileAll prepares a list of expressions for batches whose columns are layout.
func CompileAll(list []expr.Expr, layout []*expr.Column, env function.Env) *Projection {
	p := &Projection{steps: make([]step, len(list))}
	p.out.Columns = make([]*vector.Vector, len(list))
	p.meter = meter.New(env)
	c := compiler{layout: layout, env: env, meter: p.meter, round: &p.round}
	for i, e := range list {
		p.steps[i] = c.compile(e, true)
	}
	return p
}

// Eval gives a column for each expression, valid until the next call or until b changes. b has at
// least one row.
func (p *Projection) Eval(b *vector.Batch) (*vector.Batch, error) {
	result := &p.out
	err := p.each(b, nil, func(rows []uint32) error { return p.compute(b, rows) }, func(isWhole bool) (err error) {
		if isWhole {
			return nil
		}
		if result == &p.out {
			result = &vector.Batch{Len: b.Len, Columns: make([]*vector.Vector, len(p.steps))}
		}
		for i := 0; i < len(p.steps) && err == nil; i++ {
			result.Columns[i], err = p.join(result.Columns[i], p.out.Columns[i])
		}
		return err
	})
	return result, err
}

// Stream is Eval for a caller that can take the rows a few at a time, and so needs no memory for all of them. consume
// gets some rows of b and their results, which stay counted until it returns.
func (p *Projection) Stream(b *vector.Batch, consume func(input, results *vector.Batch) error) error {
	from := 0
	return p.each(b, nil, func(rows []uint32) error { return p.compute(b, rows) }, func(isWhole bool) error {
		if isWhole {
			return consume(b, &p.out)
		}
		part := &vector.Batch{}
		for range b.Columns {
			part.Columns = append(part.Columns, new(vector.Vector))
		}
		part.Slice(b, from, from+p.out.Len)
		from += p.out.Len
		return consume(part, &p.out)
	})
}

func (p *Projection) compute(b *vector.Batch, rows []uint32) (err error) {
	p.round++
	p.out.Len = count(b, rows)
	for i := 0; i < len(p.steps) && err == nil; i++ {
		p.out.Columns[i], err = p.steps[i].eval(b, rows)
	}
	return err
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

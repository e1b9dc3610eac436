package function

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	for _, d := range []struct {
		names        string
		sample, root bool
	}{{"variance var_samp", true, false}, {"var_pop", false, false}, {"stddev stddev_samp", true, true}, {"stddev_pop", false, true}} {
		Declare(aggregateTopic,
			Def(d.names+"(T) numeric for int2 int4 int8 numeric", exactVariance(d.sample, d.root)),
			Def(d.names+"(T) float8 for float4 float8", regression(1+types.BoolToInt(d.sample), func(m *moments) any {
				variance := m.xx / (m.n - float64(types.BoolToInt(d.sample)))
				if d.root {
					return math.Sqrt(variance)
				}
				return variance
			})))
	}
	pair := func(name string, least int64, result func(m *moments) any) []*Function {
		return Def(name+"(float8, float8) float8", regression(least, result))
	}
	// defined gives NULL where a line through the points would be vertical.
	defined := func(m *moments, value float64) any {
		if m.xx == 0 {
			return nil
		}
		return value
	}
	Declare(aggregateTopic,
		Def("regr_count(float8, float8) int8", regression(0, func(m *moments) any { return int64(m.n) })),
		pair("regr_avgx", 1, func(m *moments) any { return m.x / m.n }),
		pair("regr_avgy", 1, func(m *moments) any { return m.y / m.n }),
		pair("regr_sxx", 1, func(m *moments) any { return m.xx }),
		pair("regr_syy", 1, func(m *moments) any { return m.yy }),
		pair("regr_sxy", 1, func(m *moments) any { return m.xy }),
		pair("covar_pop", 1, func(m *moments) any { return m.xy / m.n }),
		pair("covar_samp", 2, func(m *moments) any { return m.xy / (m.n - 1) }),
		pair("regr_slope", 1, func(m *moments) any { return defined(m, m.xy/m.xx) }),
		pair("regr_intercept", 1, func(m *moments) any { return defined(m, (m.y-m.x*m.xy/m.xx)/m.n) }),
		pair("corr", 1, func(m *moments) any {
			if m.yy == 0 {
				return nil
			}
			return defined(m, m.xy/math.Sqrt(m.xx*m.yy))
		}),
		pair("regr_r2", 1, func(m *moments) any {
			if m.yy == 0 {
				return defined(m, 1)
			}
			return defined(m, m.xy*m.xy/(m.xx*m.yy))
		}),
	)
}

// moments are a count, sums, and sums of products of deviations, kept as Youngs and Cramer do.
type moments struct{ n, x, y, xx, yy, xy float64 }

// add adds a point. alone says that the aggregate has only x. PostgreSQL then divides, where for two variables it
// multiplies by the reciprocal. We do the same, so that the last digit agrees.
func (m *moments) add(x, y float64, alone bool) error {
	m.n = m.n + 1
	m.x = m.x + x
	m.y = m.y + y
	if m.n > 1 {
		dx := float64(x*m.n) - m.x
		dy := float64(y*m.n) - m.y
		scale := 1 / (m.n * (m.n - 1))
		before := m.xx + m.yy
		if alone {
			m.xx += dx * dx / (m.n * (m.n - 1))
		} else {
			m.xx = m.xx + float64(dx*dx*scale)
			m.yy = m.yy + float64(dy*dy*scale)
			m.xy = m.xy + float64(dx*dy*scale)
		}
		if math.IsInf(m.xx+m.yy, 0) && types.IsFinite(before) && types.IsFinite(x) && types.IsFinite(y) {
			return errFloatOverflow
		}
	}
	if !types.IsFinite(x) {
		m.xx = math.NaN()
		m.xy = math.NaN()
	}
	if !types.IsFinite(y) {
		m.yy = math.NaN()
		m.xy = math.NaN()
	}
	return nil
}

func (m *moments) merge(o moments) {
	if m.n == 0 {
		*m = o
	} else if o.n > 0 {
		dx := m.x/m.n - o.x/o.n
		dy := m.y/m.n - o.y/o.n
		weight := m.n * o.n / (m.n + o.n)
		*m = moments{m.n + o.n, m.x + o.x, m.y + o.y, m.xx + o.xx + weight*dx*dx, m.yy + o.yy + weight*dy*dy, m.xy + o.xy + weight*dx*dy}
	}
}

// regression defines an aggregate of (y, x), or of x alone, that is NULL for fewer than least rows.
func regression(least int64, result func(*moments) any) Trait {
	return fold[moments]{
		add: func(m *moments, args []*vector.Vector, row int) (int, error) {
			return 0, m.add(args[len(args)-1].Floats[row], args[0].Floats[row], len(args) == 1)
		},
		merge: func(m, later *moments) (int, error) {
			m.merge(*later)
			return 0, nil
		},
		result: func(_ *Call, m *moments) (any, error) {
			if m.n < float64(least) {
				return nil, nil
			}
			return result(m), nil
		},
	}
}

// squares holds a count, a sum and a sum of squares. Small values of one scale add up in narrow.
type squares struct {
	n      int64
	narrow struct{ sum, power int64 }
	scale  int
	wide   *[2]types.Decimal
}

func (s *squares) totals() (sum, power types.Decimal) {
	sum = types.NewDecimal(s.narrow.sum, s.scale)
	power = types.NewDecimal(s.narrow.power, 2*s.scale)
	if s.wide != nil {
		return sum.Add(s.wide[0]), power.Add(s.wide[1])
	}
	return sum, power
}

func (s *squares) addWide(sum, power types.Decimal) {
	if s.wide == nil {
		s.wide = new([2]types.Decimal)
	}
	s.wide[0], s.wide[1] = s.wide[0].Add(sum), s.wide[1].Add(power)
}

func (s *squares) merge(later *squares) {
	if s.n == 0 {
		s.scale = later.scale
	}
	s.n += later.n
	if later.wide == nil && later.scale == s.scale && max(s.narrow.power, later.narrow.power) < narrowLimit*narrowLimit {
		s.narrow.sum = s.narrow.sum + later.narrow.sum
		s.narrow.power = s.narrow.power + later.narrow.power
	} else {
		s.addWide(later.totals())
	}
}

// narrowLimit keeps the sum of two squares within an int64.
const narrowLimit = 1 << 31

func (s *squares) add(v *vector.Vector, row int) {
	scale := v.Scale * int(types.BoolToInt(v.Layout == types.LayoutScaled))
	s.n++
	if s.n == 1 {
		s.scale = scale
	}
	if v.Layout != types.LayoutInt && v.Layout != types.LayoutScaled || scale != s.scale || v.Ints[row] >= narrowLimit ||
		v.Ints[row] <= -narrowLimit {
		var d types.Decimal
		if v.Layout == types.LayoutInt {
			d = types.NewDecimal(v.Ints[row], 0)
		} else {
			d = v.Decimal(row)
		}
		s.addWide(d, d.MulExactly(d))
		return
	}
	if s.narrow.power >= narrowLimit*narrowLimit {
		s.addWide(types.NewDecimal(s.narrow.sum, scale), types.NewDecimal(s.narrow.power, 2*scale))
		s.narrow.sum = 0
		s.narrow.power = 0
	}
	s.narrow.sum = s.narrow.sum + v.Ints[row]
	s.narrow.power = s.narrow.power + v.Ints[row]*v.Ints[row]
}

func exactVariance(sample, root bool) Trait {
	return fold[squares]{
		add: func(s *squares, args []*vector.Vector, row int) (int, error) {
			s.add(args[0], row)
			return 0, nil
		},
		merge: func(s, later *squares) (int, error) {
			s.merge(later)
			return 0, nil
		},
		result: func(_ *Call, s *squares) (any, error) {
			sum, power := s.totals()
			freedom := s.n - types.BoolToInt(sample)
			if freedom <= 0 {
				return nil, nil
			}
			if !power.IsFinite() {
				return types.DecimalNaN(), nil
			}
			n := types.NewDecimal(s.n, 0)
			numerator := n.MulExactly(power).Sub(sum.MulExactly(sum))
			if numerator.Sign() <= 0 {
				return types.Decimal{}, nil
			}
			variance, err := numerator.Div(n.Mul(types.NewDecimal(freedom, 0)))
			if root && err == nil {
				return variance.RootAt(variance.Scale()), nil
			}
			return variance, err
		},
	}
}

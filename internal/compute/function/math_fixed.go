package function

import (
	"math/big"
	"math/bits"
	"sync"

	"github.com/holiman/uint256"

	"github.com/pggateway/pggateway/internal/base/types"
)

// The logarithm of an ordinary numeric is computed in two's complement with 120 bits after the point,
// which allocates nothing. That leaves ten digits to spare up to a scale of mostFixedScale.
const (
	fixedBits      = 120
	mostFixedScale = 22
)

type fixedTables struct {
	ln2, ln10 uint256.Int
	// inverses holds 1/1, 1/3, 1/5 and on, as far as the series needs where its argument is a fifth.
	inverses [26]uint256.Int
}

var fixed = sync.OnceValue(func() *fixedTables {
	t := new(fixedTables)
	for n, constant := range map[int64]*uint256.Int{2: &t.ln2, 10: &t.ln10} {
		f := bigLn(types.NewDecimal(n, 0), 2*fixedBits)
		whole, _ := new(big.Float).SetMantExp(f, fixedBits).Int(nil)
		constant.SetFromBig(whole)
	}
	for i := range t.inverses {
		t.inverses[i].Lsh(uint256.NewInt(1), fixedBits).Div(&t.inverses[i], uint256.NewInt(uint64(2*i+1)))
	}
	return t
})

// fixedLn takes a positive d. With its digits as m × 2^k, where m is from 3/4 up to 3/2, it sums the
// series of ln m = 2 atanh((m-1)/(m+1)).
func fixedLn(d types.Decimal) (sum uint256.Int, ok bool) {
	digits, small := d.Unscaled()
	if !small || d.Scale() > mostFixedScale {
		return sum, false
	}
	t, n := fixed(), uint64(digits)
	k := bits.Len64(n+n/3) - 1
	var z, square, term uint256.Int
	z.SubUint64(z.SetUint64(n), 1<<k).Lsh(&z, fixedBits).SDiv(&z, term.AddUint64(term.SetUint64(n), 1<<k))
	square.Mul(&z, &z).Rsh(&square, fixedBits)
	for i := len(t.inverses) - 1; i >= 0; i-- {
		sum.Mul(&sum, &square).Rsh(&sum, fixedBits).Add(&sum, &t.inverses[i])
	}
	sum.Mul(&sum, &z).SRsh(&sum, fixedBits-1)
	sum.Add(&sum, term.Mul(term.SetUint64(uint64(k)), &t.ln2))
	sum.Sub(&sum, term.Mul(term.SetUint64(uint64(d.Scale())), &t.ln10))
	return sum, true
}

// fromFixed rounds to a scale of at most mostFixedScale.
func fromFixed(n uint256.Int, scale int) types.Decimal {
	var power, half uint256.Int
	power.SetFromBig(types.BigPow10(scale))
	n.Mul(&n, &power).Add(&n, half.Lsh(half.SetOne(), fixedBits-1)).SRsh(&n, fixedBits)
	return types.Int128{Low: n[0], High: int64(n[1])}.Decimal(scale)
}

package expr

import (
	"slices"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
)

// The scans of a union's branches may make their conditions from one join filter's values at the same time.
func TestInValuesLeavesItsListAsItIs(t *testing.T) {
	values := []any{int64(2), nil, int64(1), int64(2)}
	before := slices.Clone(values)
	InValues(&Column{ID: 1, T: types.Int8}, values)
	if !slices.Equal(values, before) {
		t.Errorf("%v became %v", before, values)
	}
}

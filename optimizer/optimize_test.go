package optimizer_test

import (
	"testing"

	"github.com/pggateway/pggateway/optimizer/internal/plantest"
)

func TestPlans(t *testing.T) {
	plantest.CheckPlans(t, "testdata/*.txt", plantest.Explain)
}

func TestPlansChosenByCost(t *testing.T) {
	plantest.CheckPlans(t, "testdata/costed/*.txt", plantest.ExplainOverShop)
}

func TestStackedProjectionsDoNotMultiply(t *testing.T) {
	sql := "SELECT x FROM a"
	for range 60 {
		sql = "SELECT x + x - x AS x FROM (" + sql + ") s WHERE x > 0"
	}
	if plan := plantest.Explain(t, sql+" ORDER BY x LIMIT 1"); len(plan) > 1<<20 {
		t.Errorf("the plan takes %d bytes", len(plan))
	}
}

package cost_test

import (
	"math"
	"testing"

	"github.com/pggateway/pggateway/optimizer/internal/plantest"
)

func TestEstimatedRows(t *testing.T) {
	// Each is the true count, for columns that are uniform and independent.
	for sql, want := range map[string]float64{
		"SELECT id FROM sales":                                                 10_000_000,
		"SELECT id FROM sales WHERE store = 7":                                 200_000,
		"SELECT id FROM sales WHERE store IN (1, 2, 3)":                        600_000,
		"SELECT id FROM sales WHERE product <= 250":                            2_500_000,
		"SELECT id FROM sales WHERE store = 7 AND product = 7":                 200,
		"SELECT id FROM sales WHERE store > 50":                                0,
		"SELECT id FROM sales LIMIT 10":                                        10,
		"SELECT id FROM stores ORDER BY region LIMIT 20 OFFSET 40":             10,
		"SELECT id FROM stores UNION ALL SELECT id FROM products":              1050,
		"SELECT sum(amount) FROM sales":                                        1,
		"SELECT store, product FROM sales GROUP BY 1, 2":                       50_000,
		"SELECT id, category FROM products GROUP BY 1, 2":                      1000,
		"SELECT amount FROM sales s JOIN products p ON p.id = s.product":       10_000_000,
		"SELECT amount FROM sales, stores t WHERE t.id = store AND region = 1": 2_000_000,
	} {
		if got := plantest.EstimateOf(plantest.NewShop().Plan(t, sql)).Rows; math.Abs(got-want) > want/20 {
			t.Errorf("%s is estimated at %.0f rows, want %.0f within 5%%", sql, got, want)
		}
	}
}

func TestConstantSetsAreCounted(t *testing.T) {
	for from, want := range map[string]float64{
		"generate_series(1, 50000)":                                          50_000,
		"generate_series(100, 1, -7)":                                        15,
		"generate_series(0.5, 3, 0.25)":                                      11,
		"generate_series(timestamp '2024-01-01', '2024-01-31', '6 hours')":   121,
		"generate_series(timestamp '2020-01-01', '2024-01-01', '1 month')":   49,
		"generate_series(5, 1)":                                              1,
		"generate_series(1, 5, 0)":                                           1,
		"unnest(ARRAY[3, 1, 4])":                                             3,
		"stores, generate_series(1, 7)":                                      350,
		"stores, generate_series(1, region)":                                 5000,
		"generate_series(1, 5000) a JOIN generate_series(1, 700) b ON a = b": 700,
	} {
		if got := plantest.EstimateOf(plantest.NewShop().Plan(t, "SELECT 1 FROM "+from)).Rows; got != want {
			t.Errorf("%s is estimated at %.0f rows, want %.0f", from, got, want)
		}
	}
}

func TestKeysFromTablesOfOneSizeCombineFreely(t *testing.T) {
	db := &plantest.Database{Tables: []*plantest.MeasuredTable{
		plantest.NewMeasuredTable("a", 1000, plantest.Integers{Name: "id", Distinct: 1000}, plantest.Integers{Name: "k", Distinct: 100}),
		plantest.NewMeasuredTable("b", 1000, plantest.Integers{Name: "id", Distinct: 1000}),
	}}
	for sql, want := range map[string]float64{
		"SELECT a.id, b.id FROM a, b GROUP BY 1, 2":             1000 * 1000,
		"SELECT a.id, b.id FROM a, a AS b GROUP BY 1, 2":        1000 * 1000,
		"SELECT a.id, a.k FROM a, b GROUP BY 1, 2":              1000,
		"SELECT a.id, a.k + 1, b.id FROM a, b GROUP BY 1, 2, 3": 1000 * 1000,
	} {
		if got := plantest.EstimateOf(db.Plan(t, sql)).Rows; got != want {
			t.Errorf("%s is estimated at %.0f groups, want %.0f", sql, got, want)
		}
	}
}

func TestATopKIsCheapOnTheSortColumnWhateverItsName(t *testing.T) {
	cost := func(column string, sortedBy int) float64 {
		table := plantest.NewMeasuredTable(
			"t",
			1_000_000,
			plantest.Integers{Name: column, Distinct: 1000},
			plantest.Integers{Name: "order", Distinct: 1000},
		)
		table.Info().SortedBy = sortedBy
		db := &plantest.Database{Tables: []*plantest.MeasuredTable{table}}
		return plantest.EstimateOf(db.Plan(t, `SELECT * FROM t ORDER BY "`+column+`" LIMIT 1`)).Cost
	}
	sorted := cost("order_date", 1)
	if quoted := cost("order date", 1); quoted != sorted {
		t.Errorf("the cost is %.2f with a space in the name, and %.2f without", quoted, sorted)
	}
	if byAnother := cost("order date", 2); byAnother < 2*sorted {
		t.Errorf("the cost is %.2f if another column is sorted, and %.2f if the key is", byAnother, sorted)
	}
}

func TestATopKIsCheaperOnAPartitionColumn(t *testing.T) {
	cost := func(partitionSource int) float64 {
		day := plantest.Integers{Name: "day", Distinct: 1000}
		store := plantest.Integers{Name: "store", Distinct: 1000}
		table := plantest.NewMeasuredTable("t", 1_000_000, day, store)
		table.Info().PartitionSources = []int{partitionSource}
		db := &plantest.Database{Tables: []*plantest.MeasuredTable{table}}
		return plantest.EstimateOf(db.Plan(t, "SELECT * FROM t ORDER BY day LIMIT 1")).Cost
	}
	byKey := cost(1)
	if byAnother := cost(2); byAnother < 2*byKey {
		t.Errorf("the cost is %.2f if another column is partitioned, and %.2f if the key is", byAnother, byKey)
	}
}

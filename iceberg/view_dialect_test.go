package iceberg

import "testing"

func TestOtherEnginesViews(t *testing.T) {
	for _, c := range []struct{ dialect, sql, want string }{
		{"spark", "SELECT `a b`, 'order / by' FROM prod.sales.t WHERE n > 1", `SELECT "a b", 'order / by' FROM sales.t WHERE n > 1`},
		{"trino", `SELECT n / 2 FROM "prod".sales.t, other.sales.u`, `SELECT n / 2 FROM sales.t, other.sales.u`},
		{"spark", "SELECT n / 2 FROM t", ""},
		{"spark", `SELECT "text" FROM t`, ""},
		{"trino", "SELECT n FROM t ORDER BY n DESC LIMIT 1", ""},
	} {
		if got, err := translate(c.sql, c.dialect, "prod", tableName); (err != nil) != (c.want == "") || err == nil && got != c.want {
			t.Errorf("%s's %s gave %s and %v", c.dialect, c.sql, got, err)
		}
	}
}

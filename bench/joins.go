package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// profiledNode is a node of EXPLAIN ANALYZE.
type profiledNode struct {
	Type      string  `json:"Node Type"`
	Estimated float64 `json:"Plan Rows"`
	Actual    float64 `json:"Actual Rows"`
	Loops     int     `json:"Actual Loops"`
	Plans     []profiledNode
}

// joinErrors returns the q-error of each join of the tree that has run.
func (n profiledNode) joinErrors() (qErrors []float64) {
	if (n.Type == "Hash Join" || n.Type == "Nested Loop") && n.Loops > 0 {
		qErrors = append(qErrors, qError(n.Estimated, n.Actual))
	}
	for _, input := range n.Plans {
		qErrors = append(qErrors, input.joinErrors()...)
	}
	return qErrors
}

// joins reports how well the joins of the retail suite are estimated, and how much a written order of tables matters.
func (b *bench) joins(ctx context.Context) error {
	p, err := b.open(ctx, retail, "")
	if err != nil {
		return err
	}
	defer p.close()
	if err := b.joinEstimates(ctx, p.client); err != nil {
		return err
	}
	return b.writtenOrders(ctx, p.client)
}

func (b *bench) joinEstimates(ctx context.Context, c client) error {
	fmt.Print("\n### Estimates of joins\n\n| Join filters | Joins | Median q-error | 95th percentile |\n|---|--:|--:|--:|\n")
	for _, filters := range []string{"off", "on"} {
		if _, err := c.query(ctx, "SET pggateway.join_filters = "+filters); err != nil {
			return err
		}
		var qErrors []float64
		for _, q := range b.queries("retail") {
			rows, err := c.query(ctx, "EXPLAIN (ANALYZE, FORMAT JSON) "+q.sql)
			if err != nil {
				return err
			}
			var plans [1]struct{ Plan profiledNode }
			if err := json.Unmarshal([]byte(rows[0][0].(string)), &plans); err != nil {
				return err
			}
			qErrors = append(qErrors, plans[0].Plan.joinErrors()...)
		}
		fmt.Printf("| %s | %d | %.2f | %.1f |\n", filters, len(qErrors), quantile(qErrors, 0.5), quantile(qErrors, 0.95))
	}
	return nil
}

// joinEdge is a condition between two tables.
type joinEdge struct{ a, b, condition string }

var (
	salesDay      = joinEdge{"shop_sales", "days", "sold_day = day_key"}
	salesItem     = joinEdge{"shop_sales", "items", "item = item_key"}
	salesProfile  = joinEdge{"shop_sales", "profiles", "profile = profile_key"}
	salesCustomer = joinEdge{"shop_sales", "customers", "customer = customer_key"}
	salesReturn   = joinEdge{"shop_sales", "shop_returns", "item = returned_item AND order_number = returned_order"}
	customerHome  = joinEdge{"customers", "addresses", "home_key = address_key"}
	returnDay     = joinEdge{"shop_returns", "days", "returned_day = day_key"}
)

// joinGraphs are trees of tables of the retail suite.
var joinGraphs = []struct {
	name, filter string
	edges        []joinEdge
}{
	{"A star", "yr = 2000 AND category = 'Books' AND education = 'College'", []joinEdge{salesDay, salesItem, salesProfile}},
	{"A snowflake", "state = 'TX' AND yr = 2001", []joinEdge{salesCustomer, customerHome, salesDay}},
	{"Two facts, filtered through the returns", "yr = 2001 AND mon = 8", []joinEdge{salesReturn, returnDay, salesCustomer}},
	{"Two facts, filtered through the sales", "manager_id = 17", []joinEdge{salesReturn, returnDay, salesItem}},
	{"No filter", "true", []joinEdge{salesCustomer, customerHome, salesItem}},
}

// writtenOrders times every order in which each table has a condition with one before it.
func (b *bench) writtenOrders(ctx context.Context, c client) error {
	fmt.Print("\n### Written orders of joins\n\n| Query | Orders | Best (ms) | Worst (ms) | Ratio |\n|---|--:|--:|--:|--:|\n")
	if _, err := c.query(ctx, "SET pggateway.join_reorder = off"); err != nil {
		return err
	}
	for _, graph := range joinGraphs {
		var times []float64
		for _, from := range fromClauses(nil, "", graph.edges) {
			medians, _, err := b.inTurns(ctx, "SELECT sum(amount) FROM "+from+" WHERE "+graph.filter, c.query)
			if err != nil {
				return err
			}
			times = append(times, medians[0])
		}
		best := slices.Min(times)
		worst := slices.Max(times)
		fmt.Printf("| %s | %d | %.1f | %.1f | %.1f |\n", graph.name, len(times), best, worst, worst/best)
	}
	return nil
}

// fromClauses returns each way to go on from a clause that has joined some tables, with the edges that are left.
func fromClauses(joined []string, start string, edges []joinEdge) (clauses []string) {
	if len(edges) == 0 {
		return []string{start}
	}
	for i, e := range edges {
		rest := slices.Delete(slices.Clone(edges), i, i+1)
		for _, pair := range [][2]string{{e.a, e.b}, {e.b, e.a}} {
			if joined == nil || slices.Contains(joined, pair[0]) {
				clause := cmp.Or(start, pair[0]) + " JOIN " + pair[1] + " ON " + e.condition
				clauses = append(clauses, fromClauses(slices.Concat(joined, pair[:]), clause, rest)...)
			}
		}
	}
	return clauses
}

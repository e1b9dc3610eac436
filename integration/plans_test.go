package integration

import (
	"encoding/json"
	"slices"
	"testing"
)

// planNode is a node of EXPLAIN (FORMAT JSON).
type planNode struct {
	Type           string   `json:"Node Type"`
	Relation       string   `json:"Relation Name"`
	Role           string   `json:"Parent Relationship"`
	Rows           int64    `json:"Plan Rows"`
	ActualRows     int64    `json:"Actual Rows"`
	Loops          int64    `json:"Actual Loops"`
	Cost           float64  `json:"Total Cost"`
	RuntimeFilters []string `json:"Runtime Filters"`
	NoBoundary     string   `json:"No Boundary"`
	Advice         string
	Reflection     string
	Metrics        map[string]int64
	Plans          []planNode
}

// profiled runs a query under EXPLAIN ANALYZE.
func (db database) profiled(t testing.TB, sql string) planNode {
	t.Helper()
	var plans []struct{ Plan planNode }
	must(t, json.Unmarshal([]byte(db.value(t, "EXPLAIN (ANALYZE, FORMAT JSON) "+sql)), &plans))
	return plans[0].Plan
}

// nodes lists a node and all below it, parents and probe sides first.
func (n planNode) nodes() []planNode {
	all := []planNode{n}
	for _, input := range n.Plans {
		all = append(all, input.nodes()...)
	}
	return all
}

func (n planNode) ofType(nodeType string) []planNode {
	return slices.DeleteFunc(n.nodes(), func(node planNode) bool { return node.Type != nodeType })
}

func (n planNode) total(counter string) (sum int64) {
	for _, node := range n.nodes() {
		sum += node.Metrics[counter]
	}
	return sum
}

// reflections names those that the plan reads, in order and each once.
func (n planNode) reflections() (names []string) {
	for _, node := range n.nodes() {
		if node.Reflection != "" {
			names = append(names, node.Reflection)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sameWithout checks that a query gives the same rows with an optimization off.
func (db database) sameWithout(t testing.TB, setting, sql string, ordered bool) {
	t.Helper()
	got := db.exec(t, sql)
	want := db.exec(t, "SET LOCAL pggateway."+setting+" = off; "+sql)
	if problem := difference(got, want, ordered); problem != "" {
		t.Errorf("%s\ndiffers with %s off: %s", sql, setting, problem)
	}
}

package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// step is a plan node as it is shown. EXPLAIN shows no projection: its expressions appear where they are used.
type step struct {
	node        plan.Node
	kind, title string
	// identity holds the properties that the title already shows, such as a table's name. details holds the others.
	identity, details object
	estimate          plan.Estimate
	actual            *profile.Node
	// metrics and counterLines are the same counters, for JSON and for text.
	metrics      object
	counterLines []string
	inputs       []*step
	// projections are those just above the node that compute something, the lowest first.
	projections []projection
}

const (
	barrier        = "Security Barrier"
	runtimeFilters = "Runtime Filters"
)

type projection struct {
	text   string
	actual *profile.Node
}

func (s *step) add(key string, value any) { s.details = append(s.details, property{key, value}) }

// detailTexts leaves out the details that are empty.
func (s *step) detailTexts() (texts []Detail) {
	for _, p := range s.details {
		if list, ok := p.value.([]string); ok {
			p.value = strings.Join(list, ", ")
		}
		if p.value != "" {
			texts = append(texts, Detail{Label: p.key, Text: fmt.Sprint(p.value)})
		}
	}
	return texts
}

type describer struct {
	Report
	names
	estimates map[plan.Node]plan.Estimate
}

func (r Report) steps() *step {
	d := &describer{Report: r, names: newNames(r.Plan.Root)}
	if r.Costs && !r.Withholds {
		d.estimates = r.Plan.Estimates()
	}
	if r.Withholds && plan.Contains(r.Plan.Root, isJoin) {
		return d.withoutJoins()
	}
	return d.step(r.Plan.Root)
}

func (d *describer) step(node plan.Node) *step {
	if project, ok := node.(*plan.Project); ok {
		s := d.step(project.Input)
		if computed := slices.DeleteFunc(project.Outputs.Exprs(), expr.IsLeaf); len(computed) > 0 {
			s.projections = append(s.projections, projection{text: d.joined(computed, ", "), actual: d.Profile[node]})
		}
		d.define(project.Outputs)
		return s
	}
	if rounds, ok := node.(*plan.Rounds); ok && rounds.Boundary == 0 {
		return d.step(rounds.Input)
	}
	s := &step{node: node, estimate: d.estimates[node], actual: d.Profile[node]}
	if d.Withholds {
		s.estimate.Source = plan.FromInputs
	}
	if plan.IsHiding(node) && d.Withholds {
		return d.concealed(node.(*plan.Limit), s)
	}
	inputs := plan.Inputs(node)
	roles := []string{"Outer", "Inner"}
	switch n := node.(type) {
	case *plan.Join:
		inputs[0], inputs[1] = n.Sides()
	case *plan.Union:
		roles = slices.Repeat([]string{"Member"}, len(inputs))
	case *plan.With:
		roles = []string{"InitPlan", "Outer"}
	}
	for i, input := range inputs {
		below := d.step(input)
		below.identity = slices.Insert(below.identity, 0, property{"Parent Relationship", roles[i]})
		s.inputs = append(s.inputs, below)
	}
	d.describe(node, s)
	if s.title == "" {
		s.title = s.kind
	}
	if d.Verbose {
		s.add("Output", d.list(plan.Exprs(node.Columns())))
	}
	if s.actual != nil {
		d.count(node, s)
	}
	return s
}

func (d *describer) describe(node plan.Node, s *step) {
	switch n := node.(type) {
	case *plan.Scan:
		d.scan(n, s)
	case *plan.Join:
		d.join(n, s)
	case *plan.Aggregate:
		d.aggregate(n, s)
	case *plan.Values:
		s.kind = "Values Scan"
		if len(n.Rows) <= 1 {
			s.kind = "Result"
		}
	case *plan.Filter:
		s.kind = "Filter"
		s.add("Filter", d.text(expr.AllOf(n.Conditions...)))
	case *plan.Expand:
		s.kind = "ProjectSet"
		s.add("Function Call", d.setCalls(n.Calls))
	case *plan.Sort:
		s.kind = "Sort"
		s.add("Sort Key", d.keys(n.Keys))
	case *plan.Limit:
		s.kind = "Limit"
		if n.Hides {
			s.kind = barrier
		}
	case *plan.TopN:
		d.topN(n, s)
	case *plan.KeyLimit:
		s.kind = "Key Limit"
		s.add("Sort Key", d.keys(n.Keys))
		s.add("Limit", n.Count)
		if n.PerGroup {
			s.add("Partition Key", d.list(n.Groups))
		} else if n.Groups != nil {
			s.add("Group Key", d.list(n.Groups))
		}
	case *plan.Rounds:
		s.kind = "Ordered Rounds"
		s.add("Sort Key", d.keys(n.Keys))
	case *plan.Window:
		d.window(n, s)
	case *plan.Union:
		s.kind = "Append"
	case *plan.With:
		s.kind = "With"
		s.title = "With " + n.Name
		s.identity = object{{"CTE Name", n.Name}}
	case *plan.CTEScan:
		s.kind = "CTE Scan"
		s.title = "CTE Scan on " + n.Name
		s.identity = object{{"CTE Name", n.Name}}
	case *plan.Recursive:
		s.kind = "Recursive Union"
	case *plan.Write:
		describeWrite(n, s)
	}
}

func describeWrite(n *plan.Write, s *step) {
	operation := n.Action
	switch {
	case n.Action == plan.Upsert:
		operation = plan.Insert
		s.add("Conflict Resolution", "UPDATE")
	case n.Action == plan.Insert && n.Choice != nil:
		s.add("Conflict Resolution", "NOTHING")
	}
	s.kind = "ModifyTable"
	s.title = string(operation) + " on " + n.Table.String()
	s.identity = object{{"Operation", string(operation)}, {"Relation Name", n.Table.Relation}, {"Schema", n.Table.Schema}}
}

func (d *describer) scan(n *plan.Scan, s *step) {
	name := n.Table.Name()
	s.kind, s.identity = n.Table.NodeType(), object{{"Relation Name", name.Relation}, {"Schema", name.Schema}, {"Alias", aliasOf(n)}}
	s.title = s.kind + " on " + name.String()
	if n.Alias != "" {
		s.title += " " + n.Alias
	}
	if remote, ok := n.Table.(interface{ RemoteSQL() string }); ok {
		s.add("Remote SQL", remote.RemoteSQL())
	}
	if n.Reflection != "" {
		s.title += " ⚡"
		s.add("Reflection", n.Reflection)
	}
	if len(n.Filter) > 0 {
		s.add("Filter", d.text(expr.AllOf(n.Filter...)))
	}
	filters := []string{}
	if n.TopK != nil {
		filters = append(filters, "topn_boundary")
	} else if n.BestFirst != nil {
		s.add("Read Order", d.keys(n.BestFirst))
	}
	var joined []expr.Expr
	for _, use := range n.JoinFilters {
		joined = append(joined, use.Tested())
	}
	if joined != nil {
		filters = append(filters, "join_filter")
	}
	s.add(runtimeFilters, filters)
	if joined != nil {
		s.add("Join Filter Columns", slices.Compact(d.list(joined)))
	}
}

func (d *describer) join(n *plan.Join, s *step) {
	kind := n.Kind.String()
	hashed := len(n.Keys) > 0 || n.TestKeys() != nil || n.Alternatives() != nil
	switch {
	case n.BuildLeft && n.Kind == plan.Left:
		kind = "Right"
	case n.BuildLeft && n.Kind != plan.Full:
		kind = "Right " + kind
	}
	named := " " + kind + " Join"
	if n.Kind == plan.Inner {
		named = ""
	}
	s.kind = "Nested Loop"
	s.title = "Nested Loop" + named
	s.identity = (object{{"Join Type", kind}})
	if hashed {
		s.kind = "Hash Join"
		s.title = "Hash" + named
		if named == "" {
			s.title = s.kind
		}
	}
	var keys []expr.Expr
	for _, key := range n.Keys {
		keys = append(keys, key.Condition())
	}
	if keys != nil {
		s.add("Hash Cond", d.text(expr.AllOf(keys...)))
	}
	if n.Conditions != nil {
		s.add("Join Filter", d.text(expr.AllOf(n.Conditions...)))
	}
	if n.Test != nil {
		s.add("Test", d.text(n.Test))
	}
	if n.Swap != nil {
		s.add("Swapped", "the outer side is far smaller, so it builds and filters the inner one")
	}
	if n.FirstRows != nil {
		s.add("First Rows Built", n.FirstRows.Count)
	}
	if n.Dependent {
		s.add("Correlated", "the inner side runs once for each outer row")
	}
}

func (d *describer) aggregate(n *plan.Aggregate, s *step) {
	s.kind = "Aggregate"
	s.identity = object{{"Strategy", "Plain"}}
	if len(n.Keys) > 0 {
		s.identity[0].value = "Hashed"
		s.add("Group Key", d.list(n.Keys.Exprs()))
	}
	if n.Known != nil {
		s.add("Answered From", "metadata, with no data file read")
	}
	d.define(n.Keys)
	for _, call := range n.Calls {
		d.defineCall(call)
	}
}

func (d *describer) topN(n *plan.TopN, s *step) {
	s.kind = "TopN"
	s.add("Sort Key", d.keys(n.Keys))
	s.add("Limit", n.Count)
	if n.Offset > 0 {
		s.add("Offset", n.Offset)
	}
	if n.WithTies {
		s.add("With Ties", true)
	}
	if n.NoBoundary != "" {
		s.add("No Boundary", n.NoBoundary)
	}
}

func (d *describer) window(n *plan.Window, s *step) {
	s.kind = "WindowAgg"
	if n.KeepsFirstRows() {
		s.add("Method", "hashing, for the first row of each partition")
	}
	if n.PartitionBy != nil {
		s.add("Partition Key", d.list(n.PartitionBy))
	}
	if n.OrderBy != nil {
		s.add("Sort Key", d.keys(n.OrderBy))
	}
	for _, call := range n.Calls {
		d.defineCall(call.AggregateCall)
	}
}

func (d *describer) count(node plan.Node, s *step) {
	first := profile.SpilledBytes
	last := profile.SpilledBytes
	get := func(counter profile.Counter) int64 {
		if counter == profile.PlanningManifestsRead {
			return int64(s.estimate.Manifests)
		}
		return s.actual.Get(counter)
	}
	switch n := node.(type) {
	case *plan.Scan:
		first = profile.ManifestsTotal
		last = profile.PlanningManifestsRead
		s.counterLines = scanLines(n, &s.actual.Metrics)
		if advice := boundaryAdvice(n, &s.actual.Metrics); advice != "" {
			s.add("Advice", advice)
		}
	case *plan.TopN, *plan.KeyLimit:
		first = profile.BoundaryUpdates
		if get(first) > 0 {
			s.counterLines = []string{fmt.Sprintf("Boundary Updates: %d", get(first))}
		}
	default:
		if swaps := get(profile.BuildSideSwaps); swaps > 0 {
			last = profile.BuildSideSwaps
			s.counterLines = []string{fmt.Sprintf("Build Side Swaps: %d", swaps)}
		} else if get(profile.SpilledBytes) == 0 {
			return
		}
	}
	for counter := first; counter <= last; counter++ {
		s.metrics = append(s.metrics, property{counter.String(), get(counter)})
	}
	if spilled := get(profile.SpilledBytes); spilled > 0 {
		s.counterLines = append(s.counterLines, "Spilled: "+size(spilled))
	}
}

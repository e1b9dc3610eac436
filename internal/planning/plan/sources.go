package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Scan reads a table.
type Scan struct {
	Table catalog.Table
	Alias string
	// Reads are the columns that the scan needs. It outputs the first Output of them.
	Reads  []catalog.ScanColumn
	Output int

	// The optimizer sets the remaining fields.
	Filter      []expr.Expr
	JoinFilters []JoinFilterUse
	TopK        *BoundaryUse
	Limit       int64
	// BestFirst is an order in which to read the zones, if there is no boundary. It skips none.
	BestFirst []expr.SortKey
	// DistinctOn is as in catalog.ScanRequest.
	DistinctOn []expr.Expr
	// Reflection is the name of the Reflection that Table stores, if it was substituted.
	Reflection string
}

// JoinFilterUse applies the filter that a join publishes under ID to one of a scan's columns.
type JoinFilterUse struct {
	ID     int32
	Column *expr.Column
	// Value, if set, is an expression of the column, which the filter tests in its place.
	Value expr.Expr
}

// Tested returns what the filter tests.
func (u JoinFilterUse) Tested() expr.Expr {
	if u.Value != nil {
		return u.Value
	}
	return u.Column
}

// BoundaryUse applies the boundary that is published under ID. See catalog.TopK.
type BoundaryUse struct {
	ID   int32
	Keys []expr.SortKey
	Keep int64
	// Groups are those of a KeyLimit that is PerGroup, over the scan's columns.
	Groups []expr.Expr
	// Implied are conditions on the groups that the table's metadata proves of every row.
	Implied []expr.Expr
}

// Columns implements Node.
func (n *Scan) Columns() []*expr.Column { return n.ReadColumns()[:n.Output:n.Output] }

// ReadColumns returns the output followed by the columns that only filters need.
func (n *Scan) ReadColumns() []*expr.Column {
	columns := make([]*expr.Column, len(n.Reads))
	for i, read := range n.Reads {
		columns[i] = read.Column
	}
	return columns
}

func (n *Scan) rewrite(r *rewriter) Node {
	c := *n
	c.Reads = mapSlice(n.Reads, func(read catalog.ScanColumn) catalog.ScanColumn {
		read.Column = r.column(read.Column)
		return read
	})
	c.Filter = r.exprs(n.Filter)
	c.DistinctOn = r.exprs(n.DistinctOn)
	c.BestFirst = r.keys(n.BestFirst)
	if n.TopK != nil {
		use := *n.TopK
		use.Keys = r.keys(use.Keys)
		use.Groups = r.exprs(use.Groups)
		use.Implied = r.exprs(use.Implied)
		c.TopK = &use
	}
	return &c
}

// Values is a list of rows, computed from no input.
type Values struct {
	Outputs []*expr.Column
	Rows    [][]expr.Expr
}

// OneRow returns the input of a SELECT with no FROM.
func OneRow() *Values { return &Values{Rows: [][]expr.Expr{nil}} }

// Columns implements Node.
func (n *Values) Columns() []*expr.Column { return n.Outputs }

func (n *Values) rewrite(r *rewriter) Node {
	return &Values{Outputs: r.columns(n.Outputs), Rows: mapSlice(n.Rows, r.exprs)}
}

// Branch is a node's output as a list that may reorder, repeat or omit its columns.
type Branch struct {
	Input   Node
	Outputs []*expr.Column
}

// Sources returns the column of a CTE's definition that gives each output of a scan of it.
func (b Branch) Sources(scan *CTEScan) []*expr.Column {
	columns := make([]*expr.Column, len(scan.Sources))
	for i, position := range scan.Sources {
		columns[i] = b.Outputs[position]
	}
	return columns
}

// With computes Definition once, for the CTEScans in Body that carry its ID.
type With struct {
	ID         int32
	Name       string
	Definition Branch
	Body       Node
	// Materialize and Inline record what the query asked for, if anything.
	Materialize, Inline bool
}

// Columns implements Node.
func (n *With) Columns() []*expr.Column { return n.Body.Columns() }

func (n *With) rewrite(r *rewriter) Node {
	c := *n
	c.Definition, c.Body = r.branch(n.Definition), r.input(n.Body)
	return &c
}

// CTEScan reads the rows of a With, or the latest rows of a Recursive.
type CTEScan struct {
	ID      int32
	Name    string
	Outputs []*expr.Column
	// Sources gives each output's position in the definition.
	Sources []int
}

// NewCTEScan returns a scan of all the columns of a CTE, under new ids.
func NewCTEScan(ids *IDs, id int32, name string, columns []*expr.Column) *CTEScan {
	scan := &CTEScan{ID: id, Name: name, Outputs: ids.Like(columns), Sources: make([]int, len(columns))}
	for i := range scan.Sources {
		scan.Sources[i] = i
	}
	return scan
}

// Columns implements Node.
func (n *CTEScan) Columns() []*expr.Column { return n.Outputs }

func (n *CTEScan) rewrite(r *rewriter) Node {
	c := *n
	c.Outputs = r.columns(n.Outputs)
	return &c
}

// Recursive outputs Anchor, then runs Step over the latest rows until it gives none.
type Recursive struct {
	ID           int32
	Name         string
	Outputs      []*expr.Column
	Anchor, Step Branch
	Distinct     bool
}

// Columns implements Node.
func (n *Recursive) Columns() []*expr.Column { return n.Outputs }

func (n *Recursive) rewrite(r *rewriter) Node {
	c := *n
	c.Outputs = r.columns(n.Outputs)
	c.Anchor = r.branch(n.Anchor)
	c.Step = r.branch(n.Step)
	return &c
}

// Union is UNION ALL.
type Union struct {
	Outputs  []*expr.Column
	Branches []Branch
}

// Columns implements Node.
func (n *Union) Columns() []*expr.Column { return n.Outputs }

func (n *Union) rewrite(r *rewriter) Node {
	return &Union{Outputs: r.columns(n.Outputs), Branches: mapSlice(n.Branches, r.branch)}
}

// MapBranches is MapInputs for an f that needs to know which of a branch's columns each of the union's is.
func (n *Union) MapBranches(f func(input Node, own map[expr.ColumnID]expr.Expr) Node) Node {
	branches := n.Branches
	return MapInputs(n, func(input Node) Node {
		own := Rename(n.Outputs, branches[0].Outputs).Definitions()
		branches = branches[1:]
		return f(input, own)
	})
}

// Tables lists the tables that a tree reads, each once.
func Tables(root Node) (tables []catalog.Table) {
	Walk(root, func(n Node) {
		scan, ok := n.(*Scan)
		if ok && !slices.ContainsFunc(tables, func(t catalog.Table) bool { return t.Name() == scan.Table.Name() }) {
			tables = append(tables, scan.Table)
		}
	})
	return tables
}

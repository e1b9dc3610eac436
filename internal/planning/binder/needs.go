package binder

import (
	"slices"

	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// As in PostgreSQL, a statement needs a privilege on each column that its text names, whether or not its result depends on it.

// need records that the text being bound takes a privilege on a relation.
func (b *Binder) need(relation catalog.Relation, privilege acl.Privileges, columns ...int) *plan.Need {
	need := &plan.Need{Relation: relation, Privilege: privilege, Columns: columns, Within: b.innermostView(), Lender: b.lender()}
	b.needs = append(b.needs, need)
	return need
}

// lender returns the view whose owner's rights hold for the text being bound, or nil. No rights are lent to the body of a
// function or to another engine's view, neither of which has Sources.
func (b *Binder) lender() *catalog.View {
	for _, view := range slices.Backward(b.views) {
		switch {
		case view.Security.Lends():
			return view
		case view.Security.Invoker != nil || view.Sources == nil:
			return nil
		}
	}
	return nil
}

// watchReads has each reference to one of a relation's columns recorded. The columns are in the order of the table's.
func (b *Binder) watchReads(columns []namedColumn, found catalog.Relation, isRead bool) {
	need := b.need(found, acl.Select)
	if !isRead {
		setEntry(&b.unread, need, true)
	}
	for i := range columns {
		columns[i].need = need
		columns[i].position = i
	}
}

func (c namedColumn) noteRead() {
	if c.need != nil && !slices.Contains(c.need.Columns, c.position) {
		c.need.Columns = append(c.need.Columns, c.position)
	}
}

// permit ends the binding of a statement. The table that it changes needs SELECT only if it reads a column of that.
func (b *Binder) permit() {
	b.needs = slices.DeleteFunc(b.needs, func(need *plan.Need) bool { return b.unread[need] && need.Columns == nil })
	if b.options.Permit != nil && !b.options.Describe {
		check(b.options.Permit(b.needs), nowhere)
	}
}

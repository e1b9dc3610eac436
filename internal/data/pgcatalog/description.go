package pgcatalog

import "github.com/pggateway/pggateway/internal/data/catalog"

// constrained is a table, or the description of one, that can have constraints.
type constrained interface {
	Constraints() (catalog.Constraints, error)
}

// tableDescription is all that the system's tables show of a stored table. A statement may list every table, and so
// keeps this and not the table, whose history of snapshots can take megabytes.
type tableDescription struct {
	name           catalog.Name
	columns        []catalog.Column
	info           catalog.TableInfo
	constraints    catalog.Constraints
	badConstraints error
}

func describeTable(table catalog.Stored) *tableDescription {
	d := &tableDescription{name: table.Name(), columns: table.Columns(), info: *table.Info()}
	if source, ok := table.(constrained); ok {
		d.constraints, d.badConstraints = source.Constraints()
	}
	return d
}

func (d *tableDescription) Name() catalog.Name        { return d.name }
func (d *tableDescription) Columns() []catalog.Column { return d.columns }

func (d *tableDescription) Info() *catalog.TableInfo { return &d.info }

func (d *tableDescription) Constraints() (catalog.Constraints, error) {
	return d.constraints, d.badConstraints
}

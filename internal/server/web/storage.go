package web

import (
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/data/pgcatalog"
)

func (s *site) reflections(v visit) {
	rows, err := s.engine.Reflections(v.r.Context(), v.Viewer)
	if err != nil {
		v.fail(err)
		return
	}
	rows = slices.DeleteFunc(rows, func(row pgcatalog.Row) bool {
		return !containsFolded(fmt.Sprint(row["schema"], ".", row["name"], " ", row["definition"]), v.Parameter("q"))
	})
	v.show("reflections", "Reflections", data{"Reflections": pageOf(v, rows), "Pager": v.pager(len(rows))})
}

func (s *site) tables(v visit) {
	search := v.Parameter("q")
	matches := func(name string) bool { return containsFolded(name, search) }
	tables, total, err := s.engine.Tables(v.r.Context(), v.Viewer, matches, v.skipped(), pageLength)
	if err != nil {
		v.fail(err)
		return
	}
	v.show("tables", "Tables", data{"Tables": tables, "Pager": v.pager(total)})
}

package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/tuning"
)

// query is a statement as the pages show it.
type query struct{ history.Record }

// CanStop is false for a cursor that waits for its client.
func (q query) CanStop() bool { return q.State == history.Running || q.State == history.Queued }

// Progress returns nil unless the statement is reading tables.
func (q query) Progress() *float64 {
	if q.State != history.Running || q.Report == nil {
		return nil
	}
	if share, isKnown := q.Report().Progress(); isKnown {
		return &share
	}
	return nil
}

// UsesReflection reports whether one served it.
func (q query) UsesReflection() bool {
	return q.Report != nil && slices.ContainsFunc(q.Report().Plan.Candidates, func(c plan.Candidate) bool { return c.Chosen })
}

// kinds choose the statements that are listed, by the parameter show.
var kinds = map[string]func(query) bool{
	"": func(q query) bool {
		return q.UsesTables || q.State != history.Finished || q.Duration >= 10*time.Millisecond
	},
	"all":    func(query) bool { return true },
	"failed": func(q query) bool { return q.Error != nil },
	"writes": func(q query) bool { return q.HasWritten },
}

// orders put the greatest first, by the parameter sort.
var orders = map[string]func(a, b query) int{
	"":       func(a, b query) int { return cmp.Compare(b.ID, a.ID) },
	"time":   func(a, b query) int { return cmp.Compare(b.Duration, a.Duration) },
	"rows":   func(a, b query) int { return cmp.Compare(b.Rows, a.Rows) },
	"memory": func(a, b query) int { return cmp.Compare(b.PeakMemory, a.PeakMemory) },
	"user":   func(a, b query) int { return strings.Compare(a.User, b.User) },
}

func (s *site) queries(v visit) {
	isWanted := kinds[v.Parameter("show")]
	if v.r.URL.Query().Has("all") {
		isWanted = kinds["all"]
	}
	order := orders[v.Parameter("sort")]
	if isWanted == nil || order == nil {
		v.tell(http.StatusBadRequest, "The address has an unknown value of show or sort.")
		return
	}
	var running, ended []query
	search := v.Parameter("q")
	for _, record := range s.engine.Queries(v.Viewer) {
		switch q := (query{record}); {
		case q.User != search && !containsFolded(q.Text, search):
		case q.CanStop():
			running = append(running, q)
		case isWanted(q):
			ended = append(ended, q)
		}
	}
	slices.SortStableFunc(running, orders["time"])
	slices.SortStableFunc(ended, order)
	v.show("queries", "Queries", data{"Running": running, "Ended": pageOf(v, ended), "Pager": v.pager(len(ended)), "IsLive": true})
}

// find answers the request itself if the viewer has no such statement.
func (s *site) find(v visit) (_ query, found bool) {
	for _, record := range s.engine.Queries(v.Viewer) {
		if strconv.FormatInt(record.ID, 10) == v.r.PathValue("id") {
			return query{record}, true
		}
	}
	v.tell(http.StatusNotFound, "There is no such query among the recent ones.")
	return query{}, false
}

func (s *site) profile(v visit) {
	q, found := s.find(v)
	if !found {
		return
	}
	shown := data{"Query": q, "IsLive": q.CanStop()}
	if q.Report != nil {
		report := q.Report()
		shown["Report"] = report
		shown["Plan"] = report.Tree()
	}
	if q.Report != nil && q.State == history.Finished {
		proposals, _ := s.recentAdvice(v.Viewer)
		shown["Advice"] = slices.DeleteFunc(proposals, func(p tuning.Proposal) bool { return !slices.Contains(p.Texts, q.Text) })
	}
	v.show("profile", fmt.Sprint("Query ", q.ID), shown)
}

func (s *site) planJSON(v visit) {
	q, found := s.find(v)
	if !found {
		return
	}
	if q.Report == nil {
		v.tell(http.StatusNotFound, "No plan was kept for this statement.")
		return
	}
	text, err := q.Report().JSON()
	if err != nil {
		v.fail(err)
		return
	}
	respond(v.w, http.StatusOK, "application/json", text)
}

func (s *site) stop(v visit) {
	if q, found := s.find(v); found {
		s.engine.Stop(v.Viewer, q.ID)
		http.Redirect(v.w, v.r, fmt.Sprint("/queries/", q.ID), http.StatusSeeOther)
	}
}

package web

import (
	"bytes"
	_ "embed" // The pages ship in the binary.
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/tuning"
)

var (
	//go:embed pages.html
	pagesText string
	//go:embed style.css
	styleSheet []byte

	pages = template.Must(template.New("").Funcs(template.FuncMap{
		"count": groupDigits, "bytes": byteSize, "duration": shortDuration, "reflected": usesReflection,
	}).Parse(pagesText))
)

func render(w http.ResponseWriter, page string, data any) {
	var out bytes.Buffer
	if err := pages.ExecuteTemplate(&out, page, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	respond(w, "text/html", out.Bytes())
}

func isLive(q history.Record) bool { return q.State == history.Running || q.State == history.Queued }

func (s site) list(w http.ResponseWriter, r *http.Request, viewer string) {
	queries := s.engine.Queries(viewer)
	all := r.URL.Query().Has("all")
	if !all {
		queries = slices.DeleteFunc(queries, func(q history.Record) bool {
			return !q.UsesTables && q.State == history.Finished && q.Duration < 10*time.Millisecond
		})
	}
	render(w, "list", map[string]any{
		"Title":   "Queries",
		"Queries": queries,
		"All":     all,
		"Live":    slices.ContainsFunc(queries, isLive),
		"Advice":  s.adviser.recent(viewer),
	})
}

func (s site) find(w http.ResponseWriter, r *http.Request, viewer string) (history.Record, bool) {
	for _, q := range s.engine.Queries(viewer) {
		if strconv.FormatInt(q.ID, 10) == r.PathValue("id") {
			return q, true
		}
	}
	http.Error(w, "there is no such query among the recent ones", http.StatusNotFound)
	return history.Record{}, false
}

func (s site) profile(w http.ResponseWriter, r *http.Request, viewer string) {
	q, found := s.find(w, r, viewer)
	if !found {
		return
	}
	data := map[string]any{"Title": fmt.Sprint("Query ", q.ID), "Query": q, "Live": isLive(q)}
	if q.Report != nil {
		report := q.Report()
		data["Report"] = report
		data["Plan"] = report.Tree()
		data["Advice"] = slices.DeleteFunc(s.adviser.recent(viewer), func(p tuning.Proposal) bool { return !slices.Contains(p.Texts, q.Text) })
	}
	render(w, "profile", data)
}

func (s site) planJSON(w http.ResponseWriter, r *http.Request, viewer string) {
	if q, found := s.find(w, r, viewer); found && q.Report == nil {
		http.Error(w, "no plan was kept for this statement", http.StatusNotFound)
	} else if found {
		text, err := q.Report().JSON()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		respond(w, "application/json", text)
	}
}

func usesReflection(q history.Record) bool {
	return q.Report != nil && slices.ContainsFunc(q.Report().Plan.Candidates, func(c plan.Candidate) bool { return c.Chosen })
}

func groupDigits(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func byteSize(n int64) string {
	size := float64(n)
	units := []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}

func shortDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

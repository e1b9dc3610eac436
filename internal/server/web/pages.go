package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

var (
	//go:embed templates
	templates embed.FS

	pages = template.Must(template.New("").Funcs(template.FuncMap{
		"count": groupDigits, "counted": counted, "bytes": byteSize, "duration": shortDuration, "digest": digest,
		"milliseconds": func(ms float64) string { return shortDuration(time.Duration(ms * float64(time.Millisecond))) },
		"percent":      func(share float64) string { return fmt.Sprintf("%d%%", int(100*share)) },
	}).ParseFS(templates, "templates/*.html"))
)

// visit is one request. Its exported fields and methods are for the templates.
type visit struct {
	w http.ResponseWriter
	r *http.Request
	// Viewer and Databases are empty until the user is known.
	Viewer    engine.Viewer
	Databases []string
}

// IsSignedIn is false where the server trusts any name.
func (v visit) IsSignedIn() bool { return v.Viewer.Proof.Method != signon.Trust }

// Path is that of the page.
func (v visit) Path() string { return v.r.URL.Path }

// Parameter returns one of the request's.
func (v visit) Parameter(name string) string { return v.r.URL.Query().Get(name) }

// With returns the address of the first page of this one, with a parameter changed. An empty value removes it.
func (v visit) With(name, value string) string {
	parameters := v.r.URL.Query()
	parameters.Del("page")
	parameters.Del(name)
	if value != "" {
		parameters.Set(name, value)
	}
	return v.r.URL.Path + "?" + parameters.Encode()
}

// data is what a template shows, beside the visit.
type data = map[string]any

func (v visit) show(page, title string, shown data) { v.render(http.StatusOK, page, title, shown) }

func (v visit) tell(status int, text string) {
	v.render(status, "message", http.StatusText(status), data{"Message": text})
}

func (v visit) fail(err error) { v.tell(http.StatusInternalServerError, pgerr.From(err).Message) }

func (v visit) render(status int, page, title string, shown data) {
	shown["Visit"] = v
	shown["Title"] = title
	var out bytes.Buffer
	if err := pages.ExecuteTemplate(&out, page, shown); err != nil {
		http.Error(v.w, err.Error(), http.StatusInternalServerError)
		return
	}
	respond(v.w, status, "text/html", out.Bytes())
}

const pageLength = 50

// skipped returns how many rows come before the page that is asked for.
func (v visit) skipped() int {
	page, _ := strconv.ParseInt(v.Parameter("page"), 10, 24) // Nonsense means the first.
	return (max(int(page), 1) - 1) * pageLength
}

// pager leads through a list. Previous and Next are empty at its ends.
type pager struct {
	First, Last, Total int64
	Previous, Next     string
}

func (v visit) pager(total int) pager {
	skipped := v.skipped()
	p := pager{First: int64(min(skipped+1, total)), Last: int64(min(skipped+pageLength, total)), Total: int64(total)}
	if skipped > 0 {
		p.Previous = v.With("page", strconv.Itoa(skipped/pageLength))
	}
	if p.Last < p.Total {
		p.Next = v.With("page", strconv.Itoa(skipped/pageLength+2))
	}
	return p
}

func pageOf[T any](v visit, list []T) []T {
	return list[min(v.skipped(), len(list)):min(v.skipped()+pageLength, len(list))]
}

func containsFolded(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// counted writes a number and a noun, as in "1 row" and "1,200 rows".
func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return groupDigits(n) + " " + noun
}

func groupDigits(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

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

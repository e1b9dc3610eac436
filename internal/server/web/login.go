package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// authorized shows a page to a user of the database.
func (s *site) authorized(page func(visit)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := visit{w: w, r: r}
		name, password, given := r.BasicAuth()
		var proof signon.Proof
		switch method := s.engine.Gate().MethodFor(name); {
		case method == signon.Trust && !signon.IsLoopback(r.Host): // Another site's name could be made to resolve to loopback.
			v.tell(http.StatusForbidden, "With no users, this page answers only to localhost.")
			return
		case method == signon.Trust:
			name = cmp.Or(name, "pggateway")
		case r.TLS == nil && (s.needsTLS || given && method == signon.Provider):
			v.tell(http.StatusForbidden, "Signing in needs TLS. Start the server with --tls-cert and --tls-key.")
			return
		case !given:
			challenge(v)
			return
		default:
			var err error
			if proof, err = s.engine.Gate().CheckPassword(r.Context(), name, password, r.RemoteAddr); err != nil {
				challenge(v)
				return
			}
		}
		databases := s.engine.Databases()
		database := cmp.Or(r.FormValue("database"), databases[0])
		if !slices.Contains(databases, database) {
			v.tell(http.StatusNotFound, "There is no such database.")
			return
		}
		v.Viewer = engine.Viewer{Name: name, Proof: proof, Database: database}
		v.Databases = databases
		page(v)
	}
}

// challenge has a browser forget the password that it sent, and ask for one.
func challenge(v visit) {
	v.w.Header().Set("WWW-Authenticate", `Basic realm="pggateway", charset="UTF-8"`)
	v.tell(http.StatusUnauthorized, "Sign in with the name and the password that you use for the database.")
}

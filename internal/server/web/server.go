package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// Listen opens an address for Serve, with TLS if certificate is set. An engine with no users may be
// shown only on loopback.
func Listen(e *engine.Engine, address string, certificate func() *tls.Certificate) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if e.Gate().Trusting() && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf(
			"refusing to show queries on %s with no users, since anyone could read them: use 127.0.0.1, or add users to the --config file",
			address,
		)
	}
	listener, err := net.Listen("tcp", resolved.String())
	if err == nil && certificate != nil {
		current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate(), nil }
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: current, MinVersion: tls.VersionTLS12})
	}
	return listener, err
}

// Serve answers until ctx ends. Off loopback, it asks for passwords only under TLS or with allowPlaintext.
func Serve(ctx context.Context, listener net.Listener, e *engine.Engine, allowPlaintext bool) error {
	ctx, stop := context.WithCancel(ctx)
	advice := newAdviser(ctx, e)
	defer advice.working.Wait()
	defer stop()
	server := &http.Server{
		Handler:        routes(site{engine: e, adviser: advice, needsTLS: !allowPlaintext && !signon.IsLoopback(listener.Addr().String())}),
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   time.Minute,
		IdleTimeout:    time.Minute,
		MaxHeaderBytes: 16 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports what matters.
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func routes(site site) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { respond(w, "text/plain", []byte("ok\n")) })
	mux.Handle("GET /metrics", metricsHandler(site.engine))
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, _ *http.Request) { respond(w, "text/css", styleSheet) })
	mux.HandleFunc("GET /{$}", site.authorized(site.list))
	mux.HandleFunc("GET /queries/{id}", site.authorized(site.profile))
	mux.HandleFunc("GET /queries/{id}/plan.json", site.authorized(site.planJSON))
	return mux
}

func respond(w http.ResponseWriter, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType+"; charset=utf-8")
	protect(w.Header())
	_, _ = w.Write(body) // A reader who has left needs no answer.
}

// protect tells a browser not to run, frame or keep a response.
func protect(header http.Header) {
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
}

type site struct {
	engine   *engine.Engine
	adviser  *adviser
	needsTLS bool
}

// authorized passes a page the name of the user who asks for it.
func (s site) authorized(page func(w http.ResponseWriter, r *http.Request, viewer string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, password, given := r.BasicAuth()
		switch method := s.engine.Gate().MethodFor(name); {
		case method == signon.Trust && !signon.IsLoopback(r.Host): // Another site's name could be made to resolve to loopback.
			http.Error(w, "with no users, this page answers only to localhost", http.StatusForbidden)
		case method == signon.Trust:
			page(w, r, name)
		case r.TLS == nil && (s.needsTLS || given && method == signon.Provider):
			http.Error(w, "logging in needs TLS: start the server with --tls-cert and --tls-key", http.StatusForbidden)
		case given && s.accepts(r, name, password):
			page(w, r, name)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="pggateway", charset="UTF-8"`)
			http.Error(w, "log in as a user of the database", http.StatusUnauthorized)
		}
	}
}

func (s site) accepts(r *http.Request, name, password string) bool {
	_, err := s.engine.Gate().CheckPassword(r.Context(), name, password, r.RemoteAddr)
	return err == nil
}

package web

import (
	"context"
	"crypto/tls"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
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

// Options say how pages are served.
type Options struct {
	// AllowPlaintext asks for passwords without TLS even off loopback.
	AllowPlaintext bool
	// Draining is closed when the server begins to shut down. The pages go on meanwhile.
	Draining <-chan struct{}
}

type site struct {
	// life ends with the server, which then waits for the work that requests have left running.
	life       context.Context
	background sync.WaitGroup

	engine   *engine.Engine
	adviser  adviser
	needsTLS bool
	draining <-chan struct{}
}

// Serve answers until ctx ends.
func Serve(ctx context.Context, listener net.Listener, e *engine.Engine, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	s := &site{life: ctx, engine: e, adviser: newAdviser(), draining: options.Draining}
	s.needsTLS = !options.AllowPlaintext && !signon.IsLoopback(listener.Addr().String())
	defer s.background.Wait()
	defer stop()
	server := &http.Server{
		// A browser sends a user's password with another site's form too.
		Handler:        http.NewCrossOriginProtection().Handler(protected(s.routes())),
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

//go:embed static
var static embed.FS

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /metrics", metricsHandler(s.engine))
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /{$}", s.authorized(s.queries))
	mux.HandleFunc("GET /queries/{id}", s.authorized(s.profile))
	mux.HandleFunc("GET /queries/{id}/plan.json", s.authorized(s.planJSON))
	mux.HandleFunc("POST /queries/{id}/stop", s.authorized(s.stop))
	mux.HandleFunc("GET /reflections", s.authorized(s.reflections))
	mux.HandleFunc("GET /tables", s.authorized(s.tables))
	mux.HandleFunc("GET /advice", s.authorized(s.advice))
	mux.HandleFunc("POST /advice", s.authorized(s.applyAdvice))
	mux.HandleFunc("POST /sign-out", func(w http.ResponseWriter, r *http.Request) { challenge(visit{w: w, r: r}) })
	mux.HandleFunc("GET /signed-out", func(w http.ResponseWriter, r *http.Request) {
		visit{w: w, r: r}.tell(http.StatusOK, "You have signed out.")
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		visit{w: w, r: r}.tell(http.StatusNotFound, "There is no such page.")
	})
	return mux
}

func (s *site) health(w http.ResponseWriter, _ *http.Request) {
	select {
	case <-s.draining:
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	default:
		respond(w, http.StatusOK, "text/plain", []byte("ok\n"))
	}
}

// protected tells a browser to run only the server's own script, and not to frame or keep a response.
func protected(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy",
			"default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func respond(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType+"; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A reader who has left needs no answer.
}

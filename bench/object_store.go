package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	roundTrip      = 30 * time.Millisecond
	bytesPerSecond = 90e6
)

// objectStore is a SeaweedFS server with the bucket lake, and a proxy that makes it as slow as S3.
type objectStore struct {
	process         *exec.Cmd
	direct          string
	proxy           *httptest.Server
	requests, bytes atomic.Int64
}

// startObjectStore serves on loopback, with its data in a folder.
func startObjectStore(ctx context.Context, weed, folder string) (*objectStore, error) {
	const identities = `{"identities": [{"name": "anonymous", "actions": ["Read"]},
		{"name": "bench", "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin"]}]}`
	if err := os.WriteFile(filepath.Join(folder, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, err
	}
	args := strings.Fields(`server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.raftHashicorp -s3
		-s3.config=s3.json -volume.max=50 -master.volumeSizeLimitMB=1024 -filer.localSocket=filer.sock -s3.localSocket=s3.sock`)
	ports, err := freePorts(strings.Fields(`master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc
		s3.port s3.port.grpc s3.port.iceberg`))
	if err != nil {
		return nil, err
	}
	for name, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", name, port))
	}
	s := &objectStore{process: exec.Command(weed, args...), direct: fmt.Sprint("http://127.0.0.1:", ports["s3.port"])}
	s.process.Dir = folder
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	s.proxy = httptest.NewServer(s.slowed())
	if err := awaitAnswer(ctx, s.direct); err != nil {
		s.stop()
		return nil, err
	}
	shell := exec.CommandContext(ctx, weed, "shell", fmt.Sprintf("-master=127.0.0.1:%d.%d", ports["master.port"], ports["master.port.grpc"]),
		fmt.Sprintf("-filer=127.0.0.1:%d.%d", ports["filer.port"], ports["filer.port.grpc"]))
	shell.Env = append(os.Environ(), "HOME="+folder)
	shell.Stdin = strings.NewReader("s3.bucket.create -name lake\n")
	if output, err := shell.CombinedOutput(); err != nil {
		s.stop()
		return nil, fmt.Errorf("creating the bucket: %w\n%s", err, output)
	}
	return s, nil
}

// freePorts finds a different one for each name.
func freePorts(names []string) (map[string]int, error) {
	ports := map[string]int{}
	for _, name := range names {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }() // Nothing has connected.
		ports[name] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func awaitAnswer(ctx context.Context, address string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := http.Get(address)
		if err == nil {
			return response.Body.Close()
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("SeaweedFS did not start: %w", err)
		}
	}
}

func (s *objectStore) stop() {
	s.proxy.Close()
	// The process may have ended already.
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// slowed sends no byte of an answer before roundTrip has passed, and then no more than bytesPerSecond. It keeps each object
// that it has read in memory, since a real store does not use the gateway's processors as SeaweedFS would.
func (s *objectStore) slowed() http.Handler {
	var objects sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		paced := &pacedWriter{ResponseWriter: w, store: s, due: time.Now().Add(roundTrip)}
		load, _ := objects.LoadOrStore(r.URL.Path, sync.OnceValues(func() ([]byte, error) { return s.download(r.URL.Path) }))
		contents, err := load.(func() ([]byte, error))()
		if err != nil {
			http.Error(paced, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(paced, r, "", time.Unix(1, 0), bytes.NewReader(contents))
	})
}

func (s *objectStore) download(path string) ([]byte, error) {
	response, err := http.Get(s.direct + (&url.URL{Path: path}).EscapedPath())
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // It has been read.
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

type pacedWriter struct {
	http.ResponseWriter
	store *objectStore
	// due is when the bytes written so far would have arrived.
	due time.Time
}

func (w *pacedWriter) WriteHeader(status int) {
	time.Sleep(time.Until(w.due))
	w.ResponseWriter.WriteHeader(status)
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	w.store.bytes.Add(int64(len(p)))
	w.due = w.due.Add(time.Duration(float64(len(p)) / bytesPerSecond * float64(time.Second)))
	time.Sleep(time.Until(w.due))
	return w.ResponseWriter.Write(p)
}

// ReadFrom sends an answer in larger parts than io.Copy would, which keeps the proxy's own use of the processors low.
func (w *pacedWriter) ReadFrom(r io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{w}, r, *buffer)
}

var copyBuffers = sync.Pool{New: func() any { return new(make([]byte, 256<<10)) }}

package main

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

func TestADrainCanBeWatched(t *testing.T) {
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	page := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	server := process("serve", "--warehouse", t.TempDir(), "--listen", address, "--http", page)
	testenv.Start(t, server, syscall.SIGKILL)
	conn := testenv.Await(t, "postgres://test@"+address+"/lakehouse?sslmode=disable")
	must(t, conn.Exec(t.Context(), "BEGIN").Close())
	status := func(path string) int {
		response, err := http.Get("http://" + page + path)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	must(t, server.Process.Signal(syscall.SIGTERM))
	testenv.Eventually(t, "it drains", func() bool { return status("/healthz") == http.StatusServiceUnavailable })
	if got := status("/metrics"); got != http.StatusOK {
		t.Errorf("/metrics gave %d", got)
	}
	must(t, conn.Exec(t.Context(), "COMMIT").Close())
	must(t, server.Wait())
}

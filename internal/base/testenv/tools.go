package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// Missing skips a test for want of something, or fails it in CI.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// ToolsDir is where the programs that tests drive are installed.
func ToolsDir() string {
	if dir := os.Getenv("PGGATEWAY_TOOLS"); dir != "" {
		return dir
	}
	cache, _ := os.UserCacheDir() // With no home there are no tools, which Tool reports.
	return filepath.Join(cache, "pggateway", "tools")
}

// toolDirs has, after ToolsDir, the places for programs that root must run as another user.
func toolDirs() []string {
	return []string{filepath.Join(ToolsDir(), "bin"), "/opt/pggateway/bin", "/usr/lib/postgresql/17/bin"}
}

// Tool returns the path of a program, from ToolsDir, /opt/pggateway, Debian's PostgreSQL 17, or PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range append(toolDirs(), "", "/usr/sbin") {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	Missing(t, "%s is neither in %s nor on PATH", name, ToolsDir())
	return ""
}

// Root returns the module's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Shared returns the path of reference data, under $PGGATEWAY_SHARED or the folder shared beside the module.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	dir := os.Getenv("PGGATEWAY_SHARED")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared")
	}
	path := filepath.Join(append([]string{dir}, elements...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "reference data is missing: %v", err)
	}
	return path
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close() //nolint:errcheck // Nothing was accepted.
	return listener.Addr().(*net.TCPAddr).Port
}

// Eventually waits for a condition, and fails the test if that takes 20 seconds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

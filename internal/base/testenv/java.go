package testenv

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// StartJavaCatalog serves Iceberg's Java REST handlers on loopback until the test ends, and returns their URL. Each prefix is
// a catalog of its own, with its tables on the local disk. Java and Iceberg's jars are those of a Trino beside ToolsDir.
func StartJavaCatalog(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs Java, which -short leaves out")
	}
	trino := filepath.Join(filepath.Dir(ToolsDir()), "trino")
	plugin := filepath.Join(trino, "opt", "trino-server", "plugin", "iceberg")
	if _, err := os.Stat(plugin); err != nil {
		Missing(t, "Iceberg's Java library, which `make tools` installs, is missing: %v", err)
	}
	classes := t.TempDir()
	// Only a few of the jars for Hadoop's file systems are needed, so they come last.
	classPath := fmt.Sprintf("%s:%s/*:%[2]s/hdfs/*", classes, plugin)
	sources, err := filepath.Glob(filepath.Join(Root(), "integration", "testdata", "java", "*.java"))
	if err != nil {
		t.Fatal(err)
	}
	options := []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", classPath, "-d", classes}
	if output, err := exec.Command(filepath.Join(trino, "bin", "javac"), append(options, sources...)...).CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, output)
	}
	port := strconv.Itoa(FreePort(t))
	Start(t, exec.Command(filepath.Join(trino, "bin", "java"),
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath, "Launcher", port, t.TempDir()), syscall.SIGKILL)
	url := "http://127.0.0.1:" + port
	awaitCatalog(t, url)
	return url
}

// awaitCatalog waits until a REST catalog answers.
func awaitCatalog(t testing.TB, url string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := http.Get(url + "/v1/config")
		if err == nil && response.Body.Close() == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the catalog did not start: %v", err)
		}
	}
}

package integration

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

var withEmulators = flag.Bool("emulators", false, "test Glue, Azure and GCS against moto_server, azurite-blob and fake-gcs-server")

// startEmulator runs a program, whose last argument is to be a port, until the test ends.
func startEmulator(t *testing.T, env []string, program string, args ...string) (address string) {
	port := strconv.Itoa(testenv.FreePort(t))
	cmd := exec.Command(testenv.Tool(t, program), append(args, port)...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), env...)
	testenv.Start(t, cmd, syscall.SIGKILL)
	testenv.Eventually(t, program+" answers", func() bool {
		response, err := http.Get("http://127.0.0.1:" + port)
		return err == nil && response.Body.Close() == nil
	})
	return "127.0.0.1:" + port
}

func TestCloudEmulators(t *testing.T) {
	if !*withEmulators {
		t.Skip("it needs -emulators")
	}
	t.Run("Glue", func(t *testing.T) {
		confineAWS(t, "key", "secret")
		address := startEmulator(t, nil, "moto_server", "-H", "127.0.0.1", "-p")
		// moto ignores the version that a commit names, so it cannot tell two that race apart.
		warehouse := t.TempDir()
		a, b := exerciseCatalog(
			t,
			onCatalog("glue://", warehouse, map[string]string{"glue.endpoint": "http://" + address, "glue.region": "us-east-1"}),
			false,
		)
		a.fails(t, "0A000", "CREATE VIEW v AS SELECT 1 AS a")
		exerciseReplacement(t, a, b)
		exerciseRenamings(t, a, b)
		a.exec(t, "ALTER TABLE t RENAME TO u")
		a.exec(t, "DROP TABLE u")
		a.vacuum(t, "")
		expectFiles(t, warehouse)
	})
	t.Run("Azure", func(t *testing.T) {
		const key = "c2VjcmV0"
		address := startEmulator(t, []string{"AZURITE_ACCOUNTS=account:" + key}, "azurite-blob",
			"--disableTelemetry", "--skipApiVersionCheck", "--inMemoryPersistence", "--blobHost", "127.0.0.1", "--blobPort")
		connection := fmt.Sprintf("DefaultEndpointsProtocol=http;AccountName=account;AccountKey=%s;BlobEndpoint=http://%s/account;", key, address)
		client, err := azblob.NewClientFromConnectionString(connection, nil)
		must(t, err)
		_, err = client.CreateContainer(context.Background(), "lake", nil)
		must(t, err)
		exerciseCatalog(t, onCatalog(testenv.Postgres(t), "abfss://lake@account.dfs.core.windows.net/warehouse",
			map[string]string{"adls.connection-string.account": connection}), true)
	})
	t.Run("GCS", func(t *testing.T) {
		data := t.TempDir()
		must(t, os.Mkdir(filepath.Join(data, "lake"), 0o777))
		address := startEmulator(t, nil, "fake-gcs-server", "-scheme", "http", "-backend", "memory", "-data", data, "-host", "127.0.0.1", "-port")
		t.Setenv("STORAGE_EMULATOR_HOST", address)
		exerciseCatalog(t, onCatalog(testenv.Postgres(t), "gs://lake/warehouse",
			map[string]string{"gcs.endpoint": "http://" + address + "/storage/v1/", "gcs.no-auth": "true", "gcs.usejsonapi": "true"}), true)
	})
}

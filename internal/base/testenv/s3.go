package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// S3 is a SeaweedFS server, with a bucket for any files and one that its Iceberg REST catalog keeps tables in.
type S3 struct {
	Endpoint, Catalog, Key, Secret string
	Bucket, TableBucket            string
}

// StartS3 serves on loopback until the test ends.
func StartS3(t testing.TB) S3 {
	t.Helper()
	weed := Tool(t, "weed")
	dir := t.TempDir()
	s := S3{Key: "key", Secret: "secret", Bucket: "lake", TableBucket: "tables"}
	identities := fmt.Sprintf(
		`{"identities": [{"name": "admin", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`,
		s.Key,
		s.Secret,
	)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(`server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.raftHashicorp -s3 -s3.config=s3.json
		-volume.max=50 -master.volumeSizeLimitMB=64 -volume.preStopSeconds=0 -filer.localSocket=filer.sock -s3.localSocket=s3.sock`)
	ports := map[string]int{}
	const names = "master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port s3.port.grpc s3.port.iceberg"
	for name := range strings.FieldsSeq(names) {
		ports[name] = FreePort(t)
		args = append(args, fmt.Sprintf("-%s=%d", name, ports[name]))
	}
	server := exec.Command(weed, args...)
	server.Dir = dir
	Start(t, server, syscall.SIGKILL)
	s.Endpoint, s.Catalog = fmt.Sprintf("http://127.0.0.1:%d", ports["s3.port"]), fmt.Sprintf("http://127.0.0.1:%d", ports["s3.port.iceberg"])
	awaitCatalog(t, s.Catalog)
	shell := exec.Command(weed, "shell", fmt.Sprintf("-master=127.0.0.1:%d.%d", ports["master.port"], ports["master.port.grpc"]),
		fmt.Sprintf("-filer=127.0.0.1:%d.%d", ports["filer.port"], ports["filer.port.grpc"]))
	shell.Dir, shell.Env = dir, append(os.Environ(), "HOME="+dir)
	shell.Stdin = strings.NewReader(
		fmt.Sprintf("s3.bucket.create -name %s\ns3tables.bucket -create -name %s -account admin\n", s.Bucket, s.TableBucket),
	)
	if output, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(output), "ARN") {
		t.Fatalf("could not create the buckets: %v\n%s", err, output)
	}
	return s
}

// Properties configure a client of the server, which it reaches at an endpoint.
func (s S3) Properties(endpoint string) map[string]string {
	return map[string]string{"s3.endpoint": endpoint, "s3.region": "us-east-1", "s3.access-key-id": s.Key, "s3.secret-access-key": s.Secret}
}

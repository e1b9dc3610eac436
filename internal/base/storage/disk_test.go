package storage

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob/s3blob"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// objectServer gives the same contents for every key.
type objectServer struct {
	Store
	contents []byte
	requests atomic.Int64
	// fault, if set, is given each request's number and may answer in the server's place.
	fault func(number int64, w http.ResponseWriter, r *http.Request) (isHandled bool)
}

func serveObject(t *testing.T, seed byte, size int) *objectServer {
	s := &objectServer{contents: make([]byte, size)}
	_, err := rand.NewChaCha8([32]byte{seed}).Read(s.contents)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if number := s.requests.Add(1); s.fault == nil || !s.fault(number, w, r) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(s.contents))
		}
	}))
	t.Cleanup(server.Close)
	client := s3.New(s3.Options{BaseEndpoint: &server.URL, UsePathStyle: true, Region: "test", Credentials: aws.AnonymousCredentials{},
		DisableLogOutputChecksumValidationSkipped: true})
	opened, err := s3blob.OpenBucket(t.Context(), client, "lake", nil)
	must(t, err)
	bucket, err := NewBucket(t.Context(), opened, "s3://lake", nil)
	must(t, err)
	s.Objects = func(context.Context, string) (*Bucket, error) { return bucket, nil }
	return s
}

// read checks a range of the object with a stamp, and returns how many requests it took.
func (s *objectServer) read(t *testing.T, store Store, stamp string, r Range) (requests int64) {
	t.Helper()
	before := s.requests.Load()
	file := store.OpenFixed(t.Context(), "s3://lake/file", int64(len(s.contents)), stamp)
	got := make([]byte, r.Length())
	if err := file.ReadAt(t.Context(), got, r.Start); err != nil || !bytes.Equal(got, s.contents[r.Start:r.End]) {
		t.Errorf("reading %v gave other bytes, or %v", r, err)
	}
	return s.requests.Load() - before
}

func (s *objectServer) randomRange(random *rand.Rand) Range {
	start := random.Int64N(int64(len(s.contents)))
	return Range{start, min(start+1+random.Int64N(1<<random.IntN(22)), int64(len(s.contents)))}
}

func cachedFiles(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(DiskFolder(folder), "*"))
	must(t, err)
	return paths
}

func TestTheDiskCacheOutlivesItsProcessAndAnyDamage(t *testing.T) {
	s := serveObject(t, 1, 2*segmentSize+5000)
	folder := t.TempDir()
	readAll := func() (requests int64) {
		store := s.Caching(NewDisk(folder, 1<<30), "table")
		random := rand.New(rand.NewPCG(1, 2))
		for range 60 {
			requests += s.read(t, store, "", s.randomRange(random))
		}
		requests += s.read(t, store, "", Range{segmentSize - 1, int64(len(s.contents))})
		before := s.requests.Load()
		if whole, err := store.ReadFixed(t.Context(), "s3://lake/file", ""); err != nil || !bytes.Equal(whole, s.contents) {
			t.Errorf("reading the whole gave other bytes, or %v", err)
		}
		return requests + s.requests.Load() - before
	}
	for name, damage := range map[string]func(contents []byte) []byte{
		"cut":      func(contents []byte) []byte { return contents[:len(contents)/2] },
		"emptied":  func([]byte) []byte { return nil },
		"shifted":  func(contents []byte) []byte { return append(make([]byte, checksumSize), contents...) },
		"replaced": func(contents []byte) []byte { return bytes.ReplaceAll(contents, []byte{7}, []byte{8}) },
	} {
		readAll()
		if requests := readAll(); requests != 0 {
			t.Errorf("before the files were %s, a full cache left %d requests", name, requests)
		}
		for _, path := range cachedFiles(t, folder) {
			contents, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, damage(contents), 0o600))
		}
		if readAll() == 0 {
			t.Errorf("files that were %s were served", name)
		}
		must(t, os.RemoveAll(folder))
	}
}

func TestTheDiskCacheIsPrivateAndSurvivesTheLossOfItsFolder(t *testing.T) {
	s := serveObject(t, 1, 10000)
	folder := filepath.Join(t.TempDir(), "cache")
	store := s.Caching(NewDisk(folder, DefaultDiskSize), "table")
	for range 2 {
		must(t, os.RemoveAll(folder))
		if first, second := s.read(t, store, "", Range{0, 10}), s.read(t, store, "", Range{5, 20}); first != 1 || second != 0 {
			t.Errorf("two reads took %d and %d requests", first, second)
		}
		for _, path := range append(cachedFiles(t, folder), folder, DiskFolder(folder)) {
			if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 {
				t.Errorf("others may use %s: %v", path, err)
			}
		}
	}
	linked := t.TempDir()
	must(t, os.Symlink(t.TempDir(), DiskFolder(linked)))
	if NewDisk(linked, 1<<20).Prepare() == nil {
		t.Error("a link was taken for the cache's folder")
	}
}

func TestTheDiskCacheTellsObjectsOfOneNameApart(t *testing.T) {
	disk := NewDisk(t.TempDir(), 1<<30)
	here := serveObject(t, 1, 10000)
	there := serveObject(t, 2, 10000)
	all := Range{0, 10000}
	here.read(t, here.Caching(disk, "table"), "first", all)
	for name, requests := range map[string]int64{
		"on another server": there.read(t, there.Caching(disk, "table"), "first", all),
		"of another table":  here.read(t, here.Caching(disk, "other"), "first", all),
		"that was replaced": here.read(t, here.Caching(disk, "table"), "second", all),
	} {
		if requests != 1 {
			t.Errorf("an object %s took %d requests", name, requests)
		}
	}
	refused := Store{Objects: func(context.Context, string) (*Bucket, error) { return nil, os.ErrPermission }}
	file := refused.Caching(disk, "table").OpenFixed(t.Context(), "s3://lake/file", 10000, "first")
	if file.ReadAt(t.Context(), make([]byte, 10), 0) == nil {
		t.Error("the cache served an object whose bucket is refused")
	}
}

func TestCachesThatShareAFolderStayWithinItsSize(t *testing.T) {
	const limit = 2 << 20
	s := serveObject(t, 1, 100_000)
	folder := t.TempDir()
	taken := func() (total int64) {
		for _, path := range cachedFiles(t, folder) {
			var status syscall.Stat_t
			must(t, syscall.Stat(path, &status))
			total += status.Blocks * 512
		}
		return total
	}
	stores := []Store{s.Caching(NewDisk(folder, limit), "table"), s.Caching(NewDisk(folder, limit), "table")}
	for i := range 100 {
		s.read(t, stores[i%2], fmt.Sprint(i), Range{0, 100_000})
		if taken() > limit {
			t.Fatalf("after %d objects the cache takes %d bytes", i+1, taken())
		}
	}
	if requests := s.read(t, stores[0], "99", Range{0, 100_000}); requests != 0 || taken() < limit/2 {
		t.Errorf("the newest object took %d requests, and the cache takes %d bytes", requests, taken())
	}
	var readers sync.WaitGroup
	for i := range 8 {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			for range 100 {
				s.read(t, stores[i%2], fmt.Sprint(random.IntN(50)), s.randomRange(random))
			}
		})
	}
	readers.Wait()
	must(t, NewDisk(folder, limit/8).Prepare())
	if taken() > limit/8 {
		t.Errorf("under a lower limit the cache takes %d bytes", taken())
	}
}

func TestASlowReadIsSentAgain(t *testing.T) {
	s := serveObject(t, 1, 10000)
	var wasCanceled atomic.Bool
	ended := make(chan struct{})
	s.fault = func(number int64, _ http.ResponseWriter, r *http.Request) bool {
		if number == 1 {
			defer close(ended)
			select {
			case <-r.Context().Done():
				wasCanceled.Store(true)
			case <-time.After(readPatience / 2):
			}
		}
		return number == 1
	}
	requests := s.read(t, s.Store, "", Range{5, 9000})
	<-ended
	if requests != 2 || !wasCanceled.Load() {
		t.Errorf("the read took %d requests, and the first was canceled: %v", requests, wasCanceled.Load())
	}
}

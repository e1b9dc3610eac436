package integration

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/pggateway/pggateway/integration/internal/restcatalog"
	"github.com/pggateway/pggateway/internal/base/testenv"
)

// signRequest answers a request for a signature, as a catalog that holds the store's keys does.
func signRequest(t *testing.T, s3 testenv.S3, w http.ResponseWriter, r *http.Request) {
	var question struct {
		Region, Method, URI string
		Headers             http.Header
	}
	must(t, json.NewDecoder(r.Body).Decode(&question))
	message, err := http.NewRequest(question.Method, question.URI, nil)
	must(t, err)
	message.Header = question.Headers
	keys := aws.Credentials{AccessKeyID: s3.Key, SecretAccessKey: s3.Secret}
	asS3 := func(options *signer.SignerOptions) { options.DisableURIPathEscaping = true }
	must(t, signer.NewSigner().SignHTTP(r.Context(), keys, message, "UNSIGNED-PAYLOAD", "s3", question.Region, time.Now(), asS3))
	must(t, json.NewEncoder(w).Encode(map[string]any{"uri": message.URL.String(), "headers": message.Header}))
}

func exerciseRemoteSigning(t *testing.T, s3 testenv.S3) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	storage := map[string]string{"s3.endpoint": s3.Endpoint, "s3.remote-signing-enabled": "true", "token": "for-the-table"}
	server := &restcatalog.Server{Warehouse: "s3://lake/signed", Storage: storage, Secret: "hush", TokenLife: time.Hour}
	var refuses atomic.Bool
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/sign"):
			server.ServeHTTP(w, r)
		case refuses.Load() || r.Header.Get("Authorization") != "Bearer for-the-table" || !strings.Contains(r.URL.Path, "/tables/"):
			w.WriteHeader(http.StatusForbidden)
		default:
			signRequest(t, s3, w, r)
		}
	}))
	t.Cleanup(listener.Close)
	a, b := exerciseCatalog(t, onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"}), true)
	// This file is uploaded in parts.
	a.exec(t, `CREATE TABLE large WITH ("write.parquet.compression-codec" = 'uncompressed') AS
		SELECT repeat(md5(i::text), 30) AS a FROM generate_series(1, 20000) i`)
	b.expect(t, "SELECT sum(length(a)) FROM large", "19200000")
	refuses.Store(true)
	if r := a.run("INSERT INTO large VALUES ('')"); r.err == nil || r.err.Code != "42501" || !strings.Contains(r.err.Message, "did not sign") {
		t.Errorf("a write that the catalog would not sign gave %s", r.outcome())
	}
}

func exerciseAnotherRegion(t *testing.T, s3 testenv.S3) {
	target, err := url.Parse(s3.Endpoint)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	t.Cleanup(store.Close)
	storage := s3.Properties(store.URL)
	storage["s3.cross-region-access-enabled"] = "true"
	listener := httptest.NewServer(&restcatalog.Server{Warehouse: "s3://lake/far", Storage: storage, Secret: "hush", TokenLife: time.Hour})
	t.Cleanup(listener.Close)
	a, b := twoGateways(t, onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"}))
	a.exec(t, "CREATE TABLE t AS SELECT 1 AS a")
	b.expect(t, "TABLE t", "1")
}

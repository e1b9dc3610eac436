package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return key
}

// writeCertificate puts a new self-signed one for 127.0.0.1 in a folder, as cert.pem and key.pem.
func writeCertificate(t *testing.T, folder string) (certificateFile, keyFile string) {
	key := newKey(t)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "127.0.0.1"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	certificateFile = filepath.Join(folder, "cert.pem")
	keyFile = filepath.Join(folder, "key.pem")
	must(t, os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	return certificateFile, keyFile
}

// issuer is an OpenID Connect provider, as far as a client that checks tokens can tell.
type issuer struct {
	*httptest.Server
	t      *testing.T
	key    *rsa.PrivateKey
	caFile string
}

type object = map[string]any

var toBase64 = base64.RawURLEncoding.EncodeToString

func startIssuer(t *testing.T) *issuer {
	i := &issuer{t: t, key: newKey(t)}
	i.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := object{"issuer": i.URL, "jwks_uri": i.URL + "/keys", "id_token_signing_alg_values_supported": []string{"RS256", "none"}}
		if r.URL.Path == "/keys" {
			answer = object{"keys": []object{{"kty": "RSA", "n": toBase64(i.key.N.Bytes()), "e": "AQAB"}}}
		}
		_ = json.NewEncoder(w).Encode(answer) // The gateway would report it.
	}))
	t.Cleanup(i.Close)
	i.caFile = tempFile(t, "issuer.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw})))
	return i
}

// token is a good one for an analyst, apart from the changes. With a nil key it is not signed.
func (i *issuer) token(user string, key *rsa.PrivateKey, changes object) string {
	claims := object{"iss": i.URL, "aud": "gateway", "sub": user, "exp": time.Now().Add(time.Hour).Unix()}
	claims["realm"] = object{"roles": []string{"staff", "analysts"}}
	maps.Copy(claims, changes)
	payload, err := json.Marshal(claims)
	must(i.t, err)
	if key == nil {
		return toBase64([]byte(`{"alg":"none"}`)) + "." + toBase64(payload) + "."
	}
	signed := toBase64([]byte(`{"alg":"RS256"}`)) + "." + toBase64(payload)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	must(i.t, err)
	return signed + "." + toBase64(signature)
}

// directorySettings allow nothing without TLS, and no search without a bind.
const directorySettings = `include /etc/ldap/schema/core.schema
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile {folder}/cert.pem
TLSCertificateKeyFile {folder}/key.pem
security tls=1
database mdb
suffix o=test
directory {folder}
access to attrs=userPassword by * auth
access to * by dn.exact="cn=gateway,o=test" read
`

// startDirectory runs slapd. Each person's password is the name twice. ana is among the analysts, and bo in no group.
func startDirectory(t *testing.T) (startTLS, overTLS, caFile string) {
	slapd := testenv.Tool(t, "slapd")
	folder := t.TempDir()
	caFile, _ = writeCertificate(t, folder)
	settings := tempFile(t, "slapd.conf", strings.ReplaceAll(directorySettings, "{folder}", folder))
	entries := "dn: o=test\nobjectClass: organization\no: test\n\n"
	for _, name := range []string{"gateway", "ana", "bo", "root"} {
		entries += strings.ReplaceAll(
			"dn: cn=N,o=test\nobjectClass: person\nobjectClass: uidObject\ncn: N\nsn: N\nuid: N\nuserPassword: NN\n\n",
			"N",
			name,
		)
	}
	entries += "dn: cn=analysts,o=test\nobjectClass: groupOfNames\ncn: analysts\nmember: cn=ana,o=test\n"
	if output, err := exec.Command(slapd, "-T", "add", "-f", settings, "-l", tempFile(t, "entries.ldif", entries)).
		CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	plain := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	secure := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	testenv.Start(t, exec.Command(slapd, "-d", "0", "-f", settings, "-h", "ldap://"+plain+" ldaps://"+secure), syscall.SIGTERM)
	testenv.Eventually(t, "slapd listens", func() bool {
		conn, err := net.Dial("tcp", secure)
		return err == nil && conn.Close() == nil
	})
	return "ldap://" + plain, "ldaps://" + secure, caFile
}

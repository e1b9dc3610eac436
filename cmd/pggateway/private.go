package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pggateway/pggateway/internal/base/secrets"
	"github.com/pggateway/pggateway/internal/base/storage"
)

var (
	// credentialVariables name the files in which the clients of catalogs and stores look for credentials.
	credentialVariables = strings.Fields(`AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE
		GOOGLE_APPLICATION_CREDENTIALS AZURE_CLIENT_CERTIFICATE_PATH AZURE_FEDERATED_TOKEN_FILE PGPASSFILE PGSERVICEFILE PGSSLKEY`)
	// homeCredentials are where they look in the home folder, and where SSH does.
	homeCredentials = strings.Fields(".aws .azure .config/gcloud .pgpass .pg_service.conf .postgresql .ssh")
)

// privatePaths lists the files and folders that no foreign table may read, whatever --files holds.
func (c *config) privatePaths() []string {
	paths := []string{c.warehouse, c.file, c.tlsKey, c.Properties["gcs.keypath"]}
	paths = append(paths, "/proc", "/sys", "/dev", "/run/secrets", "/var/run/secrets")
	paths = append(paths, c.attach...)
	for _, added := range c.Catalogs {
		paths = append(paths, added.Warehouse, added.Properties["gcs.keypath"])
		paths = append(paths, added.Attach...)
	}
	for _, name := range credentialVariables {
		paths = append(paths, os.Getenv(name))
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range homeCredentials {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	// Other processes may be using the default cache, whatever this one does.
	for _, folder := range []string{c.cacheDir, defaultCacheDir()} {
		if folder != "" {
			paths = append(paths, storage.DiskFolder(folder))
		}
	}
	// These are often the parents of unrelated folders. Spill files lie directly in the temporary one.
	for _, parent := range []string{c.tempDir, c.cacheDir, defaultCacheDir()} {
		holdsServedFolder := slices.ContainsFunc(c.files, func(folder string) bool {
			return storage.Within(folder, parent) && !storage.Within(parent, folder)
		})
		if !holdsServedFolder {
			paths = append(paths, parent)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// checkKeyAccess refuses a private key that others can read. As in PostgreSQL, one that root owns may be read by its group.
func checkKeyAccess(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("could not load the TLS key: %w", err)
	}
	forbidden := os.FileMode(0o077)
	if status, ok := info.Sys().(*syscall.Stat_t); ok && status.Uid == 0 {
		forbidden = 0o037
	}
	if info.Mode()&forbidden != 0 {
		return fmt.Errorf("private key file %q has group or world access: chmod it to 0600, or to 0640 if root owns it", path)
	}
	return nil
}

// checkURI refuses a malformed URI without quoting it. A parser's message would quote pieces of its password.
func checkURI(uri string) error {
	if !strings.Contains(uri, "://") {
		return nil
	}
	parsed, err := url.Parse(uri)
	// A / or a # in a password ends the host early, and leaves the @ in what follows.
	if err != nil || strings.Contains(parsed.EscapedPath()+parsed.Fragment, "@") || hasStrayAt(parsed.RawQuery) {
		return errors.New("the URI is malformed; in a user name or a password, write characters such as / ? # % and spaces as %XX")
	}
	return nil
}

// hasStrayAt reports whether a URI's query has an @ before any parameter's value.
func hasStrayAt(query string) bool {
	name, _, _ := strings.Cut(query, "=")
	return strings.Contains(name, "@")
}

// hidingSecrets is a writer for the log that removes the passwords from URIs.
type hidingSecrets struct{ out io.Writer }

func (h hidingSecrets) Write(line []byte) (int, error) {
	text := string(line)
	if strings.Contains(text, "://") {
		text = secrets.InText(text)
	}
	_, err := io.WriteString(h.out, text)
	return len(line), err
}

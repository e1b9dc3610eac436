package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/secrets"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// config holds all that flags, PGGATEWAY_* variables and the file can set. A flag overrides a variable, and a variable
// overrides the file. Each flag is also a key of the file.
type config struct {
	file, cpuProfile string

	warehouse, catalog, name string
	attach, files            []string
	memoryLimit, tempDir     string
	cacheDir, cacheSize      string
	minRetention             time.Duration

	listen, http, trino         string
	tlsCert, tlsKey, logLevel   string
	autoReflections             string
	requireTLS, allowPlaintext  bool
	maxConnections, maxQueries  int
	drainTimeout, maintainEvery time.Duration

	sections
}

// sections are the parts of the file that no flag stands for.
type sections struct {
	signon.Config `yaml:",inline"`
	Properties    map[string]string
	Settings      map[string]string
	Catalogs      map[string]addedCatalog
}

func (c *config) addStorageFlags(f *pflag.FlagSet) {
	f.StringVar(&c.file, "config", "", "a YAML `FILE` of these flags, users, settings, more catalogs, and catalog or storage properties")
	f.StringVar(&c.warehouse, "warehouse", "", "where new tables go: a `DIR`, which holds its own catalog, or a URI such as s3://bucket/path")
	f.StringVar(&c.catalog, "catalog", "", "an existing catalog's `URI`: http(s):// (REST), postgres:// (SQL) or glue://")
	f.StringVar(&c.name, "catalog-name", iceberg.DefaultName, "the database's `NAME`, which is also the catalog's in a SQL catalog")
	f.StringArrayVar(&c.attach, "attach", nil, "also serve, read-only, each table at `DIR`/namespace/table (repeatable)")
	f.StringArrayVar(&c.files, "files", nil, "a `DIR`, or a URI such as s3://bucket/path, in which foreign tables may read files (repeatable)")
	f.StringVar(&c.memoryLimit, "memory-limit", "", "the `SIZE` of the whole process, such as 2GB (default 70% of the machine or cgroup)")
	f.StringVar(&c.tempDir, "temp-dir", "", "the `DIR` that queries and writes spill to (default the system's)")
	f.StringVar(&c.cacheDir, "cache-dir", "", "the `DIR` that caches files of object stores (default pggateway in the user's cache folder)")
	f.StringVar(&c.cacheSize, "cache-size", "", "the `SIZE` of that cache, or 0 for none (default 10GB, or half of what is free)")
	f.StringVar(&c.cpuProfile, "cpu-profile", "", "write a CPU profile of the whole run to `FILE`, for go tool pprof")
	f.DurationVar(&c.minRetention, "min-retention", time.Hour, "the least time for which VACUUM and DROP spare a file")
}

func (c *config) addServerFlags(f *pflag.FlagSet, http string) {
	f.StringVar(&c.listen, "listen", "127.0.0.1:5433", "the `ADDR` to serve the PostgreSQL protocol on")
	f.StringVar(&c.http, "http", http, "the `ADDR` to serve query profiles, /metrics and /healthz on")
	f.StringVar(&c.trino, "trino", "", "the `URL` of a Trino cluster on the same catalog, for queries too large for one machine")
	f.StringVar(&c.autoReflections, "auto-reflections", "", "let the server make and drop Reflections of its own, up to this `SIZE`")
	f.StringVar(&c.tlsCert, "tls-cert", "", "a PEM `FILE` with the server's certificate chain")
	f.StringVar(&c.tlsKey, "tls-key", "", "a PEM `FILE` with its private key")
	f.BoolVar(&c.requireTLS, "require-tls", false, "refuse clients that do not use TLS, even on loopback")
	f.BoolVar(&c.allowPlaintext, "allow-plaintext", false, "accept clients that do not use TLS, even off loopback")
	f.IntVar(&c.maxConnections, "max-connections", 1000, "how many clients may be connected")
	f.IntVar(
		&c.maxQueries,
		"max-queries",
		0,
		"how many statements may read tables at once (default: by cores and memory, and short queries pass)",
	)
	f.DurationVar(&c.drainTimeout, "drain-timeout", 30*time.Second, "for how long a shutdown waits for open transactions")
	f.DurationVar(
		&c.maintainEvery,
		"maintain-every",
		10*time.Second,
		"how often to compact or cluster the tables that ask for it, and to remove dropped tables' files; 0 for never",
	)
	f.StringVar(&c.logLevel, "log-level", "info", "debug, info, warn or error")
}

const (
	variablePrefix = "PGGATEWAY_"
	// propertyPrefix starts a variable for a property, in whose name __ stands for a dot and _ for a hyphen.
	propertyPrefix = variablePrefix + "PROPERTY_"
)

// otherVariables belong to the tests.
var otherVariables = []string{"PGGATEWAY_TOOLS", "PGGATEWAY_SHARED"}

// allFlags has those of every command.
var allFlags = sync.OnceValue(func() *pflag.FlagSet {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(config).addStorageFlags(all)
	new(config).addServerFlags(all, "")
	return all
})

// checkFlagName refuses a name that no command has. A command ignores the flags of the others.
func checkFlagName(name string, _ ...string) error {
	if allFlags().Lookup(name) == nil {
		return errors.New("there is no such setting")
	}
	return nil
}

// load fills in the flags that were not given, first from the environment and then from the file.
func (c *config) load(cmd *cobra.Command, environment []string) error {
	set := func(name string, values ...string) error {
		err := checkFlagName(name)
		if flag := cmd.Flags().Lookup(name); flag != nil && !flag.Changed {
			for _, value := range values {
				err = errors.Join(err, cmd.Flags().Set(name, value))
			}
		}
		return err
	}
	properties := map[string]string{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		words := strings.NewReplacer("__", ".", "_", "-")
		if key, ok := strings.CutPrefix(name, propertyPrefix); ok {
			properties[words.Replace(strings.ToLower(key))] = value
		} else if key, ok := strings.CutPrefix(name, variablePrefix); ok && value != "" && !isForeignVariable(name) {
			key := words.Replace(strings.ToLower(key))
			values := []string{value}
			if key == "attach" || key == "files" {
				values = splitFolders(value)
			}
			if err := set(key, values...); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if c.file != "" {
		if err := c.readFile(set); err != nil {
			return fmt.Errorf("%s: %w", c.file, err)
		}
	}
	if c.Properties == nil {
		c.Properties = map[string]string{}
	}
	maps.Copy(c.Properties, properties)
	return cmp.Or(checkPropertyNames(c.Properties), c.checkCatalogs())
}

// splitFolders splits a list at each colon but that of a URI's scheme.
func splitFolders(list string) (folders []string) {
	for _, part := range filepath.SplitList(list) {
		if strings.HasPrefix(part, "//") && folders != nil {
			folders[len(folders)-1] += ":" + part
		} else {
			folders = append(folders, part)
		}
	}
	return folders
}

// isForeignVariable reports whether a PGGATEWAY_ variable is not a setting: it belongs to the tests, or Kubernetes set
// it for a service named pggateway.
func isForeignVariable(name string) bool {
	return slices.Contains(otherVariables, name) || strings.HasPrefix(name, variablePrefix+"SERVICE_") ||
		strings.HasPrefix(name, variablePrefix+"PORT_") ||
		name == variablePrefix+"PORT" && strings.HasPrefix(os.Getenv(name), "tcp://")
}

// quotedValue is how the YAML decoder's messages show a value, which may be a secret.
var quotedValue = regexp.MustCompile("`[^`]*`")

func (c *config) readFile(set func(name string, values ...string) error) error {
	text, err := os.ReadFile(c.file)
	if err != nil {
		return errors.Unwrap(err)
	}
	var file struct {
		sections `yaml:",inline"`
		Flags    map[string]yaml.Node `yaml:",inline"`
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return errors.New(quotedValue.ReplaceAllString(err.Error(), secrets.Hidden))
	}
	var keys map[string]any
	if err := yaml.Unmarshal(text, &keys); err != nil {
		return err
	}
	if _, given := keys["users"]; given && len(file.Users) == 0 {
		return errors.New("users is empty: list some, or remove the key to trust any name on loopback")
	}
	for _, key := range []string{"oidc", "ldap"} {
		if value, given := keys[key]; given && value == nil {
			return fmt.Errorf("%s is empty: fill it in, or remove the key", key)
		}
	}
	c.sections = file.sections
	for _, key := range slices.Sorted(maps.Keys(file.Flags)) {
		node := file.Flags[key]
		values := []string{""}
		if node.Kind == yaml.SequenceNode {
			err = node.Decode(&values)
		} else {
			err = node.Decode(&values[0])
		}
		if err := cmp.Or(set(strings.ReplaceAll(key, "_", "-"), values...), err); err != nil {
			return fmt.Errorf("line %d: %q: %w", node.Line, key, err)
		}
	}
	return c.Check()
}

// propertyNames are the properties that the catalog and storage clients read. One that ends in a dot is a prefix.
var propertyNames = strings.Fields(`
	token credential scope audience resource prefix warehouse oauth2-server-uri header. snapshot-loading-mode
	catalog-aliases view-endpoints-supported
	rest.authorization-url rest.sigv4-enabled rest.signing-region rest.signing-name rest.tls.skip-verify
	glue.id glue.region glue.endpoint glue.access-key-id glue.secret-access-key glue.session-token
	glue.skip-archive glue.max-retries glue.retry-mode
	client.region s3.region s3.endpoint s3.access-key-id s3.secret-access-key s3.session-token s3.proxy-uri s3.connect-timeout
	s3.force-virtual-addressing s3.compat-mode s3.sse.type s3.sse.key s3.delete-enabled s3.cross-region-access-enabled
	gcs.endpoint gcs.service.host gcs.keypath gcs.jsonkey gcs.credtype gcs.usejsonapi gcs.oauth2.token gcs.oauth2.token-expires-at gcs.no-auth
	adls.sas-token. adls.connection-string. adls.auth.shared-key.account.name adls.auth.shared-key.account.key adls.endpoint adls.protocol
	adls.auth.managed-identity.enabled adls.client-id`)

func checkPropertyNames(properties map[string]string) error {
	for key := range properties {
		if !slices.ContainsFunc(propertyNames, func(name string) bool {
			return key == name || strings.HasSuffix(name, ".") && strings.HasPrefix(key, name)
		}) {
			return fmt.Errorf("there is no catalog or storage property %q; docs/configuration.md lists them", key)
		}
	}
	return nil
}

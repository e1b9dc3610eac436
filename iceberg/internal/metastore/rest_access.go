package metastore

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pggateway/pggateway/iceberg/internal/rest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// access is what a REST catalog says about reaching a table's files. A table's own properties have no
// part in that: anyone who may write the table could send our credentials to a server of theirs.
type access struct {
	Config      map[string]string
	Credentials []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
	Signing rest.SigningConfig `json:"remote-signing-config"`
}

// end returns when the first of the credentials ends. It takes an hour for those that do not say.
func (a access) end(now time.Time) time.Time {
	end := now.Add(time.Hour)
	configs := []map[string]string{a.Config}
	for _, credential := range a.Credentials {
		configs = append(configs, credential.Config)
	}
	for _, config := range configs {
		for key, value := range config {
			if !strings.Contains(key, "expires-at") && key != "expiration-time" {
				continue
			}
			if milliseconds, err := strconv.ParseInt(value, 10, 64); err == nil && time.UnixMilli(milliseconds).Before(end) {
				end = time.UnixMilli(milliseconds)
			}
		}
	}
	return end
}

// tableAccess opens the buckets of one table, and renews the credentials that came with it.
type tableAccess struct {
	service *restService

	mu      sync.Mutex
	name    catalog.Name
	granted access
	// renewal is when half of the credentials' life has passed.
	renewal time.Time
	// settings holds, by prefix, those that have been put together from granted.
	settings map[string]*storageSettings
}

// update takes what the server has just said, unless what it said before is still fresh.
func (t *tableAccess) update(name catalog.Name, granted access) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.name = name
	if time.Now().After(t.renewal) {
		t.accept(granted)
	}
}

func (t *tableAccess) accept(granted access) {
	const shortestWait = time.Second
	now := time.Now()
	t.granted = granted
	t.renewal = now.Add(max(granted.end(now).Sub(now)/2, shortestWait))
	t.settings = map[string]*storageSettings{}
}

// bucket implements storage.Buckets.
func (t *tableAccess) bucket(ctx context.Context, location string) (*storage.Bucket, error) {
	settings, err := t.settingsFor(ctx, location)
	if err != nil {
		return nil, err
	}
	// The server may be hiding rows or columns, which reading the files would show.
	if strings.EqualFold(settings.properties["scan-planning-mode"], "server") {
		return nil, pgerr.Unsupported("a table whose catalog requires server-side scan planning")
	}
	return t.service.buckets.open(ctx, location, settings)
}

// settingsFor takes the credential whose prefix matches most of a location.
func (t *tableAccess) settingsFor(ctx context.Context, location string) (*storageSettings, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().After(t.renewal) {
		t.renew(ctx)
	}
	var (
		prefix     string
		credential map[string]string
	)
	for _, candidate := range t.granted.Credentials {
		if strings.HasPrefix(location, candidate.Prefix) && len(candidate.Prefix) >= len(prefix) {
			prefix = candidate.Prefix
			credential = candidate.Config
		}
	}
	if known := t.settings[prefix]; known != nil {
		return known, nil
	}
	client := t.service.client
	settings := newStorageSettings(t.service.storageDefaults(), client.Properties, t.granted.Config, credential)
	if isTrue(settings.properties[remoteSigningKey]) {
		path, err := t.service.path(ctx, t.name.Schema, tablesSegment, t.name.Relation)
		if err != nil {
			return nil, err
		}
		token := cmp.Or(credential["token"], t.granted.Config["token"])
		settings.signWith(client.Signer(path, settings.properties, t.granted.Signing, token))
	}
	t.settings[prefix] = settings
	return settings, nil
}

// renew asks for the credentials again. If that fails the old ones stay in use, and the store itself
// refuses them once they have ended.
func (t *tableAccess) renew(ctx context.Context) {
	below := []string{tablesSegment, t.name.Relation}
	if len(t.granted.Credentials) > 0 && t.service.client.Advertises("GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials") {
		below = append(below, "credentials")
	}
	var fresh access
	if err := call(ctx, func(ctx context.Context) error { return t.service.get(ctx, &fresh, nil, t.name.Schema, below...) }); err != nil {
		fresh = t.granted
	} else if fresh.Config == nil {
		fresh.Config = t.granted.Config
		fresh.Signing = t.granted.Signing
	}
	t.accept(fresh)
}

// storageDefaults puts the files of AWS's own catalogs in the region that the requests are signed for.
func (s *restService) storageDefaults() map[string]string {
	properties := s.client.Properties
	if name := properties["rest.signing-name"]; properties["rest.signing-region"] == "" || name != "s3" && name != "s3tables" {
		return nil
	}
	return map[string]string{"client.region": properties["rest.signing-region"]}
}

package acl

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A relation's Record is one of its properties, so it follows a rename, goes with a drop and commits as any change does.
//
// The rest lies in schemas' properties. No catalog detects two changes of those at once, and their values must be short.
// So each role, membership and grant is a property of its own, and two commits that change different ones both count:
//
//	pggateway.access.role.DIGEST       1:{"name":"ana"}                 in the schema Home of the default database
//	pggateway.access.member.DIGEST     1:{"role":"staff",...}           likewise
//	pggateway.access.database.DIGEST   1:{"grant":{"to":"ana",...}}     in the schema Home
//	pggateway.access.schema.DIGEST                                      in the schema itself
//	pggateway.access.UUID.DIGEST                                        in the schema of an attached table
const (
	// Property holds a relation's Record, and starts the key of all the others.
	Property = catalog.OwnPrefix + "access"
	// Home is the schema that always exists.
	Home       = "public"
	formatMark = "1:"
)

func encode(value any) string { return formatMark + catalog.JSON(value) }

func decode(key, text string, value any) error {
	text, isKnown := strings.CutPrefix(text, formatMark)
	if !isKnown || json.Unmarshal([]byte(text), value) != nil {
		return pgerr.New(pgerr.FeatureNotSupported, "the rights in property %q are damaged, or were written by a later version", key)
	}
	return nil
}

// Text returns the value of Property.
func (r Record) Text() string { return encode(r) }

// RecordIn reads a relation's properties.
func RecordIn(properties map[string]string) (r Record, err error) {
	if text := properties[Property]; text != "" {
		err = decode(Property, text, &r)
	}
	return r, err
}

// Facts are some of a schema's properties.
type Facts map[string]string

func (f Facts) add(topic string, value any, identity ...string) {
	f[fmt.Sprintf("%s.%s.%.12x", Property, topic, sha256.Sum256([]byte(catalog.JSON(identity))))] = encode(value)
}

// ChangesFrom returns the properties to set. Those to remove are empty.
func (f Facts) ChangesFrom(old Facts) Facts {
	changes := Facts{}
	for key := range old {
		changes[key] = ""
	}
	maps.Copy(changes, f)
	maps.DeleteFunc(changes, func(key, text string) bool { return old[key] == text })
	return changes
}

func factsOn[T any](topic string, properties map[string]string) (facts []T, _ error) {
	prefix := Property + "." + topic + "."
	for key, text := range properties {
		if strings.HasPrefix(key, prefix) {
			var fact T
			if err := decode(key, text, &fact); err != nil {
				return nil, err
			}
			facts = append(facts, fact)
		}
	}
	return facts, nil
}

// recordFact is a Record's owner, or that it has a list, or a grant in that list.
type recordFact struct {
	Owner             string `json:"owner,omitempty"`
	IsByConfiguration bool   `json:"by-configuration,omitempty"`
	List              string `json:"list,omitempty"`
	Grant             *Grant `json:"grant,omitempty"`
}

// Facts gives a record as a schema's properties. topic tells it from the others there.
func (r Record) Facts(topic string) Facts {
	facts := Facts{}
	if r.Owner == "" {
		return facts
	}
	facts.add(topic, recordFact{Owner: r.Owner, IsByConfiguration: r.IsByConfiguration})
	for key, list := range r.Lists {
		facts.add(topic, recordFact{List: key}, key)
		for _, g := range list {
			facts.add(topic, recordFact{List: key, Grant: &g}, key, g.Grantee, g.Grantor)
		}
	}
	return facts
}

// recordAmong undoes Facts. The owner's own grant comes first in each list, and the others are in the order of their names.
func recordAmong(topic string, properties map[string]string) (r Record, _ error) {
	facts, err := factsOn[recordFact](topic, properties)
	r.Lists = map[string]List{}
	for _, fact := range facts {
		switch {
		case fact.Owner != "":
			r.Owner = fact.Owner
			r.IsByConfiguration = fact.IsByConfiguration
		case fact.Grant != nil:
			r.Lists[fact.List] = append(r.Lists[fact.List], *fact.Grant)
		case r.Lists[fact.List] == nil:
			r.Lists[fact.List] = List{}
		}
	}
	rank := func(g Grant) string {
		if g.Grantee == r.Owner {
			return ""
		}
		return " " + g.Grantee
	}
	for _, list := range r.Lists {
		slices.SortFunc(list, func(a, b Grant) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Grantor, b.Grantor)) })
	}
	return r, err
}

// Facts gives the directory as the properties of Home.
func (d Directory) Facts() Facts {
	facts := Facts{}
	for _, role := range d.Roles {
		facts.add("role", role, role.Name)
	}
	for _, m := range d.Memberships {
		facts.add("member", m, m.Role, m.Member, m.Grantor)
	}
	return facts
}

// directoryAmong undoes Facts.
func directoryAmong(properties map[string]string) (d Directory, err error) {
	if d.Roles, err = factsOn[Role]("role", properties); err != nil {
		return d, err
	}
	d.Memberships, err = factsOn[Membership]("member", properties)
	slices.SortFunc(d.Roles, func(a, b Role) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(d.Memberships, func(a, b Membership) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Member, b.Member), cmp.Compare(a.Grantor, b.Grantor))
	})
	return d, err
}

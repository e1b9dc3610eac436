package acl

import (
	"maps"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Decoder spares a statement from decoding the rights that an earlier one has. It goes by the stored text, which
// each statement still reads, and so is never out of date. It is safe for concurrent use.
type Decoder struct {
	relations *lru.Cache[string, Record]
	schemas   *lru.Cache[catalog.Name, *Decoded]
}

// NewDecoder returns one that remembers nothing yet.
func NewDecoder() *Decoder {
	const remembered = 1024
	relations, _ := lru.New[string, Record](remembered)       // Only a size of 0 fails.
	schemas, _ := lru.New[catalog.Name, *Decoded](remembered) // Likewise.
	return &Decoder{relations: relations, schemas: schemas}
}

// Relation is RecordIn.
func (d *Decoder) Relation(properties map[string]string) (Record, error) {
	text := properties[Property]
	if record, isKnown := d.relations.Get(text); isKnown {
		return record, nil
	}
	record, err := RecordIn(properties)
	if err == nil {
		d.relations.Add(text, record)
	}
	return record, err
}

// Schema returns the rights among a schema's properties.
func (d *Decoder) Schema(database, schema string, properties map[string]string) *Decoded {
	name := catalog.Name{Database: database, Schema: schema}
	if known, isKnown := d.schemas.Get(name); isKnown && maps.Equal(known.Properties, properties) {
		return known
	}
	decoded := &Decoded{
		Properties: properties,
		Directory:  sync.OnceValues(func() (Directory, error) { return directoryAmong(properties) }),
		records:    map[string]Record{},
	}
	d.schemas.Add(name, decoded)
	return decoded
}

// Decoded is one state of a schema's properties. Nothing that it gives may be modified.
type Decoded struct {
	Properties map[string]string
	Directory  func() (Directory, error)

	mu      sync.Mutex
	records map[string]Record
}

// Record returns the one that is stored under a topic.
func (d *Decoded) Record(topic string) (Record, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if record, isKnown := d.records[topic]; isKnown {
		return record, nil
	}
	record, err := recordAmong(topic, d.Properties)
	if err == nil {
		d.records[topic] = record
	}
	return record, err
}

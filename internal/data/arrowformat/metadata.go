package arrowformat

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// arrow-go trusts the counts in a message's metadata: it allocates as many fields or buffers as the metadata claims, and
// follows fields to any depth. Neither failure can be recovered from, so the metadata is checked here first.

// The positions of fields in the tables of Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageVersion, messageHeaderType, messageHeader, messageBodyLength, messageProperties = 0, 1, 2, 3, 4

	schemaFields, schemaProperties = 1, 2

	fieldNameSlot, fieldTypeKind, fieldType, fieldChildren, fieldProperties = 0, 2, 3, 5, 6

	propertyKey, propertyValue = 0, 1

	timestampZone = 1

	batchLength, batchBuffers, batchVariadicCounts = 0, 2, 4

	dictionaryBatch = 1

	footerVersion, footerSchema, footerDictionaries, footerBatches = 0, 1, 2, 3
)

// Two members of the union Type in Schema.fbs.
const kindTimestamp, kindUnion = 10, 14

// table is a FlatBuffers table. Its methods panic at an offset that lies outside the bytes.
type table struct{ flatbuffers.Table }

func rootOf(bytes []byte) table {
	return table{flatbuffers.Table{Bytes: bytes, Pos: flatbuffers.GetUOffsetT(bytes)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) at(position flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

// child returns a field that is a table, and is required.
func (t table) child(field int) table {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		panic("a required table is missing")
	}
	return t.at(t.Pos + offset)
}

// items returns the position of each item of a field that is a vector, whose items have the given size.
func (t table) items(field, size int) []flatbuffers.UOffsetT {
	positions := make([]flatbuffers.UOffsetT, t.count(field, size))
	for i := range positions {
		positions[i] = t.Vector(flatbuffers.UOffsetT(t.Offset(slot(field)))) + flatbuffers.UOffsetT(i*size)
	}
	return positions
}

// count returns the length of a field that is a vector or a string.
func (t table) count(field, size int) int {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return 0
	}
	n := t.VectorLen(offset)
	if int(t.Vector(offset))+n*size > len(t.Bytes) {
		panic("a vector runs past the end")
	}
	return n
}

var errMetadata = errors.New("its metadata is malformed")

// recoverMetadata turns the panic of a table's method into an error.
func recoverMetadata(err *error) {
	if recover() != nil {
		*err = errMetadata
	}
}

// checkMessage checks a message's metadata, and returns the length of its body.
func checkMessage(metadata []byte) (bodyBytes int64, err error) {
	defer recoverMetadata(&err)
	message := rootOf(metadata)
	bodyBytes = message.GetInt64Slot(slot(messageBodyLength), 0)
	const slack = 1 << 20
	budget := budget(4*len(metadata) + slack)
	if bodyBytes < 0 || !budget.affordsProperties(message, messageProperties) {
		return 0, errMetadata
	}
	header := message.child(messageHeader)
	switch ipc.MessageType(message.GetByteSlot(slot(messageHeaderType), 0)) {
	case ipc.MessageSchema:
		if !budget.affordsProperties(header, schemaProperties) {
			return 0, errMetadata
		}
		return bodyBytes, budget.checkFields(header, schemaFields, 0)
	case ipc.MessageDictionaryBatch:
		return bodyBytes, checkBatch(header.child(dictionaryBatch), bodyBytes)
	case ipc.MessageRecordBatch:
		return bodyBytes, checkBatch(header, bodyBytes)
	}
	return 0, errors.New("it has a message that is not part of a table")
}

// budget is the bytes that decoding some metadata may still allocate. Parts of it can be referred to many times, so a
// little metadata could otherwise stand for a vast schema.
type budget int

// affords charges for one field or property, and for the bytes of its strings.
func (b *budget) affords(text int) bool {
	const overhead = 64
	*b -= budget(overhead + text)
	return *b >= 0
}

func (b *budget) affordsProperties(owner table, field int) bool {
	for _, position := range owner.items(field, flatbuffers.SizeUOffsetT) {
		if property := owner.at(position); !b.affords(property.count(propertyKey, 1) + property.count(propertyValue, 1)) {
			return false
		}
	}
	return true
}

func (b *budget) checkFields(owner table, list, depth int) error {
	const maxDepth = 32
	if depth > maxDepth {
		return pgerr.New(pgerr.ProgramLimitExceeded, "an Arrow type is nested more than %d deep", maxDepth)
	}
	for _, position := range owner.items(list, flatbuffers.SizeUOffsetT) {
		field := owner.at(position)
		text := field.count(fieldNameSlot, 1)
		switch field.GetByteSlot(slot(fieldTypeKind), 0) {
		case kindUnion:
			return pgerr.Unsupported("the Arrow type union")
		case kindTimestamp:
			text += field.child(fieldType).count(timestampZone, 1)
		}
		if !b.affords(text) || !b.affordsProperties(field, fieldProperties) {
			return errMetadata
		}
		if err := b.checkFields(field, fieldChildren, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func checkBatch(batch table, bodyBytes int64) error {
	const bufferSize, alignment = 16, 8
	buffers := batch.items(batchBuffers, bufferSize)
	for _, position := range buffers {
		offset, length := batch.GetInt64(position), batch.GetInt64(position+8)
		if length != 0 && (offset < 0 || offset%alignment != 0 || length < 0 || length > bodyBytes-offset) {
			return fmt.Errorf("a buffer of %d bytes at offset %d does not suit a body of %d", length, offset, bodyBytes)
		}
	}
	for _, position := range batch.items(batchVariadicCounts, flatbuffers.SizeInt64) {
		if batch.GetUint64(position) > uint64(len(buffers)) {
			return errMetadata
		}
	}
	if batch.GetInt64Slot(slot(batchLength), 0) < 0 {
		return errMetadata
	}
	return nil
}

// decodeFooter returns a message that has a file's schema, and the offsets of its other messages, dictionaries first.
// The schema also follows the file's first bytes, but some writers leave out its length there.
func decodeFooter(bytes []byte) (schemaMessage []byte, offsets []int64, err error) {
	const blockSize = 24
	defer recoverMetadata(&err)
	footer := rootOf(bytes)
	for _, field := range []int{footerDictionaries, footerBatches} {
		for _, position := range footer.items(field, blockSize) {
			offsets = append(offsets, footer.GetInt64(position))
		}
	}
	// The message holds a copy of the footer, and its header points to the schema within that.
	b := flatbuffers.NewBuilder(0)
	b.Prep(flatbuffers.SizeInt64, len(bytes))
	start := b.CreateByteVector(bytes) - flatbuffers.SizeUOffsetT
	b.StartObject(messageProperties)
	b.PrependInt16Slot(messageVersion, footer.GetInt16Slot(slot(footerVersion), 0), 0)
	b.PrependByteSlot(messageHeaderType, byte(ipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(messageHeader, start-footer.child(footerSchema).Pos, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes(), offsets, nil
}

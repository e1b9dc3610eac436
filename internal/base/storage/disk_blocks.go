package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

// An object that is read by ranges is cached in segments, each a sparse file named KEY-NUMBER:
//
//	| a checksum for each block | block 0 | block 1 | ... | block 1023 |
//	         8 kB                  4 kB each; the object's last may be shorter
//
// A checksum of 0, as in a hole, means that the block is absent. A block is written before its checksum and read after it,
// and two processes that write one block write the same bytes. So neither reads nor writes need a lock.
//
// An object that is read whole is the file KEY-whole, with one checksum and then the bytes.
const (
	blockSize    = 4 << 10
	segmentSize  = 4 << 20
	checksumSize = 8
	headerSize   = segmentSize / blockSize * checksumSize
)

// cachedObject is the place in a Disk of an object that never changes.
type cachedObject struct {
	disk *Disk
	key  [16]byte
	size int64
}

// object finds the place of the object that some facts identify.
func (d *Disk) object(size int64, facts ...string) *cachedObject {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %q", size, facts))
	return &cachedObject{disk: d, key: [16]byte(digest[:]), size: size}
}

func (o *cachedObject) fileName(suffix string) string {
	return hex.EncodeToString(o.key[:]) + "-" + suffix
}

func (o *cachedObject) segmentName(offset int64) string {
	return o.fileName(strconv.FormatInt(offset/segmentSize, 10))
}

// checksum covers the object and the offset too, so that bytes in the wrong place fail it. It is never 0.
func (o *cachedObject) checksum(data []byte, offset int64) uint64 {
	var summary [32]byte
	copy(summary[:], o.key[:])
	binary.LittleEndian.PutUint64(summary[16:], uint64(offset))
	binary.LittleEndian.PutUint64(summary[24:], xxhash.Sum64(data))
	return max(xxhash.Sum64(summary[:]), 1)
}

// appendChecksums appends one for each block of the bytes at an offset.
func (o *cachedObject) appendChecksums(checksums, data []byte, offset int64) []byte {
	for block := range slices.Chunk(data, blockSize) {
		checksums = binary.LittleEndian.AppendUint64(checksums, o.checksum(block, offset))
		offset += blockSize
	}
	return checksums
}

// blocksOf widens a range within the object to whole blocks.
func (o *cachedObject) blocksOf(r Range) Range {
	return Range{r.Start / blockSize * blockSize, min((r.End+blockSize-1)/blockSize*blockSize, o.size)}
}

// cut splits a range at each multiple of size.
func (r Range) cut(size int64) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for start := r.Start; start < r.End; {
			end := min((start/size+1)*size, r.End)
			if !yield(Range{start, end}) {
				return
			}
			start = end
		}
	}
}

// checksumsOf returns where a segment has the checksums for a range within it.
func checksumsOf(r Range) Range {
	return Range{r.Start % segmentSize / blockSize * checksumSize, ((r.End-1)%segmentSize/blockSize + 1) * checksumSize}
}

func allPresent(checksums []byte) bool {
	for ; len(checksums) > 0; checksums = checksums[checksumSize:] {
		if binary.LittleEndian.Uint64(checksums) == 0 {
			return false
		}
	}
	return true
}

// lacking drops the ranges that are cached. It reads none of their blocks, so read may yet find one damaged.
func (o *cachedObject) lacking(ranges []Range, shift int64) []Range {
	headers := map[int64][]byte{}
	return slices.DeleteFunc(ranges, func(r Range) bool {
		for part := range (Range{r.Start + shift, r.End + shift}).cut(segmentSize) {
			header, isRead := headers[part.Start/segmentSize]
			if !isRead {
				header = o.readHeader(part.Start)
				headers[part.Start/segmentSize] = header
			}
			if at := checksumsOf(part); header == nil || !allPresent(header[at.Start:at.End]) {
				return false
			}
		}
		return true
	})
}

// readHeader returns the checksums of the segment that has an offset, or nil.
func (o *cachedObject) readHeader(offset int64) []byte {
	file, err := o.disk.open(o.segmentName(offset), unix.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.close()
	file.touch()
	header := make([]byte, headerSize)
	if !file.readAt(header, 0) {
		return nil
	}
	return header
}

// read fills p from an offset within the object, and reports whether all of it was cached and sound.
func (o *cachedObject) read(p []byte, offset int64) bool {
	for part := range (Range{offset, offset + int64(len(p))}).cut(segmentSize) {
		if !o.readSegment(p[part.Start-offset:part.End-offset], part) {
			return false
		}
	}
	return true
}

var blockBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (o *cachedObject) readSegment(p []byte, r Range) bool {
	name := o.segmentName(r.Start)
	file, err := o.disk.open(name, unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.close()
	blocks := o.blocksOf(r)
	at := checksumsOf(r)
	buffer := blockBuffers.Get().(*[]byte)
	defer blockBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], int(blocks.Length()+2*at.Length()))
	data := (*buffer)[:blocks.Length()]
	stored := (*buffer)[blocks.Length() : blocks.Length()+at.Length()]
	if !file.readAt(stored, at.Start) || !allPresent(stored) {
		return false
	}
	isRead := file.readAt(data, headerSize+blocks.Start%segmentSize)
	if !isRead || !slices.Equal(stored, o.appendChecksums(stored[len(stored):], data, blocks.Start)) {
		// Its other blocks are suspect too, and would each be fetched alone.
		_ = o.disk.remove(name)
		return false
	}
	copy(p, data[r.Start-blocks.Start:])
	return true
}

// write caches whole blocks.
func (o *cachedObject) write(data []byte, offset int64) {
	for part := range (Range{offset, offset + int64(len(data))}).cut(segmentSize) {
		blocks := data[part.Start-offset : part.End-offset]
		checksums := o.appendChecksums(nil, blocks, part.Start)
		o.disk.fill(o.segmentName(part.Start), part.Length()+headerSize+blockSize, func(file descriptor) {
			if file.writeAt(blocks, headerSize+part.Start%segmentSize) {
				file.writeAt(checksums, checksumsOf(part).Start)
			}
		})
	}
}

func (o *cachedObject) readWhole() (data []byte, found bool) {
	const longest = 1 << 30
	name := o.fileName("whole")
	file, err := o.disk.open(name, unix.O_RDONLY)
	if err != nil {
		return nil, false
	}
	defer file.close()
	data = make([]byte, min(max(file.touch(), checksumSize), longest))
	if !file.readAt(data, 0) || binary.LittleEndian.Uint64(data) != o.checksum(data[checksumSize:], 0) {
		_ = o.disk.remove(name) // Writing over it would not shorten it.
		return nil, false
	}
	return data[checksumSize:], true
}

func (o *cachedObject) writeWhole(data []byte) {
	record := append(binary.LittleEndian.AppendUint64(nil, o.checksum(data, 0)), data...)
	o.disk.fill(o.fileName("whole"), int64(len(record))+blockSize, func(file descriptor) { file.writeAt(record, 0) })
}

package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

var errShortPage = errors.New("a page holds fewer values than its header gives")

// decodeHybrid fills dst from Parquet's RLE/bit-packing hybrid encoding, and returns the largest value.
func decodeHybrid(dst []int32, data []byte, width int) (largest uint32, err error) {
	if width > 32 {
		return 0, errShortPage
	}
	for len(dst) > 0 {
		header, n := binary.Uvarint(data)
		if n <= 0 || header < 2 {
			return 0, errShortPage
		}
		data = data[n:]
		count := int(min(header>>1, uint64(len(dst))))
		size := (width + 7) / 8
		if header&1 != 0 {
			count = min(8*count, len(dst))
			size = (count*width + 7) / 8
		}
		if size > len(data) {
			return 0, errShortPage
		}
		if header&1 != 0 {
			largest = max(largest, kernel.Unpack(dst[:count], data, width))
		} else {
			var value uint32
			for i, b := range data[:size] {
				value |= uint32(b) << (8 * i)
			}
			fill(dst[:count], int32(value))
			largest = max(largest, value)
		}
		dst, data = dst[count:], data[size:]
	}
	return largest, nil
}

// decodeBits decodes n definition levels of one bit. Packed runs are already in the form of a bitmap.
func decodeBits(valid vector.Bitmap, n int, data []byte) error {
	clear(valid)
	for at := 0; at < n; {
		header, size := binary.Uvarint(data)
		if size <= 0 || header < 2 || size == len(data) {
			return errShortPage
		}
		data = data[size:]
		count := int(min(header>>1, uint64(n-at)))
		if header&1 == 0 {
			if data[0] > 1 {
				return errLevel
			}
			if data[0] == 1 {
				valid.Fill(at, at+count, true)
			}
			at, data = at+count, data[1:]
			continue
		}
		count = min(count, (n-at+7)/8)
		if count > len(data) {
			return errShortPage
		}
		orBytes(kernel.View[byte](valid)[at/8:], data[:count], uint(at%8))
		at, data = at+8*count, data[count:]
	}
	return nil
}

// orBytes adds packed bits to dst, after its first shift bits. Those that would lie past its end are dropped.
func orBytes(dst, packed []byte, shift uint) {
	carried := dst[0]
	for i, eight := range packed {
		dst[i] = carried | eight<<shift
		carried = eight >> (8 - shift)
	}
	if len(packed) < len(dst) {
		dst[len(packed)] = carried
	}
}

func fill[T any](dst []T, value T) {
	const seed = 16
	for i := range dst[:min(len(dst), seed)] {
		dst[i] = value
	}
	for done := seed; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// isOneRun reports whether data starts with a run of at least n copies of level.
func isOneRun(data []byte, n int, level int32) bool {
	header, size := binary.Uvarint(data)
	return size > 0 && size < len(data) && header&1 == 0 && header>>1 >= uint64(n) && int32(data[size]) == level
}

// cutPrefixed reads a 4-byte length and that many bytes, and also returns what follows them.
func cutPrefixed(data []byte) (cut, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// decodeDelta fills dst from DELTA_BINARY_PACKED and returns the bytes that follow.
func decodeDelta[T int32 | int64](dst []T, data []byte, scratch *[]int32) ([]byte, error) {
	t := thrift{rest: data} // for its varints
	blockSize := t.varint()
	miniblocks := t.varint()
	total := t.varint()
	last := T(unzigzag(t.varint()))
	if t.failed || miniblocks == 0 || blockSize > maxPageValues || blockSize < miniblocks || blockSize/miniblocks%8 != 0 ||
		total != uint64(len(dst)) {
		return nil, errShortPage
	}
	if len(dst) == 0 {
		return t.rest, nil
	}
	size := int(blockSize / miniblocks)
	for dst[0], dst = last, dst[1:]; len(dst) > 0; {
		least := T(unzigzag(t.varint()))
		widths := t.take(miniblocks)
		for _, width := range widths {
			if len(dst) == 0 {
				break
			}
			packed := t.rest
			out := dst[:min(size, len(dst))]
			t.take(uint64(size / 8 * int(width)))
			if t.failed || width > 64 {
				return nil, errShortPage
			}
			if width <= 32 {
				deltas := resize(scratch, len(out))
				kernel.Unpack(deltas, packed, int(width))
				for i, delta := range deltas {
					last += least + T(uint32(delta))
					out[i] = last
				}
			} else {
				for i := range out {
					last += least + T(wideBits(packed, i*int(width), int(width)))
					out[i] = last
				}
			}
			dst = dst[len(out):]
		}
		if t.failed {
			return nil, errShortPage
		}
	}
	return t.rest, nil
}

func wideBits(packed []byte, at, width int) uint64 {
	var window [9]byte
	copy(window[:], packed[at/8:])
	value := binary.LittleEndian.Uint64(window[:])>>(at%8) | uint64(window[8])<<(64-at%8)
	return value & (1<<width - 1)
}

// joinStreams undoes BYTE_STREAM_SPLIT, which stores the first byte of every value, then the second.
func joinStreams(dst, data []byte, width int) {
	n := len(dst) / width
	for stream := range width {
		for i, b := range data[stream*n : (stream+1)*n] {
			dst[i*width+stream] = b
		}
	}
}

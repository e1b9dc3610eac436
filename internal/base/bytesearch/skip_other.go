//go:build !amd64

package bytesearch

import "bytes"

// skipFast returns a place before which the probe finds nothing. The library's search for one byte uses the processor's vectors.
func (p *Probe) skipFast(buffer []byte, places int) (at int) {
	for ; p.fold == 0 && at < places; at++ {
		skipped := bytes.IndexByte(buffer[at:places], p.first)
		if skipped < 0 {
			return places
		}
		at += skipped
		if buffer[at+p.gap] == p.second {
			break
		}
	}
	return at
}

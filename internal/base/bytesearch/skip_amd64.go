package bytesearch

import "golang.org/x/sys/cpu"

const vectorBytes = 32

// skipFast returns a place before which the probe finds nothing. It tests as many places as fill whole vectors.
func (p *Probe) skipFast(buffer []byte, places int) int {
	if !cpu.X86.HasAVX2 || places < vectorBytes {
		return 0
	}
	return skipAVX2(&buffer[0], places&^(vectorBytes-1), p.gap, p.first, p.second, p.fold)
}

//go:noescape
func skipAVX2(buffer *byte, places, gap int, first, second, fold byte) int

package bytesearch

import (
	"strings"
	"unicode/utf8"
)

// Probe tests two bytes of a text, the ones that are likely to be rarest. A place that lacks them cannot hold the text.
// One that has them must still be checked.
type Probe struct {
	first, second byte
	// gap is the distance between the two bytes.
	gap int
	// fold is ORed into each byte before it is tested. It is the bit of ASCII's lower case, or 0.
	fold byte
}

// commonBytes lists the bytes of ordinary text, URLs and JSON, the most common first.
const commonBytes = ` e/t."a:oin,srhlcd0p1m2u-w3g5948f76y_=b`

// NewProbe returns the probe of a text, or nil if that has fewer than two bytes.
func NewProbe(text string) *Probe {
	if len(text) < 2 {
		return nil
	}
	rarity := func(at int) uint { return uint(strings.IndexByte(commonBytes, text[at])) } // -1 is the largest.
	rarest, next := 0, -1
	for at := 1; at < len(text); at++ {
		if rarity(at) > rarity(rarest) {
			rarest, next = at, rarest
		} else if next < 0 || rarity(at) >= rarity(next) {
			next = at
		}
	}
	from := min(rarest, next)
	to := max(rarest, next)
	return &Probe{first: text[from], second: text[to], gap: to - from}
}

// NewFoldedProbe is NewProbe for a text in lower case, that is to be found in either case.
func NewFoldedProbe(text string) *Probe {
	const lowerCase = 0x20
	// A character outside ASCII may have another length in its other case. Two of them have i and k as their lower case.
	longest := ""
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r >= utf8.RuneSelf || r == 'i' || r == 'k' }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	p := NewProbe(longest)
	if p == nil {
		return nil
	}
	return &Probe{first: p.first | lowerCase, second: p.second | lowerCase, gap: p.gap, fold: lowerCase}
}

// Span returns how far the second byte lies after the first.
func (p *Probe) Span() int { return p.gap }

// Find returns the first place in a buffer that has the first byte, with the second after it. If there is none, it
// returns the first place that is too near the end to be tested.
func (p *Probe) Find(buffer []byte) int {
	places := max(len(buffer)-p.gap, 0)
	return p.findPlain(buffer, p.skipFast(buffer, places), places)
}

func (p *Probe) findPlain(buffer []byte, at, places int) int {
	for at < places && (buffer[at]|p.fold != p.first || buffer[at+p.gap]|p.fold != p.second) {
		at++
	}
	return at
}

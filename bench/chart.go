package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// chart draws each suite's ratios as bars that start at the faster peer's time, on a logarithmic axis.
func chart(summaries []summary) string {
	const width, labels, rowHeight, top, least, most = 860, 350, 38, 56, 1e-4, 4.0
	x := func(ratio float64) float64 {
		return labels + (width-labels-20)*math.Log(min(max(ratio, least), most)/least)/math.Log(most/least)
	}
	var svg strings.Builder
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	height := top + rowHeight*len(summaries) + 30
	put(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`, width, height)
	put(`<rect width="100%%" height="100%%" fill="white"/>`)
	put(
		`<text x="10" y="20" font-size="14" font-weight="bold">Our time ÷ the faster peer's, warm (geometric mean; left of 1 is faster)</text>`,
	)
	series := [2]struct{ name, colour string }{{"data cache on", "#2166ac"}, {"data cache off", "#92c5de"}}
	for i, s := range series {
		put(`<rect x="%d" y="31" width="12" height="12" fill="%s"/><text x="%d" y="41">%s</text>`, 10+130*i, s.colour, 27+130*i, s.name)
	}
	for _, tick := range []float64{0.001, 0.01, 0.1, 1} {
		put(
			`<path d="M%.0f %d V%d" stroke="#bbb"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%[5]g</text>`,
			x(tick),
			top-4,
			height-28,
			height-12,
			tick,
		)
	}
	for row, s := range summaries {
		y := top + row*rowHeight
		put(`<text x="10" y="%d">%s</text>`, y+18, html.EscapeString(s.title))
		for i, t := range [2]*table{s.cached, s.uncached} {
			if t.measured() {
				ratio := geometricMean(t.ratios)
				left := min(x(ratio), x(1))
				put(`<rect x="%.0f" y="%d" width="%.0f" height="13" fill="%s"/>`, left, y+14*i, math.Abs(x(ratio)-x(1)), series[i].colour)
				put(`<text x="%.0f" y="%d" text-anchor="end">%.2g</text>`, left-4, y+14*i+11, ratio)
			}
		}
	}
	put(`</svg>`)
	return svg.String()
}

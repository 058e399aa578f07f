//go:build linux

package main

import (
	"fmt"
	"html"
	"strings"
)

var charted = []struct{ scenario, title string }{
	{"responses-tools", "Streamed response with a tool call"},
	{"responses-whole", "Unstreamed response"},
	{"responses-streamed", "Streamed response"},
	{"tools-call", "MCP tools/call"},
	{"voice-10", "Voice frame there and back, 10 calls"},
	{"voice-100", "Voice frame there and back, 100 calls"},
	{"voice-beside", "The same, taking turns with nginx"},
}

const chartFrame = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 %d" width="720" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>CPU time per operation, of vocerod and its peers</title>
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="600">CPU time per operation</text>
<text x="16" y="46" fill="#59636e">Shorter is better. Each group has its own scale. nginx passes bytes on unread, and is the floor.</text>
%s</svg>
`

// chart returns an SVG with a group of bars for each charted scenario.
func (r *report) chart() string {
	const left, longest, step = 110, 520, 20
	var body strings.Builder
	y := 52
	for _, group := range charted {
		var bars []*peer
		var most float64
		for _, p := range append([]*peer{vocerod}, peers...) {
			if f, ok := r.figures[cell{group.scenario, cpuPerOperation, p}]; ok {
				bars, most = append(bars, p), max(most, f.value)
			}
		}
		if bars == nil {
			continue
		}
		y += step * 3 / 2
		fmt.Fprintf(&body, `<text x="16" y="%d" font-weight="600">%s</text>`+"\n", y, html.EscapeString(group.title))
		for _, p := range bars {
			f, colour := r.figures[cell{group.scenario, cpuPerOperation, p}], "#afb8c1"
			if p == vocerod {
				colour = "#0969da"
			}
			y += step
			width := max(1, longest*f.value/most)
			fmt.Fprintf(&body, `<text x="16" y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/><text x="%.1f" y="%[1]d">%[8]s</text>`+"\n",
				y, p.name, left, y-12, width, colour, left+width+6, f)
		}
	}
	return fmt.Sprintf(chartFrame, y+step, body.String())
}

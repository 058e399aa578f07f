//go:build linux

package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEveryGoalIsMeasuredByAScenario(t *testing.T) {
	runs := func(name string, p *peer) bool {
		return slices.ContainsFunc(scenarios, func(s scenario) bool {
			return s.name == name && (p == nil || p == vocerod || slices.Contains(s.peers, p))
		})
	}
	for _, g := range goals {
		if other := g.other(); !runs(g.scenario, vocerod) || !runs(other.scenario, other.peer) {
			t.Errorf("nothing measures %+v", g)
		}
	}
}

func TestGoalsAreJudgedFromOneRun(t *testing.T) {
	r := newReport()
	cpu := func(scenario string, p *peer, d time.Duration) {
		r.add(scenario, p, []figure{duration(cpuPerOperation, d)})
	}
	cpu("responses-tools", vocerod, time.Millisecond)
	cpu("responses-tools", litellm, 45*time.Millisecond)
	cpu("turn", vocerod, 3*time.Millisecond)
	cpu("responses-whole", vocerod, time.Millisecond)

	shown := strings.Join(strings.Fields(r.markdown(0)), " ")
	for _, want := range []string{
		"| `responses-tools` | CPU each | 1/30 LiteLLM | 1 ms | 45 ms | 1/45 | met |",
		"| `turn` | CPU each | 1/30 LiteLLM | 3 ms | 45 ms | 1/15 | **missed by 100%** |",
		"| `responses-whole` | CPU each | 1/3 Portkey | 1 ms | | | not measured |",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("no row %s in %s", want, shown)
		}
	}
	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(r.chart()), &chart); err != nil || !slices.Contains(chart.Texts, "45 ms") {
		t.Errorf("the chart has %q, %v", chart.Texts, err)
	}
}

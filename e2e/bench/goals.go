//go:build linux

package main

import (
	"cmp"
	"fmt"
)

// The figures that goals are set on.
const (
	cpuPerOperation = "CPU each"
	memoryInAll     = "memory"
	memoryEach      = "memory each"
	lateFrames      = "late frames"
	slowRoundTrip   = "round trip, p99"
	interruptDelay  = "interrupt to silence, p99"
	startToReady    = "start to ready"
)

// A goal is a limit on one of vocerod's figures: a share of another figure, plus a constant.
type goal struct {
	scenario, figure string
	against          cell // a scenario or figure that is left out is the goal's own
	times, over      float64
	plus             float64 // in the figure's base unit
}

var goals = []goal{
	{scenario: "responses-tools", figure: cpuPerOperation, over: 30, against: cell{peer: litellm}},
	{scenario: "turn", figure: cpuPerOperation, over: 30, against: cell{scenario: "responses-tools", peer: litellm}},
	{scenario: "responses-whole", figure: cpuPerOperation, over: 3, against: cell{peer: portkey}},
	{scenario: "responses-streamed", figure: cpuPerOperation, times: 4, against: cell{peer: nginx}},
	{scenario: "tools-call", figure: cpuPerOperation, over: 2, against: cell{peer: mcpProxy}},
	{scenario: "tools-call", figure: cpuPerOperation, over: 2, against: cell{peer: hangar}},
	{scenario: "voice-beside", figure: cpuPerOperation, times: 2, against: cell{peer: nginx}},
	{scenario: "voice-beside-marker", figure: cpuPerOperation, times: 2, against: cell{peer: nginx}},
	{scenario: "voice-100", figure: cpuPerOperation, over: 2.5, against: cell{peer: litellm}},
	{scenario: "voice-100", figure: memoryEach, plus: 100 << 10},
	{scenario: "voice-100-marker", figure: cpuPerOperation, over: 2.5, against: cell{scenario: "voice-100", peer: litellm}},
	{scenario: "voice-10", figure: cpuPerOperation, over: 2, against: cell{peer: pipecat}},
	{scenario: "voice-200", figure: lateFrames, plus: 0.01},
	{scenario: "voice-1000", figure: lateFrames, plus: 0.01},
	{scenario: "voice-1000", figure: memoryEach, plus: 64 << 10},
	{scenario: "voice-200", figure: interruptDelay, plus: 0.010, against: cell{figure: slowRoundTrip, peer: nginx}},
	{scenario: "voice-1000", figure: interruptDelay, plus: 0.010, against: cell{figure: slowRoundTrip, peer: nginx}},
	{scenario: "idle", figure: memoryEach, plus: 4 << 10},
	{scenario: "idle", figure: statusPageAt(idleMany), times: 1.5, against: cell{figure: statusPageAt(idleFew), peer: vocerod}},
	{scenario: "start", figure: startToReady, over: 20, against: cell{peer: litellm}},
	{scenario: "start", figure: memoryInAll, over: 8, against: cell{peer: litellm}},
}

// judge returns a goal's row.
func (r *report) judge(g goal) []string {
	ours, measured := r.figures[cell{g.scenario, g.figure, vocerod}]
	if !measured {
		return []string{code(g.scenario), g.figure, "", "", "", "", "not measured"}
	}
	if g.against.peer == nil {
		return []string{code(g.scenario), g.figure, ours.unit(g.plus), ours.String(), "", "", verdict(ours.value, g.plus)}
	}
	row := []string{code(g.scenario), g.figure, g.describe(ours.unit), ours.String()}
	theirs, measured := r.figures[g.other()]
	if !measured {
		return append(row, "", "", "not measured")
	}
	return append(row, theirs.String(), share(ours.value/theirs.value), verdict(ours.value, theirs.value*g.factor()+g.plus))
}

func (g goal) other() cell {
	return cell{cmp.Or(g.against.scenario, g.scenario), cmp.Or(g.against.figure, g.figure), g.against.peer}
}

func (g goal) factor() float64 { return cmp.Or(g.times, 1) / cmp.Or(g.over, 1) }

func (g goal) describe(u unit) string {
	other := g.against.peer.name
	if g.against.figure != "" {
		other += "'s " + g.against.figure
	}
	if g.plus > 0 {
		return other + " + " + u(g.plus)
	}
	return share(g.factor()) + " " + other
}

func share(ratio float64) string {
	if ratio > 0 && ratio < 0.8 {
		return "1/" + digits(1/ratio)
	}
	return digits(ratio) + "×"
}

func verdict(value, limit float64) string {
	if value <= limit {
		return "met"
	}
	if value < 1.01*limit {
		return "**missed by under 1%**"
	}
	return fmt.Sprintf("**missed by %.0f%%**", 100*(value/limit-1))
}

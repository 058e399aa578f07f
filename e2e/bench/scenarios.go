//go:build linux

package main

import (
	"context"
	"time"
)

// A scenario is one load on vocerod, and on each of its peers.
type scenario struct {
	name  string
	load  load
	duel  duel // in place of a load
	peers []*peer

	config   string // YAML laid over vocerod's config
	toolset  toolset
	echo     bool // the one tool server is the echo server, a child process
	stdio    bool // the target serves on its standard streams
	postgres bool
}

// entrants are measured one after another. In a duel, vocerod meets each of them.
func (s scenario) entrants() []*peer {
	if s.duel != nil {
		return s.peers
	}
	return append([]*peer{vocerod}, s.peers...)
}

// A load drives a target and returns its figures. It fails on any wrong answer.
type load func(context.Context, *target) ([]figure, error)

// A duel has vocerod and one peer take short turns at a load. A machine's speed
// drifts from one load to the next, but hardly from one turn to the next.
type duel func(ctx context.Context, ours, theirs *target) (ourFigures, theirFigures []figure, err error)

const (
	kb = 1000
	mb = 1000 * kb

	// On /v1/responses the model speaks the same API, which is the cheaper case for peers.
	onResponses = `
models: {default: {provider: openai-responses}}
mcp_servers: {reports: {credential: none}}
`
	withMarkers  = "speech: {tool_calling: marker}"
	wholeResults = "limits: {max_tool_result_bytes: 2000000}"
)

var scenarios = []scenario{
	{name: "responses-tools", load: toolResponses(32), config: onResponses, peers: []*peer{litellm}},
	{name: "turn", load: toolTurns(32, 10)},
	{name: "responses-whole", load: plainResponses(32, whole, ""), config: onResponses, peers: []*peer{portkey, nginx}},
	{name: "responses-streamed", load: plainResponses(32, streamed, ""), config: onResponses, peers: []*peer{litellm, nginx}},
	{name: "tools-call", load: httpCalls(32, kb), echo: true, peers: []*peer{mcpProxy, hangar}},
	{name: "voice-10", load: voiceCalls(10, 20*time.Millisecond), peers: []*peer{litellm, pipecat, nginx}},
	{name: "voice-100", load: voiceCalls(100, 20*time.Millisecond), peers: []*peer{litellm, pipecat, nginx}},
	{name: "voice-100-marker", load: voiceCalls(100, 20*time.Millisecond), config: withMarkers},
	{name: "voice-beside", duel: voiceInTurns(100, 20*time.Millisecond), peers: []*peer{nginx}},
	{name: "voice-beside-marker", duel: voiceInTurns(100, 20*time.Millisecond), peers: []*peer{nginx}, config: withMarkers},
	{name: "voice-200", load: voiceCalls(200, 20*time.Millisecond), peers: []*peer{litellm, nginx}},
	{name: "voice-1000", load: voiceCalls(1000, 100*time.Millisecond), peers: []*peer{litellm, nginx}},
	{name: "idle", load: idle, config: "limits: {max_conversations: 1000000, passivate_after_s: 3600}"},
	{name: "start", load: start, config: onResponses, peers: []*peer{litellm}},

	{name: "responses-paced", load: plainResponses(128, streamed, slowly), config: onResponses, peers: []*peer{nginx}},
	{name: "responses-50-tools", load: toolResponses(32), config: onResponses, toolset: toolset{tools: 50}},
	{name: "responses-500-tools", load: toolResponses(4), config: onResponses, toolset: toolset{tools: 500}, peers: []*peer{litellm}},
	{name: "responses-100kb", load: toolResponses(8), config: onResponses + wholeResults, toolset: toolset{result: 100 * kb}},
	{name: "responses-1mb", load: toolResponses(8), config: onResponses + wholeResults, toolset: toolset{result: mb}, peers: []*peer{litellm}},
	{name: "responses-chain", load: longChains, config: onResponses},
	{name: "responses-postgres", load: toolResponses(32), config: onResponses, postgres: true},

	{name: "turn-openai-responses", load: toolTurns(32, 10), config: "models: {default: {provider: openai-responses}}"},
	{name: "turn-anthropic", load: toolTurns(32, 10), config: "models: {default: {provider: anthropic}}"},
	{name: "turn-postgres", load: toolTurns(32, 10), postgres: true},
	{name: "turn-500-tools", load: toolTurns(8, 10), toolset: toolset{tools: 500}},
	{name: "turn-1mb", load: toolTurns(8, 2), config: wholeResults, toolset: toolset{result: mb}},
	{name: "turn-history", load: longConversations},
	{name: "turn-waking", load: waking, config: "limits: {max_conversations: 2}"},
	{name: "turn-callers", load: manyCallers},

	{name: "voice-turn", load: voiceTurns(32, 10)},
	{name: "voice-turn-500-tools", load: voiceTurns(8, 10), toolset: toolset{tools: 500}},
	{name: "voice-turn-1mb", load: voiceTurns(8, 2), config: wholeResults, toolset: toolset{result: mb}},
	{name: "voice-resumed", load: resumedCalls},

	{name: "tools-list-50-tools", load: listAndCall(8), config: onResponses, toolset: toolset{tools: 50}},
	{name: "tools-list-500-tools", load: listAndCall(8), config: onResponses, toolset: toolset{tools: 500}},
	{name: "tools-call-100kb", load: httpCalls(4, 100*kb), echo: true},
	{name: "tools-call-1mb", load: httpCalls(4, mb), echo: true, peers: []*peer{mcpProxy}},
	{name: "tools-call-stdio", load: stdioCalls(8, kb), echo: true, stdio: true, peers: []*peer{hangar}},
}

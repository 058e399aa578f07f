package relay

import (
	"slices"
	"strings"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
)

func (r *Relay) recall() {
	r.recalls++
	r.ports.ToConversation(messages.Recall{})
}

// resume brings a new upstream session up to date, and then lets the client's
// frames through.
func (r *Relay) resume(history []*messages.Message) {
	if r.recalls--; r.recalls > 0 || r.up == nil {
		return // that was for a session that has gone since
	}
	r.up.live = true
	if r.settings.sent {
		r.configure()
	}
	r.replay(history)
	clients := r.backlog.take()
	for _, frame := range r.up.early.take() {
		r.FromUpstream(frame)
	}
	for _, frame := range clients {
		r.FromClient(frame)
	}
}

// replay adds messages to the upstream's conversation, as text: no upstream
// takes back the audio of an assistant.
func (r *Relay) replay(history []*messages.Message) {
	if !r.Live() {
		return
	}
	for _, m := range history {
		if m.Text != "" {
			r.sendMessage(m.Author, m.Text)
		}
		for _, call := range m.Calls {
			r.replayCall(call)
		}
	}
}

func (r *Relay) replayCall(call messages.Call) {
	wireID := ""
	clients := call.Outcome.Status == messages.Delegated && slices.Contains(r.clientCalls, call.ID)
	if r.up.markers && !clients {
		r.sendMessage(messages.Assistant, marker.Format(call))
	} else {
		wireID = r.wireID(call.ID, clients)
		r.sendItem("fc_", object{"type": "function_call", "call_id": wireID, "name": call.Name, "arguments": call.Arguments})
	}
	switch open, status := r.open[call.ID], call.Outcome.Status; {
	case clients: // the client will answer
	case status == messages.Awaiting, status == messages.Running && open != nil && open.cue == r.cue:
		r.open[call.ID] = &openCall{cue: r.cue, wireID: wireID}
	case status == messages.Running: // it has outlived its turn
		r.open[call.ID] = &openCall{cue: r.cue - 1}
		fallthrough
	default:
		r.sendOutcome(call, wireID)
	}
}

// wireID keeps a call's id if every upstream would take it. A text model's may be
// too long, lack the prefix, or have been used before.
func (r *Relay) wireID(id string, keep bool) string {
	if !keep && (len(id) > 32 || !strings.HasPrefix(id, "call_") || r.up.replayed[id]) {
		return r.newID("call_")
	}
	if r.up.replayed == nil {
		r.up.replayed = map[string]bool{}
	}
	r.up.replayed[id] = true
	return id
}

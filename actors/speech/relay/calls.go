package relay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A draft is a call as a response makes it.
type draft struct {
	messages.Call
	itemID   string
	clients  bool // it is to the client's own function
	marker   bool
	complete bool
	reported bool
}

// An openCall is a server-side call that the upstream awaits an outcome of.
type openCall struct {
	cue messages.Cue
	// wireID is the call's id in this upstream session. It is empty if the
	// outcome must go as text: the call was a marker, or has had an output.
	wireID string

	// Outputs go upstream in the order of their calls.
	ahead  *openCall
	behind *messages.Call // the next call, if it settled first
}

// callEvent follows a native call. Only the client's own are shown to it.
func (r *Relay) callEvent(resp *response, frame realtime.Frame, e realtime.Event) {
	fields := e.Get("item")
	if !fields.Exists() {
		fields = gjson.Parse(e.Raw)
	}
	call := r.noteCall(resp, fields, itemID(e))
	call.complete = call.complete || strings.HasSuffix(e.Type, ".done")
	if call.clients {
		r.show(resp, frame, e)
	}
	if resp.cut || resp.done {
		r.report(resp, nil)
	}
}

// noteCall adds what an item or event says of a call to what is known of it.
func (r *Relay) noteCall(resp *response, fields gjson.Result, itemID string) *draft {
	id := fields.Get("call_id").Str
	i := slices.IndexFunc(resp.calls, func(call *draft) bool {
		return (id != "" && call.ID == id) || (itemID != "" && call.itemID == itemID && (id == "" || call.ID == ""))
	})
	if i < 0 {
		if len(resp.calls) == maxRecent {
			return &draft{}
		}
		i, resp.calls = len(resp.calls), append(resp.calls, &draft{})
	}
	call := resp.calls[i]
	fill := func(field *string, value string) {
		if *field == "" {
			*field = strings.Clone(value)
		}
	}
	fill(&call.ID, id)
	fill(&call.itemID, itemID)
	fill(&call.Name, fields.Get("name").Str)
	call.Arguments = cmp.Or(strings.Clone(fields.Get("arguments").Str), call.Arguments)
	if itemID != "" && !slices.Contains(resp.items, itemID) {
		resp.items = append(resp.items, call.itemID)
	}
	if call.clients = r.settings.clientOffers(call.Name); call.clients && !slices.Contains(r.clientCalls, call.ID) {
		r.clientCalls.add(call.ID)
	}
	return call
}

// report gives the conversation a response's calls, each once. Those of a response
// that was cut bear a stale cue, so they are refused, and closed like any other.
func (r *Relay) report(resp *response, fault *messages.Fault) {
	if resp.aside {
		return
	}
	var calls []messages.Call
	var ahead *openCall
	clients := 0
	for _, d := range resp.calls {
		if !d.complete || d.reported || d.ID == "" {
			continue
		}
		d.reported = true
		call := d.Call
		call.Arguments = cmp.Or(strings.TrimSpace(call.Arguments), "{}")
		switch {
		case d.marker:
			r.open[call.ID] = &openCall{cue: resp.cue}
		case d.clients && !resp.cut && fault == nil:
			call.Outcome.Status = messages.Delegated
			clients++
		default:
			ahead = &openCall{cue: resp.cue, wireID: call.ID, ahead: ahead}
			r.open[call.ID] = ahead
		}
		calls = append(calls, call)
	}
	if len(calls) > 0 || !resp.cut {
		r.next.joint = r.next.joint || (clients > 0 && clients < len(calls))
		r.ports.ToConversation(messages.Responded{Cue: resp.cue, Calls: calls, Fault: fault})
	}
	for _, answer := range resp.answers {
		r.ports.ToConversation(answer)
	}
	resp.answers = nil
}

// resolve reports the client's answer to a call. A quick client answers before the
// response has ended, when the conversation has yet to hear of the call.
func (r *Relay) resolve(answer messages.Resolve) {
	resp := r.up.active
	if resp == nil || !slices.ContainsFunc(resp.calls, func(call *draft) bool { return call.ID == answer.CallID && !call.reported }) {
		r.ports.ToConversation(answer)
	} else if len(resp.answers) < len(resp.calls) {
		resp.answers = append(resp.answers, answer)
	}
}

func (u *upstream) isServerCall(id string) bool {
	return isOwnID(id) || u.responses.find(func(resp *response) bool {
		return slices.ContainsFunc(resp.calls, func(call *draft) bool { return call.ID == id && !call.clients })
	}) != nil
}

// settled gives the upstream a call's outcome. Without a live upstream there is
// nothing to do, since the next one's replay will have it.
func (r *Relay) settled(call messages.Call) {
	open := r.open[call.ID]
	if open == nil {
		return // a text turn's, which comes in its mirror
	}
	if r.Live() {
		if open.ahead != nil && open.ahead.wireID != "" {
			open.ahead.behind = &call
			return
		}
		r.sendOutcome(call, open.wireID)
	}
	if open.wireID = ""; !call.Outcome.Open() {
		delete(r.open, call.ID)
	}
	r.settleBehind(open)
}

func (r *Relay) settleBehind(open *openCall) {
	if call := open.behind; call != nil {
		open.behind = nil
		r.settled(*call)
	}
}

func (r *Relay) sendOutcome(call messages.Call, wireID string) {
	if wireID == "" {
		r.sendMessage(messages.User, marker.Result(call))
		return
	}
	if call.Outcome.Status == messages.NotRun {
		r.up.risked["invalid_conversation_item"]++ // it may have forgotten a cancelled response
	}
	r.sendItem("fco_", object{"type": "function_call_output", "call_id": wireID, "output": call.Report()})
}

func (r *Relay) sendMessage(author messages.Author, text string) {
	kind := "input_text"
	switch {
	case author != messages.Assistant:
	case r.speaksBeta():
		kind = "text"
	default:
		kind = "output_text"
	}
	r.sendItem("msg_", object{"type": "message", "role": author, "content": []object{{"type": kind, "text": text}}})
}

func (r *Relay) sendItem(idKind string, item object) {
	if item["role"] == messages.System {
		idKind = "sys_"
	}
	r.up.unacked = r.newID(idKind)
	item["id"] = r.up.unacked
	r.send(object{"type": "conversation.item.create", "item": item})
}

package relay

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A response is one reply of the upstream's, from the first event that names it.
type response struct {
	id    string // empty until an event gives it
	cue   messages.Cue
	asked next // the request that it answers, if there was one
	aside bool // it is not part of the conversation

	cut   bool // it was interrupted, so no more of it is shown
	shown bool // the client has had some of it
	done  bool

	items  []string
	calls  []*draft
	said   []*utterance
	screen *screen // nil with native calls, and once it is done
	hidden bool    // it has turned out to hold a marker
}

func (u *upstream) response(id string) *response {
	return u.responses.find(func(resp *response) bool { return resp.id == id })
}

// owner returns the response that made an item, or nil.
func (u *upstream) owner(itemID string) *response {
	return u.responses.find(func(resp *response) bool { return slices.Contains(resp.items, itemID) })
}

// hides reports whether an item is one that the client was never shown.
func (u *upstream) hides(itemID string) bool {
	resp := u.owner(itemID)
	return isOwnID(itemID) || (resp != nil && (!resp.shown || slices.ContainsFunc(resp.calls, func(call *draft) bool {
		return call.itemID == itemID && !call.clients
	})))
}

// track returns the response that an event is about, which the event may begin.
func (r *Relay) track(e realtime.Event) *response {
	up := r.up
	id := e.Get("response_id").Str
	if id == "" {
		id = e.Get("response.id").Str
	}
	if active := up.active; active != nil && (id == active.id || id == "") && !(e.Type == "response.created" && active.cut && id == "") {
		return active
	}
	if resp := up.response(id); resp != nil && (id != "" || e.Type == "response.done") {
		return resp
	}
	id = strings.Clone(id)
	if active := up.active; active != nil && active.id == "" && !active.cut {
		active.id = id
		return active
	}

	resp := &response{id: id, cue: r.cue, aside: e.Get("response.metadata." + asideTag).Exists()}
	if up.markers {
		resp.screen = &screen{}
	}
	up.responses.add(resp)
	if !resp.aside {
		r.begin(resp)
	}
	return resp
}

func (r *Relay) begin(resp *response) {
	up := r.up
	up.active = resp
	if a := up.asked; a != nil {
		resp.cue, resp.asked, up.asked = a.cue, a.next, nil
	}
	if resp.cue != r.cue {
		r.cut(resp, true) // it was asked for before the interruption
		return
	}
	r.ports.ToConversation(messages.Responding{Cue: resp.cue})
}

func (r *Relay) responseEvent(frame realtime.Frame, e realtime.Event) {
	if !responseTypes[e.Type] && !e.Get("response_id").Exists() {
		r.ports.ToClient(frame) // unknown, and about no response
		return
	}
	resp := r.track(e)
	switch {
	case e.Type == "response.done":
		r.finish(resp, frame, e)
	case strings.HasPrefix(e.Type, "response.function_call_arguments."), e.Get("item.type").Str == "function_call":
		r.callEvent(resp, frame, e)
	default:
		r.show(resp, frame, e)
	}
}

// responseTypes are the events that are about a response even if they name none.
var responseTypes = map[string]bool{
	"response.created": true, "response.done": true,
	"response.output_item.added": true, "response.output_item.done": true,
	"response.content_part.added": true, "response.content_part.done": true,
	audioDelta: true, audioDone: true, transcriptDelta: true, transcriptDone: true, textDelta: true, textDone: true,
	"response.function_call_arguments.delta": true, "response.function_call_arguments.done": true,
}

const (
	audioDelta      = "response.output_audio.delta"
	audioDone       = "response.output_audio.done"
	transcriptDelta = "response.output_audio_transcript.delta"
	transcriptDone  = "response.output_audio_transcript.done"
	textDelta       = "response.output_text.delta"
	textDone        = "response.output_text.done"
)

// show lets the client have an event of a response, now or when it is safe to.
func (r *Relay) show(resp *response, frame realtime.Frame, e realtime.Event) {
	if id := itemID(e); id != "" && !slices.Contains(resp.items, id) && len(resp.items) < maxRecent {
		resp.items = append(resp.items, strings.Clone(id))
	}
	if resp.screen != nil {
		r.screen(resp, frame, e)
		return
	}
	r.release(resp, frame, e)
}

// release is the only way by which a response reaches the client.
func (r *Relay) release(resp *response, frame realtime.Frame, e realtime.Event) {
	if resp.hidden || (resp.cut && !(resp.shown && e.Type == audioDone)) {
		return
	}
	resp.shown = true
	switch e.Type {
	case audioDelta, transcriptDelta, textDelta:
		frame.Speech = !resp.aside
		r.utter(resp, e)
	case transcriptDone, textDone:
		r.utter(resp, e)
	}
	r.ports.ToClient(frame)
}

func itemID(e realtime.Event) string {
	if id := e.Get("item_id").Str; id != "" || e.Type == audioDelta {
		return id
	}
	return e.Get("item.id").Str
}

// cut ends a response for the caller, whatever the upstream goes on to send.
func (r *Relay) cut(resp *response, cancelUpstream bool) {
	if resp.cut {
		return
	}
	resp.cut = true
	if resp.screen != nil {
		resp.screen.held.take()
	}
	r.cutShort(resp)
	if cancelUpstream {
		r.send(object{"type": "response.cancel"})
	}
	if r.up != nil {
		r.report(resp, nil)
	}
}

// finish handles the first response.done of a response.
func (r *Relay) finish(resp *response, frame realtime.Frame, e realtime.Event) {
	if resp.done {
		return
	}
	status := cmp.Or(e.Get("response.status").Str, "completed")
	if status == "cancelled" && !resp.cut && resp == r.up.active {
		r.interrupt(messages.Interrupt{}, false) // some upstreams say this before speech_started
	}
	resp.done, r.up.answered = true, true
	if r.up.active == resp {
		r.up.active = nil
	}
	r.next.refused = false

	visible := []json.RawMessage{}
	for _, item := range e.Get("response.output").Array() {
		if item.Get("type").Str == "function_call" {
			r.noteCall(resp, item, item.Get("id").Str).complete = true
		}
		if !r.isServerSide(item) {
			visible = append(visible, json.RawMessage(item.Raw))
		}
	}
	for _, call := range resp.calls {
		call.complete = true
	}
	fault := r.unscreen(resp, e)
	switch {
	case fault != nil:
	case status == "failed":
		cause := cmp.Or(errorName(e.Get("response.status_details.error")), "no cause was given")
		fault = messages.Faultf(messages.CodeSpeech, "the speech upstream's response failed: %s", cause)
	case status != "completed" && len(resp.calls) > 0:
		fault = messages.Faultf(messages.CodeSpeech, "the speech upstream's response ended %s, in the middle of a call", status)
	}

	switch {
	case resp.hidden && !resp.shown:
	case resp.hidden || resp.cut:
		r.ports.ToClient(edit(frame, "response.output", []any{}))
	case len(visible) < int(e.Get("response.output.#").Int()):
		r.ports.ToClient(edit(frame, "response.output", visible))
	default:
		resp.shown = true
		r.ports.ToClient(frame)
	}
	if !resp.cut {
		r.uttered(resp, e)
	}
	r.report(resp, fault)
}

package relay

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"time"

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
	// stirred is when it was cut, or last had an event since.
	stirred time.Time

	items   []string
	calls   []*draft
	answers []messages.Resolve // the client's, to calls that have yet to be reported
	said    []*utterance
	screen  *screen // nil with native calls, and once it is done
	hidden  bool    // it has turned out to hold a marker
}

func (r *Relay) responseEvent(frame realtime.Frame, e realtime.Event) {
	if e.ResponseID == "" && !responseTypes[e.Type] && !e.Get("response_id").Exists() {
		r.ports.ToClient(frame) // unknown, and about no response
		return
	}
	resp := r.track(e)
	switch {
	case e.Type == audioDelta: // first, since looking for a field that it lacks reads all its audio
		r.show(resp, frame, e)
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
	switch e.Type {
	case audioDelta, transcriptDelta, textDelta:
		if frame.Speech = !resp.aside; frame.Speech && resp.cue != r.cue {
			return // only the active response is cut, but earlier ones may still trickle in
		}
		r.utter(resp, e)
	case transcriptDone, textDone:
		r.utter(resp, e)
	}
	resp.shown = true
	r.ports.ToClient(frame)
}

func itemID(e realtime.Event) string {
	if id := e.ItemID; id != "" || e.Type == audioDelta {
		return id
	}
	return e.Get("item.id").Str
}

// cut ends a response for the caller, whatever the upstream goes on to send.
func (r *Relay) cut(resp *response, cancelUpstream bool) {
	if resp.cut {
		return
	}
	resp.cut, resp.stirred = true, r.ports.Now()
	if resp.screen != nil {
		resp.screen.held.take()
	}
	r.cutShort(resp)
	if cancelUpstream {
		r.up.risked["response_cancel_not_active"]++
		r.send(object{"type": "response.cancel"})
	}
	if r.up != nil {
		r.report(resp, nil)
	}
}

// cancelledUnasked takes the end of a response as an interruption, which some
// upstreams report before speech_started. What has been asked for since stands.
func (r *Relay) cancelledUnasked() {
	later := r.up.asked
	stands := later != nil && later.cue == r.cue
	r.interrupt(messages.Interrupt{}, false)
	if stands {
		later.cue = r.cue
	}
}

// finish handles the first response.done of a response.
func (r *Relay) finish(resp *response, frame realtime.Frame, e realtime.Event) {
	if resp.done {
		return
	}
	status := cmp.Or(e.Get("response.status").Str, "completed")
	if status == "cancelled" && !resp.cut && resp == r.up.active {
		r.cancelledUnasked()
	}
	resp.done, r.up.ended, r.up.ending = true, resp, e.Get("response").Raw
	if r.up.active == resp {
		r.up.active = nil
	}
	r.next.refused = false

	for item := range e.Get("response.output").Values() {
		if item.Get("type").Str == "function_call" {
			r.noteCall(resp, item, item.Get("id").Str)
		}
	}
	for _, call := range resp.calls {
		call.complete = true
	}
	fault := r.unscreen(resp, e)
	fault = cmp.Or(fault, failure(resp, status, e))
	r.showEnd(resp, frame, e)
	if !resp.cut {
		r.uttered(resp, e)
	}
	r.report(resp, fault)
}

// failure says why a response that has ended fails its turn, if it does.
func failure(resp *response, status string, done realtime.Event) *messages.Fault {
	switch {
	case status == "failed":
		cause := cmp.Or(errorName(done.Get("response.status_details.error")), "no cause was given")
		return messages.Faultf(messages.CodeSpeech, "the speech upstream's response failed: %s", cause)
	case status != "completed" && len(resp.calls) > 0:
		return messages.Faultf(messages.CodeSpeech, "the speech upstream's response ended %s, in the middle of a call", status)
	default:
		return nil
	}
}

// showEnd gives the client a response.done with only the items that it may see.
func (r *Relay) showEnd(resp *response, frame realtime.Frame, done realtime.Event) {
	if resp.hidden && !resp.shown {
		return
	}
	output, visible := done.Get("response.output").Array(), []jsontext.Value{}
	withheld := resp.hidden || resp.cut
	for _, item := range output {
		if !withheld && !r.isServerSide(item) {
			visible = append(visible, jsontext.Value(item.Raw))
		}
	}
	if withheld || len(visible) < len(output) {
		frame = edit(frame, "response.output", visible)
	} else {
		resp.shown = true
	}
	r.ports.ToClient(frame)
}

package relay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A speaking is the caller's speech, as far as the upstream has told of it.
type speaking struct {
	itemID string // made up if the upstream gave none
	cue    messages.Cue

	committed, transcribed bool
	hasWords               bool // and so a replay has something to answer
}

// callerEvent follows what the upstream hears. Few upstreams send every event.
func (r *Relay) callerEvent(e realtime.Event) {
	s := r.up.speaking
	switch id := e.ItemID; e.Type {
	case "input_audio_buffer.speech_started":
		// The upstream cancels its own response, unless it was told not to.
		r.spoke(id, r.settings.turnedOff("interrupt_response"))
		r.up.detects = true
	case "input_audio_buffer.speech_stopped":
		r.expectResponse()
	case "input_audio_buffer.committed":
		if s != nil && !s.committed {
			s.committed = true
			r.forgetEarlierAsk(s)
		} else if !r.up.clientCommits && !slices.Contains(r.up.userItems, id) {
			r.spoke(id, true) // an upstream commits by itself after a long silence
			r.up.speaking.committed = true
		}
		r.userItem(id)
	case "conversation.item.input_audio_transcription.completed":
		text := strings.Clone(e.Get("transcript").Str)
		if s != nil && !s.transcribed && (id == "" || id == s.itemID) {
			id, s.transcribed, s.hasWords = s.itemID, true, strings.TrimSpace(text) != ""
			r.forgetEarlierAsk(s)
		}
		r.ports.ToConversation(messages.Said{ID: r.historyID(cmp.Or(id, r.newID(""))), Author: messages.User, Text: text})
	}
}

// commit begins a push-to-talk turn. That cannot wait for the upstream's word, by
// when the client has asked for the answer, which a new turn would make stale.
func (r *Relay) commit(frame realtime.Frame, _ realtime.Event) *messages.Fault {
	if detection, set := r.settings.turnDetection(); !r.up.detects || (set && detection == nil) {
		r.spoke("", true)
	}
	r.up.clientCommits = true
	r.pass(frame)
	return nil
}

// spoke begins a spoken turn.
func (r *Relay) spoke(itemID string, cancelUpstream bool) {
	r.interrupt(messages.Spoke{}, cancelUpstream)
	r.up.speaking = &speaking{itemID: r.userItem(cmp.Or(itemID, r.newID(""))), cue: r.cue}
}

// userItem keeps the place of the caller's words, which may be transcribed only
// after they have been answered. It returns a copy of id.
func (r *Relay) userItem(id string) string {
	if id = strings.Clone(id); id != "" && !slices.Contains(r.up.userItems, id) {
		r.up.userItems.add(id)
		r.ports.ToConversation(messages.Said{ID: r.historyID(id), Author: messages.User})
	}
	return id
}

// forgetEarlierAsk follows a sign that the caller has stopped: a response that was
// asked for before they spoke would have begun by now.
func (r *Relay) forgetEarlierAsk(s *speaking) {
	if a := r.up.asked; a != nil && a.cue < s.cue {
		r.up.asked = nil
	}
}

// expectResponse makes ready for the response that the upstream now starts by itself.
func (r *Relay) expectResponse() {
	if up := r.up; up.asked == nil || up.asked.cue != r.cue {
		up.asked = nil
		if !r.settings.turnedOff("create_response") {
			up.asked = &asked{cue: r.cue, implied: true}
		}
	}
	r.truncateUnheard()
}

// historyID makes an item's id unique among all sessions, as upstreams that
// count from 1 do not.
func (r *Relay) historyID(itemID string) string {
	return fmt.Sprintf("%s.%d.%s", r.idPrefix, r.sessions, itemID)
}

package relay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// callerEvent follows what the upstream hears.
func (r *Relay) callerEvent(e realtime.Event) {
	switch e.Type {
	case "input_audio_buffer.speech_started":
		// The upstream cancels its own response, unless it was told not to.
		r.interrupt(messages.Spoke{}, r.settings.turnedOff("interrupt_response"))
		r.up.listening = true
		r.userItem(e.Get("item_id").Str)
	case "input_audio_buffer.speech_stopped":
		r.speechEnded()
	case "input_audio_buffer.committed":
		id := e.Get("item_id").Str
		if !r.up.listening && !slices.Contains(r.up.userItems, id) {
			r.interrupt(messages.Spoke{}, true) // push to talk
		}
		r.up.listening = false
		r.userItem(id)
	case "conversation.item.input_audio_transcription.completed":
		id := cmp.Or(e.Get("item_id").Str, r.newID(""))
		r.ports.ToConversation(messages.Said{ID: r.historyID(id), Author: messages.User, Text: strings.Clone(e.Get("transcript").Str)})
	}
}

// userItem keeps the place of the caller's words, which may be transcribed only
// after they have been answered.
func (r *Relay) userItem(id string) {
	if id != "" && !slices.Contains(r.up.userItems, id) {
		r.up.userItems.add(strings.Clone(id))
		r.ports.ToConversation(messages.Said{ID: r.historyID(id), Author: messages.User})
	}
}

// speechEnded makes ready for the response that the upstream now starts by itself.
func (r *Relay) speechEnded() {
	// One that was asked for before the caller spoke would have begun by now.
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

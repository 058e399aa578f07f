package relay

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// errorName returns an error's code. Some upstreams put it in the type.
func errorName(detail gjson.Result) string {
	return cmp.Or(detail.Get("code").Str, detail.Get("type").Str)
}

// fatal names the error by which an upstream ends its session, if e is one.
func fatal(e realtime.Event) string {
	if e.Type != "error" {
		return ""
	}
	switch name := errorName(e.Get("error")); name {
	case "session_expired", "session_limit_reached", "invalid_api_key", "beta_api_shape_disabled":
		return name
	default:
		return ""
	}
}

func (r *Relay) errorEvent(frame realtime.Frame, e realtime.Event) {
	name, about := errorName(e.Get("error")), e.Get("error.event_id").Str
	asked := r.up.asked
	busy := name == "conversation_already_has_active_response" || strings.Contains(e.Get("error.message").Str, "already has an active response")
	switch {
	case busy && r.refusedAsBusy(about):
	case asked != nil && isOwnID(about) && about == asked.eventID:
		r.up.asked = nil
		r.ports.ToConversation(messages.Responded{Cue: asked.cue, Fault: messages.Faultf(messages.CodeSpeech, "the speech upstream would not respond: %s", name)})
	case isOwnID(about) && strings.HasPrefix(e.Get("error.param").Str, "session"):
		r.refuse("", messages.Faultf(messages.CodeSpeech, "the speech upstream rejected %s: %s", e.Get("error.param").Str, name))
		r.configureBare()
	case isOwnID(about): // a cancel or truncate that came too late, say
	case about == "" && name == "unknown_or_invalid_event" && r.up.configured && !r.up.updated && !r.up.bared:
		// It names no event, and the first that was sent is still unacknowledged.
		r.ports.ToClient(frame)
		if r.settings.pending {
			r.settings.client, r.settings.pending = r.settings.before, false
		}
		r.configureBare()
	case about == "" && r.up.risked[name] > 0:
		r.up.risked[name]--
	default:
		if asked != nil && !asked.implied && about == asked.eventID {
			r.up.asked = nil
		}
		if strings.HasPrefix(e.Get("error.param").Str, "session") || (about != "" && about == r.settings.eventID) {
			r.updateRejected()
		}
		r.ports.ToClient(frame)
	}
}

// refusedAsBusy handles an upstream's word that it was making another response.
// It reports whether that is dealt with, and so is not for the client.
func (r *Relay) refusedAsBusy(eventID string) bool {
	up, a := r.up, r.up.lastAsked
	if a == nil || (eventID != "" && eventID != a.eventID) {
		return false
	}
	// If a response began after all, it was not this one, and waiting is over
	// when that has ended.
	unseen := up.asked != nil
	up.asked, up.lastAsked = nil, nil
	if a.retry && !a.met && a.cue == r.cue {
		r.next = a.next
		r.next.refused = unseen
	}
	return a.retry
}

// updateRejected restores the prompt and tools, which went down with the update.
func (r *Relay) updateRejected() {
	if s := &r.settings; s.pending {
		s.client, s.pending = s.before, false
		r.up.configured = false
		r.configure()
	}
}

// configureBare sends the prompt and the server-side tools alone, once, since an
// update of vocerod's own has been rejected for something that went with them.
func (r *Relay) configureBare() {
	if r.up.bared {
		return
	}
	r.up.bared = true
	session := r.session(object{})
	session["instructions"], session["tools"] = r.instructions(nil, true), r.tools(nil)
	r.send(object{"type": "session.update", "session": session})
}

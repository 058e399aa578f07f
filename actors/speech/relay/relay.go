// Package relay is the rules of a voice call: what passes between a client, a
// speech upstream and their conversation, what is held back, and what is added.
//
// Like the conversation's rules it has no clock, socket or goroutine. It runs no
// tool and keeps no history: it reports responses to the conversation, and
// carries the conversation's outcomes upstream.
package relay

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

type object = realtime.Object

// Ports are all that a relay can do. None of them blocks or calls back.
type Ports interface {
	Now() time.Time
	ToClient(realtime.Frame)
	ToUpstream(realtime.Frame)
	ToConversation(messages.Request)
	// DropSpeech discards the speech that has yet to be written to the client.
	DropSpeech()
	// Redial gives up the upstream session, which leads to [Relay.Disconnected].
	Redial(cause string)
	// Wake asks for a call of [Relay.Tick], in place of any asked for before.
	Wake(after time.Duration)
}

// A Relay is the state of one call. It is not safe for concurrent use. A frame
// is lent to it: it may pass on audio as it is, but keeps only a copy.
type Relay struct {
	ports Ports
	// idPrefix keeps this call's ids apart from those of the conversation's others.
	idPrefix string
	ids      int

	settings settings
	cue      messages.Cue
	up       *upstream // nil while there is none
	sessions int       // upstream sessions so far
	recalls  int       // replays that have been asked for and have not come
	backlog  backlog   // client frames that wait for an upstream
	next     next      // the response that is due

	// open are the server-side calls that have no final outcome yet.
	open        map[string]*openCall
	clientCalls recent[string] // ids of the calls that the client may answer
	utterances  recent[*utterance]

	greeted bool             // the client has had its first event
	early   []realtime.Frame // our own events, from before that
	pace    *rate.Limiter
}

// New starts a call. defaults is the operator's session object, or nil.
func New(ports Ports, idPrefix string, defaults realtime.Object) *Relay {
	r := &Relay{ports: ports, idPrefix: idPrefix, settings: settings{defaults: defaults}, open: map[string]*openCall{}}
	r.pace = rate.NewLimiter(eventsPerSec, eventsInABurst)
	ports.ToConversation(messages.Attach{})
	return r
}

// FromConversation handles what the conversation tells the call.
func (r *Relay) FromConversation(output messages.Output) {
	switch o := output.(type) {
	case messages.Briefing:
		r.briefed(o)
	case messages.Replay:
		r.resume(o.History)
	case messages.Mirror:
		r.replay(o.Messages)
	case messages.Hush:
		r.silence(true)
	case messages.Settled:
		r.settled(o.Call)
	case messages.FollowUp:
		r.followUp(o)
	case messages.ToolStarted:
		r.notify(object{"type": "vocero.tool.started", "name": o.Name})
	case messages.ToolFinished:
		r.notify(object{"type": "vocero.tool.finished", "name": o.Name})
	case messages.ApprovalNeeded:
		r.notify(object{"type": "vocero.approval.requested", "id": o.Call.Approval.ID, "name": o.Name, "arguments": jsontext.Value(o.Call.Arguments)})
	case messages.Failure:
		if o.Fault.Code == messages.CodeTurnTimeout {
			r.interrupt(messages.Interrupt{}, true)
		}
		r.next.joint = false // its round will have no follow-up
		r.refuse("", o.Fault)
	}
	r.respondIfDue()
}

// interrupt tells the conversation of an interruption that the call saw first.
func (r *Relay) interrupt(request messages.Request, cancelUpstream bool) {
	r.silence(cancelUpstream)
	r.ports.ToConversation(request)
}

// silence makes stale all that is being said, or is about to be.
func (r *Relay) silence(cancelUpstream bool) {
	r.cue++
	r.next = next{}
	r.ports.DropSpeech()
	if r.up != nil && r.up.active != nil {
		r.cut(r.up.active, cancelUpstream)
	}
}

// Hangup is the last call: it records how much the caller heard, and gives the
// client the reason, if there is one.
func (r *Relay) Hangup(fault *messages.Fault) {
	r.silence(false)
	r.greet()
	if fault != nil {
		r.refuse("", fault)
	}
}

// notify sends the client an event of vocerod's own.
func (r *Relay) notify(event object) {
	event["event_id"] = r.newID("")
	if r.greeted {
		r.ports.ToClient(realtime.Encode(event))
	} else if len(r.early) < maxRecent {
		r.early = append(r.early, realtime.Encode(event))
	}
}

func (r *Relay) greet() {
	for _, frame := range r.early {
		r.ports.ToClient(frame)
	}
	r.greeted, r.early = true, nil
}

// refuse sends the client an error, about one of its events if eventID is set.
func (r *Relay) refuse(eventID string, fault *messages.Fault) {
	detail := object{"type": "server_error", "code": fault.Code, "message": fault.Message}
	switch fault.Code {
	case messages.CodeBadRequest, messages.CodeForbidden, messages.CodeRateLimited, messages.CodeTooLarge, messages.CodeApprovalVoid:
		detail["type"] = "invalid_request_error"
	default:
	}
	if eventID != "" {
		detail["event_id"] = eventID
	}
	r.notify(object{"type": "error", "error": detail})
}

// ownTag is in the id of every event and item that vocerod makes.
const ownTag = "vocero_"

// newID returns an id of at most 32 characters. Some upstreams insist on a
// prefix for each kind of item.
func (r *Relay) newID(kind string) string {
	r.ids++
	return fmt.Sprintf("%s%s%s%d", kind, ownTag, r.idPrefix, r.ids)
}

func isOwnID(id string) bool { return strings.Contains(id, ownTag) }

package relay

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A client's events that make work for the conversation are limited in size and
// rate, which bounds that actor's mailbox and how fast its history grows.
const (
	maxItemText    = 1 << 20
	maxItemIDs     = 1 << 10
	eventsPerSec   = 50
	eventsInABurst = 1000
	textPerEvent   = 16 << 10 // an item counts once more for each such piece
)

var (
	errNotEvent = messages.Faultf(messages.CodeBadRequest, "a text frame must be a JSON object with a type, and no key twice")
	errNotText  = messages.Faultf(messages.CodeBadRequest, "a control event must come in a text frame")
	errNoRoom   = messages.Faultf(messages.CodeUnavailable, "the event was dropped: the speech upstream is away and the buffer is full")
	errTooFast  = messages.Faultf(messages.CodeRateLimited, "more than %d control events a second", eventsPerSec)
)

func forbidden(what string) *messages.Fault {
	return messages.Faultf(messages.CodeForbidden, "a client may not %s", what)
}

// FromClient handles a frame from the client.
func (r *Relay) FromClient(frame realtime.Frame) {
	frame, e, err := frame.Borrow()
	if err != nil {
		r.refuse("", messages.Faultf(messages.CodeBadRequest, "the event is %v", err))
		return
	}
	switch {
	case frame.Binary && hidesControl(frame.Data):
		r.refuse("", errNotText)
	// With a key twice, the upstream might read another event than was checked.
	case !frame.Binary && (e.Type == "" || !frame.IsValid(e)):
		r.refuse("", errNotEvent)
	default:
		if fault := r.clientEvent(frame, e); fault != nil {
			r.refuse(e.Get("event_id").Str, fault)
		}
	}
}

// controlWords are in the type of every control event, unless an escape hides them.
var controlWords = []string{`"session.`, `"conversation.item.`, `"response.`, `\u00`}

// hidesControl reports whether an upstream that parses binary frames could read a
// control event in one. Without its zeros, UTF-16 and UTF-32 read as ASCII.
func hidesControl(data []byte) bool {
	const padding = "\x00 \t\r\n\uFEFF\uFFFD" // the last stands for the bytes of a wide byte-order mark
	if data = bytes.TrimLeft(data, padding); !bytes.HasPrefix(data, []byte("{")) {
		return false
	}
	text := strings.ReplaceAll(string(data), "\x00", "")
	return slices.ContainsFunc(controlWords, func(word string) bool { return strings.Contains(text, word) })
}

// control returns the rule for a type of event, or nil if vocerod has no say in it.
func (r *Relay) control(eventType string) func(realtime.Frame, realtime.Event) *messages.Fault {
	switch eventType {
	case "session.update":
		return r.updateSession
	case "conversation.item.create":
		return r.createItem
	case "conversation.item.truncate":
		return r.truncateItem
	case "conversation.item.delete":
		return r.deleteItem
	case "input_audio_buffer.commit":
		return r.commit
	case "response.create":
		return r.createResponse
	case "response.cancel":
		return r.cancelResponse
	case "vocero.approval.response":
		return r.decide
	default:
		return nil
	}
}

func (r *Relay) clientEvent(frame realtime.Frame, e realtime.Event) *messages.Fault {
	handle := r.control(e.Type)
	if handle == nil {
		r.pass(frame)
		return nil
	}
	item := e.Get("item")
	text := min(len(realtime.ItemText(item))+len(item.Get("output").Str), maxItemText)
	waits := !r.Live() && e.Type != "response.cancel" // and is counted when its time comes
	if !waits && !r.pace.AllowN(r.ports.Now(), 1+text/textPerEvent) {
		return errTooFast
	}
	if !r.Live() {
		return r.postpone(frame, e)
	}
	defer r.respondIfDue()
	return handle(frame, e)
}

// pass is the short path, for audio and all else that vocerod has no say in.
func (r *Relay) pass(frame realtime.Frame) {
	// An upstream that is full accepts the socket and only then says so.
	if !r.Live() || !r.up.greeted {
		r.backlog.keep(frame)
	}
	if r.Live() {
		r.forward(frame)
	}
}

// postpone keeps an event until there is an upstream, but interrupts now.
func (r *Relay) postpone(frame realtime.Frame, e realtime.Event) *messages.Fault {
	if e.Type == "response.cancel" {
		r.backlog.remove("response.create")
		r.interrupt(messages.Interrupt{}, false)
		return nil
	}
	if !r.backlog.keep(frame) {
		return errNoRoom
	}
	if e.Get("item.role").Str == "user" && len(r.open) > 0 {
		r.interrupt(messages.Interrupt{}, false)
	}
	return nil
}

func (r *Relay) createItem(frame realtime.Frame, e realtime.Event) *messages.Fault {
	item := e.Get("item")
	if fault := r.checkItem(item); fault != nil {
		return fault
	}
	id := strings.Clone(item.Get("id").Str)
	switch kind, author := item.Get("type").Str, messages.Author(strings.Clone(item.Get("role").Str)); {
	case kind == "function_call":
		r.clientCalls.add(strings.Clone(item.Get("call_id").Str))
	case kind == "function_call_output":
		r.resolve(messages.Resolve{CallID: item.Get("call_id").Str, Content: item.Get("output").Str})
	case author == messages.User:
		r.interrupt(messages.Spoke{}, true)
		r.up.userItems.add(id)
		fallthrough
	case author == messages.Assistant, author == messages.System:
		r.ports.ToConversation(messages.Said{ID: r.historyID(cmp.Or(id, r.newID(""))), Author: author, Text: realtime.ItemText(item)})
	}
	r.forward(frame)
	return nil
}

// checkItem refuses the items by which a client could pose as a tool.
func (r *Relay) checkItem(item gjson.Result) *messages.Fault {
	kind, text := item.Get("type").Str, realtime.ItemText(item)
	switch {
	case strings.HasPrefix(kind, "mcp_"):
		return forbidden("create MCP items")
	case isOwnID(item.Get("id").Str):
		return forbidden("use an id with " + ownTag + " in it")
	case kind == "function_call" && (!r.settings.clientOffers(item.Get("name").Str) || r.up.isServerCall(item.Get("call_id").Str)):
		return forbidden("create a call to a function that is not its own")
	case kind == "function_call_output" && !slices.Contains(r.clientCalls, item.Get("call_id").Str), marker.IsResult(text):
		return forbidden("answer a call that is not to its own function")
	case len(text)+len(item.Get("output").Str) > maxItemText:
		return messages.Faultf(messages.CodeTooLarge, "the item has more than %d bytes of text", maxItemText)
	case len(item.Get("id").Str)+len(item.Get("call_id").Str) > maxItemIDs:
		return messages.Faultf(messages.CodeTooLarge, "the item has more than %d bytes of ids", maxItemIDs)
	}
	return nil
}

func (r *Relay) deleteItem(frame realtime.Frame, e realtime.Event) *messages.Fault {
	id := e.ItemID
	if r.up.hides(id) {
		return forbidden("delete a server-side item")
	}
	if u := r.heard(id, 0); u != nil {
		r.ports.ToConversation(u.said())
	}
	r.forward(frame)
	return nil
}

func (r *Relay) truncateItem(frame realtime.Frame, e realtime.Event) *messages.Fault {
	if end := e.Get("audio_end_ms"); end.Type == gjson.Number {
		if u := r.heard(e.ItemID, end.Int()); u != nil {
			said := u.said()
			said.Truncated = u.heardMS < u.audioMS()
			r.ports.ToConversation(said)
		}
	}
	r.forward(frame)
	return nil
}

func (r *Relay) cancelResponse(frame realtime.Frame, e realtime.Event) *messages.Fault {
	if resp := r.up.response(e.ResponseID); resp != nil && resp.aside {
		r.cut(resp, false)
	} else {
		r.interrupt(messages.Interrupt{}, false)
	}
	r.forward(frame)
	return nil
}

func (r *Relay) decide(_ realtime.Frame, e realtime.Event) *messages.Fault {
	id, approve := e.Get("id").Str, e.Get("approve")
	if id == "" || !approve.IsBool() {
		return messages.Faultf(messages.CodeBadRequest, "an approval response needs an id, and approve as true or false")
	}
	r.ports.ToConversation(messages.Decide{ID: id, Approve: approve.Bool()})
	return nil
}

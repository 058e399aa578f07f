package relay

import (
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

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
	id := e.ResponseID
	if id == "" {
		id = e.Get("response.id").Str
	}
	var resp *response
	if id != "" {
		resp = r.up.named(id, e)
	} else {
		resp = r.unnamed(e)
	}
	if resp != nil {
		if resp.cut {
			resp.stirred = r.ports.Now()
		}
		return resp
	}

	resp = &response{id: strings.Clone(id), cue: r.cue, aside: e.Get("response.metadata." + asideTag).Exists()}
	if r.up.markers {
		resp.screen = &screen{}
	}
	r.up.responses.add(resp)
	if !resp.aside {
		r.begin(resp)
	}
	return resp
}

// named returns the response with an id, or nil for a new one. The active one may
// be learning its id only now.
func (u *upstream) named(id string, e realtime.Event) *response {
	active := u.active
	if active != nil && active.id == id {
		return active
	}
	resp := u.response(id)
	if resp == nil && active != nil && active.id == "" && (!active.cut || e.Type == "response.done") {
		active.id = strings.Clone(id)
		return active
	}
	return resp
}

// unnamed returns the response that an event without an id is about, or nil for
// a new one.
func (r *Relay) unnamed(e realtime.Event) *response {
	up, ends := r.up, e.Type == "response.done"
	awaited := up.asked != nil && up.asked.cue == r.cue
	switch active, last := up.active, up.ended; {
	case active == nil:
		if ends && last != nil && (e.Get("response").Raw == up.ending || (last.cue == r.cue && !awaited)) {
			return last // its end has come twice
		}
		return nil
	case !active.cut || ends:
		return active
	// Some upstreams never end a response that they were told to cancel.
	case e.Type == "response.created", awaited && r.ports.Now().Sub(active.stirred) >= patience:
		return nil
	default:
		return active
	}
}

func (r *Relay) begin(resp *response) {
	up := r.up
	up.active = resp
	if a := up.asked; a != nil {
		resp.cue, resp.asked, up.asked = a.cue, a.next, nil
		a.met = a.followsUp && a.clients == nil && up.unacked == ""
	}
	if resp.cue != r.cue {
		r.cut(resp, true) // it was asked for before the interruption
		return
	}
	r.ports.ToConversation(messages.Responding{Cue: resp.cue})
}

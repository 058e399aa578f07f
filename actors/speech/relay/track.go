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

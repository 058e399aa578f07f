// Package reasoning is the HTTP API for text conversations.
package reasoning

import (
	"net/http"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/login"
)

// An API serves the routes under /api that callers use.
type API struct {
	Directory *directory.Directory
	Guard     *web.Guard
	Drain     *web.Drain
	Cookies   *auth.Cookies
	// Loopback says that the server listens on loopback only.
	Loopback bool

	Login       *login.Client // nil without a login backend
	PublicLogin bool
}

// Register adds the routes.
func (a *API) Register(r *web.Router) {
	const current = "/api/conversations/current"
	r.Handle("POST /api/conversations", a.Drain.Admit(a.create))
	r.Handle("POST /api/reasoning", a.Drain.Admit(a.visit(a.limited(ask))))
	r.Handle("POST "+current+"/approvals/{id}", a.Drain.Admit(a.visit(a.limited(decide))))
	r.Handle("POST "+current+"/interrupt", a.visit(interrupt)) // at any moment, and any rate
	r.Handle("GET "+current, a.visit(a.limited(just(messages.Read{}))))
	r.Handle("DELETE "+current, a.visit(a.limited(just(messages.Delete{}))))
	r.Handle("/api/user/", func(http.ResponseWriter, *http.Request) error {
		return messages.Faultf(messages.CodeUseTools, "a caller's data is reached through the assistant's tools only")
	})
}

// A decoder turns an HTTP request from a caller into a request of their conversation.
type decoder func(http.ResponseWriter, *http.Request, messages.Caller) (messages.Request, error)

// visit opens the conversation that a request names, before anything else is
// looked at, and relays one request and its outputs.
func (a *API) visit(decode decoder) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		visit, err := a.Guard.Open(r, a.Directory, r.Header.Get(web.ConversationHeader), web.Bearer(r))
		if err != nil {
			return err
		}
		defer visit.Close()
		request, err := decode(w, r, visit.Caller)
		if err != nil {
			return err
		}
		feed := conversation.NewFeed()
		visit.Listener = feed
		visit.Send(request)
		return relay(r.Context(), w, feed, visit.ID)
	}
}

func (a *API) limited(decode decoder) decoder {
	return func(w http.ResponseWriter, r *http.Request, caller messages.Caller) (messages.Request, error) {
		if err := a.Guard.Limit(caller); err != nil {
			return nil, err
		}
		return decode(w, r, caller)
	}
}

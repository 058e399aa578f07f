// Package responses serves OpenAI's Responses API. Each request becomes one
// turn of a conversation that lasts only as long as the request does.
package responses

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/model"
	"github.com/vocerod/vocerod/upstream/store"
)

// API is the routes under /v1/responses and /v1/models.
type API struct {
	Models    model.Set
	Tools     *mcpserver.Toolbox
	Directory *directory.Directory
	Store     store.Responses
	Guard     *web.Guard
	Drain     *web.Drain
	// TurnTimeout is how long a response can be in progress.
	TurnTimeout time.Duration
	Log         zerolog.Logger
}

type handler func(http.ResponseWriter, *http.Request, messages.Caller) error

// Register adds the routes.
func (a *API) Register(router *web.Router) {
	router.HandleWith("POST /v1/responses", a.Drain.Admit(a.withCaller(a.create)), writeProblem)
	for pattern, h := range map[string]handler{
		"GET /v1/responses/{id}":             a.get,
		"DELETE /v1/responses/{id}":          a.delete,
		"GET /v1/responses/{id}/input_items": a.listInput,
		"GET /v1/models":                     a.listModels,
		"GET /v1/models/{name...}":           a.getModel,
	} {
		router.HandleWith(pattern, a.withCaller(h), writeProblem)
	}
}

func (a *API) withCaller(h handler) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		// LiteLLM's clients may keep Authorization for something else.
		bearer := cmp.Or(strings.TrimPrefix(r.Header.Get("X-Litellm-Api-Key"), "Bearer "), web.Bearer(r))
		caller, err := a.Guard.Caller(r, bearer, messages.MayConverse)
		if err != nil {
			return err
		}
		return h(w, r, caller)
	}
}

package operator

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
)

// An API serves the routes that need an operator's role.
type API struct {
	Source    Source
	Tree      *tree.Tree // this process's, for its metrics
	Directory *directory.Directory
	Tools     *mcpserver.Toolbox
	Guard     *web.Guard
	Log       zerolog.Logger
}

// Register adds the routes.
func (a *API) Register(r *web.Router) {
	const root = "/api/operator"
	r.Handle("GET "+root+"/actors", a.status(a.actors))
	r.Handle("GET "+root+"/summary", a.status(func(r *http.Request) (any, error) { return a.Source.Summary(r.Context()) }))
	r.Handle("GET "+root+"/servers", a.status(a.servers))
	r.Handle("GET "+root+"/conversations/{id}/timeline", a.status(a.timeline))
	r.Handle("POST "+root+"/servers/{id}/start", a.audited(messages.MayOperate, "start_server", a.start))
	r.Handle("POST "+root+"/servers/{id}/stop", a.audited(messages.MayOperate, "stop_server", a.stop))
	r.Handle("GET "+root+"/conversations/{id}/transcript", a.audited(messages.MayAdminister, "export_conversation", a.export))
	r.Handle("DELETE "+root+"/conversations/{id}", a.audited(messages.MayAdminister, "end_conversation", a.end))
	r.Handle("GET /metrics", a.only(messages.MayReadStatus, a.metrics()))
	r.Handle("GET /debug/pprof/{profile}", a.only(messages.MayAdminister, profile))
}

// only keeps a handler for the callers who have a permission.
func (a *API) only(need messages.Permission, h web.Handler) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if _, err := a.Guard.Caller(r, web.Bearer(r), need); err != nil {
			return err
		}
		return h(w, r)
	}
}

// status answers those who may read status with what read returns.
func (a *API) status(read func(*http.Request) (any, error)) web.Handler {
	return a.only(messages.MayReadStatus, func(w http.ResponseWriter, r *http.Request) error {
		value, err := read(r)
		if err == nil {
			web.WriteJSON(w, http.StatusOK, value)
		}
		return err
	})
}

func (a *API) actors(r *http.Request) (any, error) {
	params := r.URL.Query()
	q := tree.Query{View: tree.View(params.Get("view")), Kind: tree.Kind(params.Get("kind")), Limit: defaultLimit, Cursor: params.Get("cursor")}
	if q.Kind != "" && !slices.Contains(tree.Kinds, q.Kind) {
		return nil, messages.Faultf(messages.CodeBadRequest, "kind must be one of %v", tree.Kinds)
	}
	if text := params.Get("limit"); text != "" {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 1 {
			return nil, messages.Faultf(messages.CodeBadRequest, "limit must be a whole number, from 1")
		}
		q.Limit = min(limit, maxLimit)
	}
	return a.Source.Actors(r.Context(), q)
}

func (a *API) servers(r *http.Request) (any, error) {
	servers, err := a.Source.Servers(r.Context())
	return map[string]any{"servers": servers}, err
}

func (a *API) timeline(r *http.Request) (any, error) {
	turns, err := a.Source.Timeline(r.Context(), r.PathValue("id"))
	return map[string]any{"turns": turns}, err
}

// Package web is what vocerod's HTTP surfaces share: routes, errors, bodies,
// streams, and the checks on who is calling.
package web

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/messages"
)

// A Handler serves a request, or returns why not before it has written anything.
type Handler func(http.ResponseWriter, *http.Request) error

// A Router is a [http.ServeMux] whose every error is a JSON fault.
type Router struct {
	mux     *http.ServeMux
	log     zerolog.Logger
	methods map[string][]string // by path
}

// NewRouter returns a router without routes.
func NewRouter(log zerolog.Logger) *Router {
	r := &Router{mux: http.NewServeMux(), log: log, methods: map[string][]string{}}
	r.Handle("/", func(http.ResponseWriter, *http.Request) error {
		return messages.Faultf(messages.CodeNotFound, "no such route")
	})
	return r
}

// Handle adds a route, in the pattern syntax of [http.ServeMux].
func (r *Router) Handle(pattern string, h Handler) { r.HandleWith(pattern, h, WriteError) }

// HandleWith is [Router.Handle] for a route whose errors have another shape.
func (r *Router) HandleWith(pattern string, h Handler, writeError func(http.ResponseWriter, error)) {
	r.mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
		err := r.contain(h, w, req)
		if err == nil || req.Context().Err() != nil {
			return
		}
		if fault := messages.AsFault(err); fault == messages.ErrInternal {
			r.log.Error().Ctx(req.Context()).Err(err).Str("route", pattern).Msg("request_failed")
		} else {
			r.log.Debug().Ctx(req.Context()).Str("code", string(fault.Code)).Str("route", pattern).Msg("request_refused")
		}
		writeError(w, err)
	})

	method, path, hasMethod := strings.Cut(pattern, " ")
	if !hasMethod {
		return
	}
	if r.methods[path] == nil {
		r.HandleWith(path, func(w http.ResponseWriter, _ *http.Request) error {
			allowed := strings.Join(r.methods[path], ", ")
			w.Header().Set("Allow", allowed)
			return messages.Faultf(messages.CodeBadMethod, "this route takes %s", allowed)
		}, writeError)
	}
	r.methods[path] = append(r.methods[path], method)
}

// contain makes a handler's panic an error like any other, unless it is too late
// to answer with one.
func (r *Router) contain(h Handler, w http.ResponseWriter, req *http.Request) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		r.log.Error().Ctx(req.Context()).Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("request_crashed")
		if w.Header().Get("Content-Type") != "" {
			panic(http.ErrAbortHandler)
		}
		err = messages.ErrInternal
	}()
	return h(w, req)
}

var openAPIPath = strings.NewReplacer("{$}", "", "...}", "}")

// Routes returns the patterns that name a method, sorted, as OpenAPI spells them.
func (r *Router) Routes() []string {
	var routes []string
	for path, methods := range r.methods {
		for _, method := range methods {
			routes = append(routes, method+" "+openAPIPath.Replace(path))
		}
	}
	slices.Sort(routes)
	return routes
}

func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) { r.mux.ServeHTTP(w, req) }

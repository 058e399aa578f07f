// Package realtime is the websocket for voice calls, in the OpenAI Realtime
// protocol.
package realtime

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/actors/speech"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

const (
	path = "/v1/realtime"
	// keyProtocol carries a bearer for a browser, which cannot set a header.
	keyProtocol = "openai-insecure-api-key."
	// strictAgent is OpenAI's Agents SDK, which reports each unknown event as an error.
	strictAgent = "Agents/Python"
)

var (
	errNoSpeech  = messages.Faultf(messages.CodeUnavailable, "no speech upstream is configured; set speech.url")
	errBypass    = messages.Faultf(messages.CodeUnavailable, "speech.public_url must be this server's own %s, not the speech upstream's", path)
	errNoUpgrade = messages.Faultf(messages.CodeBadRequest, "this route is a websocket")
)

// An API serves voice calls.
type API struct {
	Switchboard *speech.Switchboard
	Directory   *directory.Directory
	Guard       *web.Guard
	Drain       *web.Drain
}

// Register adds the routes.
func (a *API) Register(r *web.Router) {
	r.Handle("GET "+path, a.Drain.AdmitLasting(a.call))
	r.Handle("GET /api/config", a.config)
}

// call returns after the handshake, which frees the request and its deep stack.
func (a *API) call(w http.ResponseWriter, r *http.Request) (serve func(), err error) {
	visit, err := a.open(r)
	if err != nil {
		return nil, err
	}
	w.Header().Set(web.ConversationHeader, visit.ID)
	// Origins have been checked, as for every other route.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"realtime"}, InsecureSkipVerify: true})
	if err != nil {
		visit.Close()
		return nil, nil //nolint:nilerr // Accept has answered
	}
	return a.Switchboard.Answer(conn, visit, strings.HasPrefix(r.UserAgent(), strictAgent)), nil
}

// open finds the conversation that a handshake names, or makes one.
func (a *API) open(r *http.Request) (*directory.Visit, error) {
	bearer, id := cmp.Or(web.Bearer(r), offeredKey(r)), r.URL.Query().Get("conversation_id")
	if id != "" {
		visit, err := a.Guard.Open(r, a.Directory, id, bearer)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(a.Guard.Limit(visit.Caller), a.canServe(r)); err != nil {
			visit.Close()
			return nil, err
		}
		return visit, nil
	}

	caller, err := a.Guard.Caller(r, bearer, messages.MayConverse)
	if err = cmp.Or(err, a.canServe(r)); err != nil {
		return nil, err
	}
	// A handshake can hand out no token, so the key or JWT is the proof.
	proof := web.IdentityProof(caller.Principal)
	if id, err = a.Directory.Create(r.Context(), caller, proof); err != nil {
		return nil, err
	}
	return a.Directory.Open(r.Context(), id, proof)
}

func (a *API) canServe(r *http.Request) error {
	switch {
	case !strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		return errNoUpgrade
	case a.Switchboard.Config.URL == "":
		return errNoSpeech
	default:
		return nil
	}
}

func offeredKey(r *http.Request) string {
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if key, found := strings.CutPrefix(strings.TrimSpace(protocol), keyProtocol); found {
			return key
		}
	}
	return ""
}

// config tells a browser where to call, unless that would skip the relay and so
// the prompt, the tools and the marker screen.
func (a *API) config(w http.ResponseWriter, _ *http.Request) error {
	cfg := a.Switchboard.Config
	public, err := url.Parse(cfg.PublicURL)
	if err != nil || !strings.HasSuffix(public.Path, path) || sameAddress(public, cfg.URL) {
		return errBypass
	}
	for _, fallback := range cfg.Fallbacks {
		if sameAddress(public, fallback.URL) {
			return errBypass
		}
	}
	web.WriteJSON(w, http.StatusOK, map[string]string{"realtimeUrl": cfg.PublicURL})
	return nil
}

func sameAddress(public *url.URL, upstream string) bool {
	u, err := url.Parse(upstream)
	return err == nil && public.Host != "" && address(public) == address(u)
}

func address(u *url.URL) string {
	host, port := strings.ToLower(u.Hostname()), "80"
	if host == "localhost" || host == "::1" {
		host = "127.0.0.1"
	}
	if u.Scheme == "wss" || u.Scheme == "https" {
		port = "443"
	}
	return host + ":" + cmp.Or(u.Port(), port)
}

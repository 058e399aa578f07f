// Package demo is the world that `vocerod demo` runs in: what a team would
// bring of its own. That is a login backend, an MCP server whose data differs by
// caller, and a stand-in for a model. The runtime does not depend on it.
package demo

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// A Caller is a customer whom the login backend knows.
type Caller struct{ ID, Name, Phone string }

// Callers lists them all.
var Callers = []Caller{
	{"alice", "Alice", "+56000000001"},
	{"bob", "Bob", "+56000000002"},
}

// Login returns the body that logs the caller in.
func (c Caller) Login() string { return fmt.Sprintf(`{"phoneNumber":%q}`, c.Phone) }

// A Backend serves the example on a loopback port of its own.
type Backend struct {
	url      string
	key      string // what the login backend demands of vocerod
	accounts []*account
	server   *http.Server
}

// Start starts a backend with fresh data.
func Start() (*Backend, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &Backend{url: "http://" + listener.Addr().String(), key: rand.Text()}
	for _, caller := range Callers {
		b.accounts = append(b.accounts, newAccount(caller))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", b.login)
	mux.HandleFunc("/mcp", b.serveTools)
	mux.HandleFunc("POST /v1/chat/completions", serveStandIn)
	b.server = &http.Server{Handler: http.MaxBytesHandler(mux, 8<<20), ReadHeaderTimeout: 10 * time.Second}
	go b.server.Serve(listener) //nolint:errcheck // it ends with Close
	return b, nil
}

// Close stops the backend.
func (b *Backend) Close() error { return b.server.Close() }

const configText = `
prompt: >-
  You help callers with their business reports. Look them up with your tools,
  never guess a figure, and answer in a sentence or two that can be read aloud.
models:
  default: {base_url: %[1]s/v1, model: stand-in}
auth:
  api_keys: [{key: %[3]s, id: demo, name: Demo, roles: [admin]}]
  login: {url: %[1]s/login, headers: {X-Key: %[2]s}}
mcp_servers:
  reports:
    endpoint: %[1]s/mcp
    credential: caller
    tools: {finish_list: [add_note], approval_list: [share_report]}
limits: {drain_timeout_s: 2}
`

// Config points vocerod at the backend, with the stand-in as its model.
func (b *Backend) Config(adminKey messages.Secret) (*config.Config, error) {
	return config.Parse("demo", fmt.Appendf(nil, configText, b.url, b.key, adminKey.Reveal()))
}

func (b *Backend) login(w http.ResponseWriter, r *http.Request) {
	var body struct{ PhoneNumber string }
	err := json.NewDecoder(r.Body).Decode(&body)
	i := slices.IndexFunc(b.accounts, func(a *account) bool { return a.Phone == body.PhoneNumber })
	if err != nil || i < 0 || r.Header.Get("X-Key") != b.key {
		http.Error(w, "unknown caller", http.StatusUnauthorized)
		return
	}
	a := b.accounts[i]
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"sessionToken": a.token, "user": object{"id": a.ID, "name": a.Name}})
}

// serveTools lets the bearer alone decide whose reports the tools see.
func (b *Backend) serveTools(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(b.accounts, func(a *account) bool { return r.Header.Get("Authorization") == "Bearer "+a.token })
	if i < 0 {
		http.Error(w, "unknown token", http.StatusUnauthorized)
		return
	}
	b.accounts[i].tools.ServeHTTP(w, r)
}

type object = map[string]any

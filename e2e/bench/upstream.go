//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// upstreams serves every fake that stands behind a peer. They keep no state and
// take no time to think. Each answer is made from its request, so that a load
// can tell its own answer from anyone else's.
func upstreams() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", serveLogin)
	mux.HandleFunc("POST /v1/chat/completions", serveChat)
	mux.HandleFunc("POST /v1/responses", serveResponses)
	mux.HandleFunc("POST /v1/messages", serveAnthropic)
	mux.HandleFunc("GET /v1/realtime", serveSpeech)
	served := map[string]bool{}
	for _, s := range scenarios {
		if path := s.toolset.path(); !served[path] {
			mux.Handle(path, s.toolset.server())
			served[path] = true
		}
	}
	return mux
}

func tokenOf(caller string) string { return "token-" + caller }

func serveLogin(w http.ResponseWriter, r *http.Request) {
	id := readJSON(r).Get("phoneNumber").Str
	writeJSON(w, fmt.Sprintf(`{"sessionToken":%q,"user":{"id":%q,"name":"Caller"}}`, tokenOf(id), id))
}

func readJSON(r *http.Request) gjson.Result {
	var body strings.Builder
	body.Grow(int(max(0, r.ContentLength)))
	_, _ = io.CopyBuffer(&body, r.Body, make([]byte, 4096)) // a cut request gets a wrong answer, which its load reports
	return gjson.Parse(body.String())
}

func writeJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body)
}

// writeEvent sends an event by itself, as a model does. Its name may be empty.
func writeEvent(w http.ResponseWriter, name, data string) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		name = "event: " + name + "\n"
	}
	_, _ = io.WriteString(w, name+"data: "+data+"\n\n")
	_ = http.NewResponseController(w).Flush()
}

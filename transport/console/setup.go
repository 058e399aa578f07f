package console

import (
	"net/http"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

// A Setup is what the page is told before anyone has signed in.
type Setup struct {
	Voice       bool  `json:"voice"` // there is a speech upstream
	Login       bool  `json:"login"` // there is a login backend
	PublicLogin bool  `json:"publicLogin"`
	Demo        *Demo `json:"-"` // nil but in `vocerod demo`
}

// A Demo lets the page skip signing in.
type Demo struct {
	Key      messages.Secret `json:"-"` // empty if the page must have it from its link
	Callers  []Caller        `json:"callers"`
	Examples []string        `json:"examples"`
}

// A Caller is someone whom the demo's page can talk as.
type Caller struct {
	Name  string `json:"name"`
	Login string `json:"login"` // the body that logs them in
}

func (s Setup) serve(w http.ResponseWriter, r *http.Request) error {
	answer := struct {
		Setup
		*Demo
		Key string `json:"key,omitempty"`
	}{Setup: s, Demo: s.Demo}
	if s.Demo != nil && fromOwnPage(r) {
		answer.Key = s.Demo.Key.Reveal()
	}
	web.WriteJSON(w, http.StatusOK, answer)
	return nil
}

// fromOwnPage reports whether a browser on this machine sent r from the console.
// A site that has pointed its own name at this machine is of the same origin, but
// cannot hide that name. A proxy or tunnel that says so is not this machine.
func fromOwnPage(r *http.Request) bool {
	proxied := r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != ""
	return !proxied && web.IsLoopback(r.RemoteAddr) && web.IsLoopback(r.Host) && r.Header.Get("Origin") == "http://"+r.Host
}

package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

var errOrigin = messages.Faultf(messages.CodeForbidden, "this Origin is not allowed; add it to auth.allowed_origins")

// CheckOrigin refuses writes and websockets from pages of foreign origins, and
// lets the pages of allowed ones read the answers.
func (g *Guard) CheckOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		switch {
		case origin == "" || sameOrigin(origin, r):
		case slices.ContainsFunc(*g.origins.Load(), func(a string) bool { return strings.EqualFold(a, origin) }):
			h := w.Header()
			h.Set("Vary", "Origin")
			h.Set("Access-Control-Allow-Origin", origin)
			h.Set("Access-Control-Allow-Credentials", "true")
			h.Set("Access-Control-Expose-Headers", "Retry-After, Mcp-Session-Id, X-Request-Id")
			if method := r.Header.Get("Access-Control-Request-Method"); method != "" && r.Method == http.MethodOptions {
				h.Set("Access-Control-Allow-Methods", method)
				h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
				h.Set("Access-Control-Max-Age", "600")
				w.WriteHeader(http.StatusNoContent)
				return
			}
		case (r.Method != http.MethodGet && r.Method != http.MethodHead) || r.Header.Get("Upgrade") != "":
			WriteError(w, errOrigin)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// sameOrigin ignores the scheme, which a proxy in front may have changed.
func sameOrigin(origin string, r *http.Request) bool {
	u, err := url.Parse(origin)
	return err == nil && u.Host != "" && strings.EqualFold(u.Host, r.Host) && !mayBeRebound(u, r)
}

// mayBeRebound reports whether a page could be a stranger's whose name now
// resolves to loopback. It then agrees with the Host header, but has no TLS.
func mayBeRebound(origin *url.URL, r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !local.IP.IsLoopback() || origin.Scheme == "https" {
		return false
	}
	name := strings.ToLower(origin.Hostname())
	return net.ParseIP(name) == nil && !strings.HasSuffix("."+name, ".localhost")
}

// IsLoopback reports whether a host, with or without a port, names this machine
// whatever DNS says.
func IsLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}

package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/transport/console"
	"github.com/vocerod/vocerod/transport/web"
)

func do(setup console.Setup, r *http.Request) *httptest.ResponseRecorder {
	router, w := web.NewRouter(zerolog.Nop()), httptest.NewRecorder()
	setup.Register(router)
	router.ServeHTTP(w, r)
	return w
}

func TestOnlyTheDemosOwnPageGetsTheKey(t *testing.T) {
	const key, local = "the-admin-key", "127.0.0.1:50000"
	demo := console.Setup{Demo: &console.Demo{Key: key}}
	for name, c := range map[string]struct {
		setup                     console.Setup
		peer, host, origin, proxy string
		gets                      bool
	}{
		"by address":     {demo, local, "127.0.0.1:8080", "http://127.0.0.1:8080", "", true},
		"by localhost":   {demo, local, "localhost:8080", "http://localhost:8080", "", true},
		"not the demo":   {console.Setup{}, local, "127.0.0.1:8080", "http://127.0.0.1:8080", "", false},
		"a foreign page": {demo, local, "127.0.0.1:8080", "https://example.com", "", false},
		"another port":   {demo, local, "127.0.0.1:8080", "http://127.0.0.1:3000", "", false},
		"a sandbox":      {demo, local, "127.0.0.1:8080", "null", "", false},
		"no page":        {demo, local, "127.0.0.1:8080", "", "", false},
		"DNS rebinding":  {demo, local, "example.com:8080", "http://example.com:8080", "", false},
		"a like name":    {demo, local, "localhost.example.com", "http://localhost.example.com", "", false},
		"a far peer":     {demo, "192.0.2.1:50000", "127.0.0.1:8080", "http://127.0.0.1:8080", "", false},
		"a proxy":        {demo, local, "127.0.0.1:8080", "http://127.0.0.1:8080", "192.0.2.1", false},
	} {
		r := httptest.NewRequest(http.MethodPost, "/api/console", nil)
		r.RemoteAddr, r.Host = c.peer, c.host
		r.Header.Set("Origin", c.origin)
		r.Header.Set("X-Forwarded-For", c.proxy)
		w := do(c.setup, r)
		if got := strings.Contains(w.Body.String(), `"key"`) && strings.Contains(w.Body.String(), key); w.Code != http.StatusOK || got != c.gets {
			t.Errorf("%s: got %d %s", name, w.Code, w.Body)
		}
	}
}

func TestFiles(t *testing.T) {
	for path, contentType := range map[string]string{
		"/":                       "text/html",
		"/console/voice/call.js":  "text/javascript",
		"/console/style/base.css": "text/css",
		"/console/icon.svg":       "image/svg+xml",
	} {
		r := httptest.NewRequest(http.MethodGet, path, nil)
		h := do(console.Setup{}, r).Header()
		if !strings.HasPrefix(h.Get("Content-Type"), contentType) || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has the headers %v", path, h)
		}
		r.Header.Set("If-None-Match", h.Get("ETag"))
		if w := do(console.Setup{}, r); w.Code != http.StatusNotModified {
			t.Errorf("%s again: got %d", path, w.Code)
		}
	}
	for _, path := range []string{"/index.html", "/console/", "/console/voice", "/console/%2e%2e/console.go"} {
		if w := do(console.Setup{}, httptest.NewRequest(http.MethodGet, path, nil)); w.Code != http.StatusNotFound {
			t.Errorf("%s: got %d", path, w.Code)
		}
	}
}

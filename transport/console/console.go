// Package console serves the page at /, where people talk to the assistant and
// watch the server. The page is a client of the public API like any other, and
// has no powers but those of the key that it is given.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

//go:embed assets
var assets embed.FS

// policy lets the page reach this server alone. Trusted Types with no policy
// make the browser refuse any string as markup, so text can only stay text.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes are fixed here because package mime asks the operating system,
// and some call JavaScript text/plain, which no browser will run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Register adds the routes.
func (s Setup) Register(r *web.Router) {
	r.Handle("GET /{$}", func(w http.ResponseWriter, r *http.Request) error { return serveAsset(w, r, "index.html") })
	r.Handle("GET /console/{file...}", func(w http.ResponseWriter, r *http.Request) error {
		return serveAsset(w, r, r.PathValue("file"))
	})
	r.Handle("POST /api/console", s.serve)
}

func serveAsset(w http.ResponseWriter, r *http.Request, name string) error {
	content, err := fs.ReadFile(assets, "assets/"+name)
	if err != nil {
		return messages.Faultf(messages.CodeNotFound, "the console has no such file")
	}
	h := w.Header()
	h.Set("Content-Type", contentTypes[path.Ext(name)])
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-cache") // ask each time, so that an upgrade never mixes versions
	h.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	web.AllowWrite(w)
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

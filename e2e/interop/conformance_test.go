//go:build interop

package interop

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// The suite calls tools by name. The Go SDK's fixture has them, so that what
// passes here has gone through vocerod's client as well as its front door.
const fixture = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"

func TestConformance(t *testing.T) {
	t.Parallel()
	server := filepath.Join(t.TempDir(), "fixture")
	output(t, exec.CommandContext(t.Context(), "go", "build", "-o", server, fixture))
	// The suite runs these without counting them.
	for revision, uncounted := range map[string][]string{
		"2025-11-25": {"✓ server-session-lifecycle", "✓ json-schema-2020-12"},
		"2026-07-28": {"✓ http-header-validation", "✓ http-custom-header-server-validation", "✓ json-schema-2020-12"},
	} {
		run(t, revision, func(t *testing.T) {
			v := harness.Serve(t, child("fixture", server))
			report := output(t, command(t, "conformance", "server", "--url", withKey(t, v)+"/mcp",
				"--requirements", revision, "--expected-failures", "testdata/conformance-"+revision+".yaml"))
			_, summary, _ := strings.Cut(report, "=== SUMMARY ===")
			t.Log(summary)
			harness.Contains(t, "the summary", summary, uncounted...)
		})
	}
}

// withKey returns a URL for v that adds an API key, as the suite cannot send one.
func withKey(t *testing.T, v *harness.Server) string {
	target, err := url.Parse(v.URL)
	must(t, err)
	proxy := &httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+harness.AppKey)
	}}
	return fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		// Or an early answer closes the request's body under the proxy, which then hangs up.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}

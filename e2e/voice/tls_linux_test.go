package voice

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// As at a real provider, one host has the model on HTTP/2 and speech on wss.
func TestUpstreamsBehindTLS(t *testing.T) {
	t.Parallel()
	model, speech := fake.NewModel(t), fake.NewSpeech(t, ga)
	var protocols sync.Map
	front := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		upstream, name := model.URL, "model"
		if r.In.Header.Get("Upgrade") != "" {
			upstream, name = speech.URL, "speech"
		}
		protocols.Store(name, r.In.Proto)
		behind, _ := url.Parse(upstream)
		r.Out.URL.Scheme, r.Out.URL.Host = "http", behind.Host
	}})
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	harness.Equal(t, "error", os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600), nil)
	l := &line{t: t, Server: harness.ServeWith(t, []string{"SSL_CERT_FILE=" + roots}, model.Config(),
		fmt.Sprintf(`{models: {default: {base_url: "https://%s/v1"}}, speech: {url: "wss://%[1]s/v1/realtime"}}`, front.Listener.Addr()))}

	c, long := l.Converse(harness.AppKey), strings.Repeat("word ", 20_000)+"end"
	model.Script(fake.Say(long))
	c.Say("Hello").Answers(long)
	l.caller, l.up = c.Dial(), speech.Session()
	l.answer(l.ask("Again"), "Short.", long)
	l.heard("Short.", long)
	for name, want := range map[string]string{"model": "HTTP/2.0", "speech": "HTTP/1.1"} {
		got, _ := protocols.Load(name)
		harness.Equal[any](t, "the protocol of the "+name, got, want)
	}
}

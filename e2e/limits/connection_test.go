//go:build linux && !race

package limits

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestIdleConnectionsKeepNobodyOut(t *testing.T) {
	each(t, map[string]string{
		"silent":            "",
		"kept alive":        "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
		"with half a head":  "GET /healthz HTTP/1.1\r\n",
		"with a body to be": "POST /api/reasoning HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n",
	}, func(t *testing.T, sent string) {
		const most, descriptors = 16, 128
		r := newRig(t, "limits: {max_connections: 16}")
		gate := fake.NewGate(t)
		r.model.Script(fake.Say("Still here.").Held(gate))
		c := r.converse()
		turn := c.Begin("Hold on")
		gate.Reached()
		r.Limit(unix.RLIMIT_NOFILE, descriptors)

		closed := make(chan error, 2*descriptors)
		for n := range cap(closed) {
			conn, err := net.Dial("tcp", strings.TrimPrefix(r.URL, "http://"))
			harness.Equal(t, "error", err, nil)
			t.Cleanup(func() { _ = conn.Close() })
			_, _ = io.WriteString(conn, sent) // it may have been closed already
			go func() {
				_, err := io.Copy(io.Discard, conn)
				closed <- err
			}()
			if n >= most {
				_ = await.Receive(t, "an older connection to be closed", closed) // with or without a reset
			}
		}
		r.AwaitLog("closing_idle_connections")
		harness.Lacks(t, "the log", r.Log(), "too many open files")
		gate.Open()
		turn.Wait().Answers("Still here.")

		// Connections of the crowd may still be coming back to wait, and push this one out.
		newcomer := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
		await.Until(t, "a newcomer to be served", func() bool {
			resp, err := newcomer.Get(r.URL + "/readyz")
			return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
		})
	})
}

func TestWorkUnderWay(t *testing.T) {
	t.Parallel()
	const most = 8
	r := newRig(t, "limits: {max_connections: 8}")
	var conversations []*harness.Conversation
	for range most + 1 {
		conversations = append(conversations, r.converse())
	}
	var turns []*harness.Pending
	for _, c := range conversations[:most] {
		gate := fake.NewGate(t)
		r.model.Script(fake.Say("Never").Held(gate))
		turns = append(turns, c.Begin("Hold on"))
		gate.Reached()
	}

	late := conversations[most]
	refused := late.Say("Me too").Fails(http.StatusServiceUnavailable, "unavailable", "limits.max_connections")
	harness.Equal(t, "Retry-After", refused.Header.Get("Retry-After"), "1")
	r.Do("GET /readyz", "").Is(http.StatusOK)
	conversations[0].Interrupt()
	turns[0].Wait().Fails(http.StatusConflict, "interrupted")
	late.Say("Me too").Answers("Fine.")
}

func TestACallIsWorkUnderWayUntilItEnds(t *testing.T) {
	t.Parallel()
	r := newRig(t, "limits: {max_connections: 1}", fake.NewSpeech(t, fake.Dialect{}).Config())
	c := r.converse()
	query, proof := "?conversation_id="+c.ID, c.Proof()
	var call *harness.Call
	admitted := func() bool { call = r.Handshake(query, proof); return call.Status == http.StatusSwitchingProtocols }
	await.Until(t, "the login to make room", admitted)
	go call.Read(nil)
	call.Until("session.created")
	harness.Equal(t, "a second call", r.Handshake(query, proof).Status, http.StatusServiceUnavailable)
	call.Drop()
	await.Until(t, "the call to make room", admitted)
}

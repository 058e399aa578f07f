//go:build unix

package storage

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/postgres"
)

func TestAStoppedDatabase(t *testing.T) {
	t.Parallel()
	pg := postgres.For(t)
	d := newDesk(t, secretKey).serve(storeAt(newDatabase(t, pg)))
	d.outlast(func() { must(t, pg.Stop()) }, func() { must(t, pg.Start()) })

	d.Stop()
	must(t, pg.Stop())
	p, code := harness.Run(t, "serve", "--config", d.ConfigPath)
	harness.Equal(t, "the exit code of a start without it", code, 1)
	harness.Contains(t, "the error", p.Log(), "store.url")
	harness.Lacks(t, "the error", p.Log(), postgres.Password)
}

func aHungDatabase(t *testing.T, pg *postgres.Server) {
	var hang sync.RWMutex
	d := newDesk(t, secretKey).serve(storeAt(relay(t, newDatabase(t, pg), &hang)))
	d.outlast(hang.Lock, hang.Unlock)
}

// outlast takes the server through an outage, with requests of each kind under way.
func (d *desk) outlast(begin, end func()) {
	t := d.t
	cold := d.Converse(harness.AppKey)
	cold.Say("Before").Answers("Before")
	chain := idOf(d.respond(`"input":"Before"`))
	d.Restart()

	replies := fake.NewGate(t)
	answering, paying := d.Converse(harness.AppKey), d.Converse(harness.AppKey)
	d.model.Script(fake.Say("Unstored").Held(replies), fake.Call("pay", payment).Held(replies), fake.Say("Unstored").Held(replies))
	key := harness.Bearer(harness.AppKey)
	requests := []*harness.Pending{answering.Begin("Answer")}
	replies.Reached()
	requests = append(requests, paying.Begin("Pay"))
	replies.Reached()
	requests = append(requests, d.Go("POST /v1/responses", `{"input":"Answer"}`, key))
	replies.Reached()

	begin()
	replies.Open()
	requests = append(requests,
		cold.Begin("During"),
		d.Go("POST /api/conversations", "", key),
		d.Go("POST /v1/responses", `{"input":"During",`+after(chain)+"}", key),
		d.Go("GET /v1/responses/"+chain, "", key),
		d.Go("DELETE /v1/responses/resp_0", "", key),
		d.Go("GET /readyz", ""),
	)
	for _, request := range requests {
		request.Wait().Fails(http.StatusServiceUnavailable, "unavailable")
	}
	d.Do("GET /healthz", "").Is(200)

	end()
	// A write that timed out may land now, and cost its conversation one more 503.
	for _, c := range []*harness.Conversation{cold, answering, paying} {
		await.Until(t, "a turn to be answered", func() bool { return c.Say("After").Status == 200 })
	}
	await.Until(t, "readiness", d.Ready)
	d.respond(`"input":"After"`, after(chain)).Is(200)
	d.modelSaw("user: Before", "assistant: Before", "user: After")
	harness.Equal(t, "the calls that ran", d.tools.Ran(), nil)
	harness.Contains(t, "the log", d.Log(), "store_failed")
	harness.Lacks(t, "the log", d.Log(), postgres.Password)

	d.Kill()
	d.Restart()
	harness.Equal(t, "the first turn", cold.History()[:2], []string{"user: Before", "assistant: Before"})
	for _, c := range []*harness.Conversation{cold, answering, paying} {
		harness.Equal(t, "the last turn is kept", slices.Contains(c.History(), "assistant: After"), true)
	}
}

// relay returns another URL for a database. While hang is locked, connections
// stay open and their bytes wait.
func relay(t *testing.T, database string, hang *sync.RWMutex) string {
	u, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pump := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(heldWriter{to, hang}, from)
	}
	go func(address string) {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			go pump(client, server)
			go pump(server, client)
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	return u.String()
}

type heldWriter struct {
	io.Writer
	hang *sync.RWMutex
}

func (w heldWriter) Write(b []byte) (int, error) {
	w.hang.RLock()
	defer w.hang.RUnlock()
	return w.Writer.Write(b)
}

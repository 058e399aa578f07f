//go:build linux

package chaos

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const memoryCap = 768 << 20

func TestAFloodHurtsNobodyElse(t *testing.T) {
	t.Parallel()
	w, crowd := newWorld(t), newCrowd(1)
	w.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
		if _, text := r.Latest(); strings.HasSuffix(text, "flood") {
			return fake.Say("Enough.")
		}
		return reply(r)
	})
	s := w.serve()
	s.CapMemory(memoryCap)
	bystanders := crowd.start(t, s)

	flooder := &caller{name: "flooder", surface: "voice", url: s.URL}
	harness.Equal(t, "error", flooder.work(t.Context()), nil)
	defer flooder.hangUp()
	ctx, cancel := context.WithTimeout(t.Context(), await.Patience)
	defer cancel()
	var flood sync.WaitGroup
	var turn atomic.Int64
	for range 300 { // more than a conversation admits at once
		flood.Go(func() {
			for range 5 {
				n := harness.Turn(int(turn.Add(1)))
				_, turnErr := flooder.do(ctx, "POST /api/reasoning", `{"transcript":"flood"}`, n)
				_, interruptErr := flooder.do(ctx, "POST /api/conversations/current/interrupt", "", n)
				for _, err := range []error{turnErr, interruptErr} {
					if r, _ := err.(refusal); err != nil && r.status != http.StatusConflict && r.status != http.StatusTooManyRequests { //nolint:errorlint // do wraps nothing
						t.Errorf("the flooder got %v", err)
					}
				}
			}
		})
	}
	flood.Go(func() { // until it is dropped, for it reads none of its errors
		// An error repeats the event's id, so a long one fills the buffers in good time.
		stop := `{"type":"response.cancel","event_id":"` + strings.Repeat("x", 4<<10) + `"}`
		for frames := []string{stop, "not JSON"}; ; frames[0], frames[1] = frames[1], frames[0] {
			if flooder.socket.Write(ctx, websocket.MessageText, []byte(frames[0])) != nil {
				return
			}
		}
	})
	bystanders.goesOn()
	flood.Wait()
	await.Until(t, "the flooder to be dropped", func() bool { return s.Logged("reason", "client_not_reading") != nil })
	bystanders.endsWell()
	w.audit(s, crowd)
}

func TestAClientThatNeverReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	w, crowd := newWorld(t), newCrowd(1)
	var asked atomic.Int64
	w.model.Otherwise(func(r fake.ModelRequest) fake.Reply {
		if _, text := r.Latest(); text == "lecture" {
			asked.Add(1)
			return fake.Say(strings.Repeat("<", 1<<20), strings.Repeat("<", 1<<20)) // which JSON makes six times as long
		}
		return reply(r)
	})
	s := w.serve(fake.NewRawTools(t, "raw", "application/json", fake.OrderTool))
	s.CapMemory(memoryCap)
	bystanders := crowd.start(t, s)

	c := s.Converse(harness.AppKey)
	for _, request := range [][]string{
		{"/api/reasoning", `{"transcript":"lecture"}`, c.Proof(), "X-Vocero-Conversation: " + c.ID, harness.Turn(1), harness.Streamed},
		{"/v1/responses", `{"input":"lecture","stream":true}`, harness.Bearer(harness.AppKey)},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"order","arguments":{"pad":15000000}}}`, harness.Bearer(harness.AppKey)},
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		harness.Equal(t, "error", err, nil)
		defer conn.Close()
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%s\r\n\r\n%s",
			request[0], len(request[1]), strings.Join(request[2:], "\r\n"), request[1])
	}
	await.Until(t, "the lectures", func() bool { return asked.Load() == 2 && s.Logged("tool", "order") != nil })
	bystanders.goesOn()
	c.At(2).Say("next").Answers(done("next"))
	bystanders.endsWell()
	w.audit(s, crowd)
	if *cycles >= 1000 { // a full run has the time to wait for the deadline on writes
		await.Until(t, "the server to hang up", func() bool {
			stacks := s.Do("GET /debug/pprof/goroutine?debug=1", "", harness.Bearer(harness.AdminKey)).Is(http.StatusOK).Body
			return !strings.Contains(stacks, "waitWrite")
		})
	}
}

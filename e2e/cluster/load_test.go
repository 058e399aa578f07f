//go:build cluster

package cluster

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	callerCount = 24
	// pace is a caller's pause between requests, which bounds the load.
	pace = 100 * time.Millisecond
)

// A load is callers who keep taking turns, each of which books something,
// through a balancer that picks any node for each request.
type load struct {
	*fleet
	callers []*caller
	quiet   []*caller // whose turns the test takes itself
	client  *http.Client
	stop    func()

	mu       sync.Mutex
	rotation []string       // the URLs that the balancer picks from
	failures map[string]int // of turns, by what the caller was told
}

type caller struct {
	*harness.Conversation
	answered []string // what it said in the turns that were answered
	count    atomic.Int64
}

func (f *fleet) startLoad() *load {
	l := &load{fleet: f, failures: map[string]int{}}
	l.client = &http.Client{Timeout: await.Patience, Transport: &http.Transport{MaxIdleConnsPerHost: callerCount}}
	l.balance(f.alive()...)
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	l.stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(l.stop)
	for range callerCount {
		c := &caller{Conversation: f.login()}
		l.callers = append(l.callers, c)
		running.Go(func() { l.converse(ctx, c) })
	}
	l.awaitAnswers(3)
	return l
}

func (l *load) balance(nodes ...*node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rotation = nil
	for _, n := range nodes {
		l.rotation = append(l.rotation, n.URL)
	}
}

func (l *load) without(n *node) {
	l.balance(slices.DeleteFunc(l.alive(), func(m *node) bool { return m == n })...)
}

// hosts returns the address of each caller's host.
func (l *load) hosts() (addresses []string) {
	for _, c := range l.callers {
		addresses = append(addresses, l.hostOf(c.Conversation))
	}
	return addresses
}

// converse sends a turn again under the same number until it has been taken, as
// a client should.
func (l *load) converse(ctx context.Context, c *caller) {
	for turn := 1; ctx.Err() == nil; time.Sleep(pace) {
		text := fmt.Sprintf("%s %06d", c.ID, turn)
		status, body := l.send(c, "POST /api/reasoning", fmt.Sprintf(`{"transcript":%q}`, text), harness.Turn(turn))
		code := body.Get("error.code").Str
		switch {
		case status == http.StatusOK && body.Get("answer").Str == booked(text):
			c.answered = append(c.answered, text)
			c.count.Add(1)
			if turn++; turn%4 == 0 {
				if status, state := l.send(c, "GET /api/conversations/current", ""); status == http.StatusOK {
					l.checkHistory(c, state)
				}
			}
			continue
		case code == "stale_turn":
			turn++
		case status != 0 && code != "unavailable":
			l.t.Errorf("turn %s: got %d %s", text, status, body.Raw)
		}
		l.mu.Lock()
		l.failures[fmt.Sprint(status, " ", code)]++
		l.mu.Unlock()
	}
}

// send returns the status 0 if no answer came. As a balancer does, it tries
// another node if one refuses the request because it is draining.
func (l *load) send(c *caller, route, body string, headers ...string) (int, gjson.Result) {
	l.mu.Lock()
	url := l.rotation[rand.N(len(l.rotation))]
	l.mu.Unlock()
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, url+path, strings.NewReader(body))
	request.Header = harness.Headers(append(headers, c.Proof(), "X-Vocero-Conversation: "+c.ID, "Content-Type: application/json")...)
	response, err := l.client.Do(request)
	if err != nil {
		return 0, gjson.Result{}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, gjson.Result{}
	}
	if response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "" {
		time.Sleep(pace / 10)
		return l.send(c, route, body, headers...)
	}
	return response.StatusCode, gjson.ParseBytes(answer)
}

// holdCalls returns once every caller's turn waits in its tool call, at the gate.
func (l *load) holdCalls() *fake.Gate {
	gate := fake.NewGate(l.t)
	l.tools.Add(bookTool(gate))
	for range l.callers {
		gate.Reached()
	}
	l.tools.Add(bookTool(nil)) // a gate counts only so many arrivals
	return gate
}

// awaitAnswers waits until every caller has had this many more.
func (l *load) awaitAnswers(more int64) {
	l.t.Helper()
	var want []int64
	for _, c := range l.callers {
		want = append(want, c.count.Load()+more)
	}
	for i, c := range l.callers {
		await.Until(l.t, "answers in "+c.ID, func() bool { return c.count.Load() >= want[i] })
	}
}

// checkHistory wants each turn at most once and in order, and every answered one whole.
func (l *load) checkHistory(c *caller, state gjson.Result) {
	latest, answers := "", map[string]string{}
	for _, m := range state.Get("history").Array() {
		switch text := m.Get("content").Str; {
		case m.Get("role").Str == "assistant":
			answers[latest] += text
		case text <= latest:
			l.t.Errorf("the history has %q after %q", text, latest)
		default:
			latest = text
		}
	}
	for _, text := range c.answered {
		if answers[text] != booked(text) {
			l.t.Errorf("%q was answered, but the history has %q for it", text, answers[text])
		}
	}
}

// finish ends the load, and holds what callers were told against what every node
// remembers and what the tool server counted.
func (l *load) finish() {
	l.t.Helper()
	l.awaitAnswers(3)
	l.stop()
	ran := map[string]int{}
	for _, call := range l.tools.Calls() {
		if ran[call.Arguments]++; ran[call.Arguments] > 1 {
			l.t.Errorf("%s ran twice", call.Arguments)
		}
	}
	answered, remembered := 0, ""
	for _, c := range slices.Concat(l.callers, l.quiet) {
		state := c.Via(l.alive()[0].Server).State()
		l.checkHistory(c, state)
		for _, n := range l.alive() {
			harness.Equal(l.t, "the conversation on "+n.address, c.Via(n.Server).State().Raw, state.Raw)
		}
		for _, text := range c.answered {
			harness.Equal(l.t, "runs of "+text, ran[booking(text)], 1)
		}
		answered, remembered = answered+len(c.answered), remembered+state.Raw
	}
	for arguments := range ran {
		if text := gjson.Get(arguments, "what").Str; !strings.Contains(remembered, text) {
			l.t.Errorf("%q ran, and no history has it", text)
		}
	}
	l.t.Logf("%d turns answered, %d calls run, failures %v", answered, len(ran), l.failures)
}

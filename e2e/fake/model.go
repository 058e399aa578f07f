package fake

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// ModelKey is the API key that a [Model] demands.
const ModelKey = "sk-key-of-the-fake-model"

// A Model plays a script, in the APIs of all three providers. A request that
// the provider would refuse, or that the script has no reply for, fails the test.
type Model struct {
	URL string // the base URL, ending in /v1

	t        testing.TB
	server   *httptest.Server
	requests record[ModelRequest]

	mu      sync.Mutex
	script  []Reply
	respond func(ModelRequest) Reply
}

// NewModel starts a model with a script.
func NewModel(t testing.TB, script ...Reply) *Model {
	m := &Model{t: t, script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.speak(readChat, Reply.write))
	mux.HandleFunc("POST /v1/messages", m.speak(readAnthropic, Reply.writeAnthropic))
	mux.HandleFunc("POST /v1/responses", m.speak(readResponses, Reply.writeResponses))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{{"id": "fake-model", "object": "model"}}})
	})
	m.server = serve(t, mux)
	m.URL = m.server.URL + "/v1"
	return m
}

// Config makes this the default model.
func (m *Model) Config() string { return m.ConfigAs("openai") }

// Script adds replies to the script.
func (m *Model) Script(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, replies...)
}

// Otherwise makes respond answer whenever the script is empty.
func (m *Model) Otherwise(respond func(ModelRequest) Reply) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.respond = respond
	return m
}

// DropConnections cuts every open connection.
func (m *Model) DropConnections() { m.server.CloseClientConnections() }

// Requests returns the requests so far.
func (m *Model) Requests() []ModelRequest { return m.requests.all() }

// Last returns the latest request.
func (m *Model) Last() ModelRequest {
	m.t.Helper()
	requests := m.Requests()
	if len(requests) == 0 {
		m.t.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

// speak serves one provider's API. read checks a request by that provider's own
// rules and translates it to Chat Completions.
func (m *Model) speak(
	read func(body gjson.Result, header http.Header) (gjson.Result, error),
	write func(Reply, http.ResponseWriter, *http.Request, ModelRequest, int),
) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // cancelled on its way here
		}
		req := ModelRequest{Wire: gjson.ParseBytes(body), Header: r.Header}
		req.Result, err = read(req.Wire, r.Header)
		n := m.requests.add(req)
		if err = errors.Join(err, req.check()); err != nil {
			m.t.Errorf("the model refuses request %d: %v\n%.4000s", n, err, body)
			Fail(http.StatusBadRequest, err.Error()).write(w, r, req, n)
			return
		}
		if reply := m.next(req); reply.Status != 0 {
			reply.write(w, r, req, n)
		} else {
			write(reply, w, r, req, n)
		}
	}
}

func (m *Model) next(req ModelRequest) Reply {
	m.mu.Lock()
	script, respond := m.script, m.respond
	m.script = script[min(1, len(script)):]
	m.mu.Unlock()
	switch {
	case len(script) > 0:
		return script[0]
	case respond != nil:
		return respond(req)
	default:
		m.t.Errorf("the model's script has no reply to %q", req.Lines())
		return Fail(http.StatusBadRequest, "the script has run out")
	}
}

package mcp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/telemetry"
)

// A wire carries one session's messages. What the server says unasked goes to
// [Session.receive].
type wire interface {
	// exchange sends a request and waits for its response.
	exchange(ctx context.Context, m *Message, about *Request) (*Message, error)
	// post sends a notification or a response.
	post(ctx context.Context, m *Message) error
	// listen takes a legacy server's notices for as long as it can.
	listen(ctx context.Context) error
	close(ctx context.Context)
}

// Options say how to open a session.
type Options struct {
	// Version is vocerod's own, to tell the server.
	Version string
	// SkipProbe goes straight to the legacy handshake: some old servers exit
	// when asked which revisions they speak.
	SkipProbe bool
	// Secrets are struck from everything that the server says.
	Secrets Secrets
	// Changed, if set, gets the method of each list_changed notice. It must not block.
	Changed func(method string)
}

// A Session is a connection to one server with one credential. It is safe for
// concurrent use, and no failed request harms another.
type Session struct {
	Options

	wire     wire
	revision string
	offers   sdk.ServerCapabilities
	meta     meta // what every request of the modern era carries

	lastID    atomic.Int64
	progress  sync.Map // a request's id to its Progress
	followers followers
	replying  chan struct{}
	listening chan struct{}
	courtesy  sync.RWMutex // shared by the cancellations on their way, which Close waits for

	life context.Context
	end  context.CancelFunc
}

const (
	// courtesyTimeout bounds a message that nobody waits for.
	courtesyTimeout = 2 * time.Second
	maxReplies      = 16
	maxRounds       = 10
	maxPages        = 1000
)

func newSession(options Options) *Session {
	s := &Session{Options: options, replying: make(chan struct{}, maxReplies), listening: make(chan struct{}, 1)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends the session. Requests in flight are left to their contexts.
func (s *Session) Close() {
	s.courtesy.Lock()
	defer s.courtesy.Unlock()
	s.end()
	ctx, cancel := context.WithTimeout(context.Background(), courtesyTimeout)
	defer cancel()
	s.wire.close(ctx)
}

type params struct {
	*Completion
	Name      string         `json:"name,omitzero"`
	URI       string         `json:"uri,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Cursor    string         `json:"cursor,omitzero"`
	State     jsontext.Value `json:"requestState,omitzero"`
	Responses jsontext.Value `json:"inputResponses,omitzero"`
	Meta      meta           `json:"_meta,omitzero"`
}

type meta struct {
	Revision      string         `json:"io.modelcontextprotocol/protocolVersion,omitzero"`
	Client        jsontext.Value `json:"io.modelcontextprotocol/clientInfo,omitzero"`
	Capabilities  jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities,omitzero"`
	ProgressToken jsontext.Value `json:"progressToken,omitzero"`
	TraceParent   string         `json:"traceparent,omitzero"`
	TraceState    string         `json:"tracestate,omitzero"`
}

// Do sends a request and returns its result. A *jsonrpc.Error is the server's
// own. After any error but [ErrNotSent], [ErrSessionLost] and one that is
// [Denied], the request may have run.
func (s *Session) Do(ctx context.Context, r Request) (jsontext.Value, error) {
	for round := range maxRounds {
		result, err := s.ask(ctx, &r)
		if round > 0 && (errors.Is(err, ErrSessionLost) || errors.Is(err, ErrNotSent)) {
			return nil, errors.New("the server was lost partway through the request")
		}
		if err != nil || s.revision < Modern || r.Input != nil || gjson.GetBytes(result, "resultType").Str != "input_required" {
			return result, err
		}
		// With nothing to answer, the server only wants to be asked again.
		if len(gjson.GetBytes(result, "inputRequests").Map()) > 0 {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the server asks for interactive input, which only an MCP client of revision " + Modern + " can give"}
		}
		r.state = nil
		if state := gjson.GetBytes(result, "requestState"); state.Exists() {
			r.state = jsontext.Value(state.Raw)
		}
	}
	return nil, fmt.Errorf("the server put the request off %d times", maxRounds)
}

func (s *Session) ask(ctx context.Context, r *Request) (jsontext.Value, error) {
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, ctx.Err())
	}
	id := s.nextID()
	p := params{r.Completion, r.Name, r.URI, r.Arguments, r.cursor, r.state, nil, s.meta}
	if r.Input != nil && s.revision >= Modern {
		p.Meta.Capabilities, p.Responses, p.State = r.Input.Capabilities, r.Input.Responses, r.Input.State
	}
	p.Meta.TraceParent, p.Meta.TraceState = telemetry.TraceContext(ctx)
	if r.Progress != nil {
		p.Meta.ProgressToken = id
		s.progress.Store(string(id), r.Progress)
		defer s.progress.Delete(string(id))
	}
	result, err := s.exchange(ctx, &Message{ID: id, Method: r.Method, Params: Marshal(&p)}, r)
	if err != nil && ctx.Err() != nil && !errors.Is(err, ErrNotSent) {
		s.cancel(id)
	}
	return result, err
}

func (s *Session) nextID() jsontext.Value { return strconv.AppendInt(nil, s.lastID.Add(1), 10) }

func (s *Session) exchange(ctx context.Context, m *Message, about *Request) (jsontext.Value, error) {
	response, err := s.wire.exchange(ctx, m, about)
	switch {
	case err != nil:
		return nil, err
	case response.Error != nil:
		return nil, s.Secrets.strikeError(response.Error)
	case response.Result.Kind() != '{':
		return nil, errors.New("the server's result is not an object")
	}
	return s.Secrets.strikeJSON(response.Result), nil
}

// cancel tells the server that nobody waits for a request any more.
func (s *Session) cancel(id jsontext.Value) {
	if _, overHTTP := s.wire.(*httpWire); overHTTP && s.revision >= Modern {
		return // hanging up has said it
	}
	if s.courtesy.TryRLock() {
		go func() {
			defer s.courtesy.RUnlock()
			s.tell(&Message{Method: "notifications/cancelled", Params: fmt.Appendf(nil, `{"requestId":%s}`, id)})
		}()
	}
}

func (s *Session) tell(m *Message) {
	ctx, cancel := context.WithTimeout(s.life, courtesyTimeout)
	defer cancel()
	_ = s.wire.post(ctx, m) // there is nobody to report it to
}

// receive handles a server's request or notification, without blocking.
func (s *Session) receive(m *Message) {
	switch {
	case m.Method == "":
	case m.ID != nil:
		s.reply(m)
	case m.Method == "notifications/progress":
		if report, ok := s.progress.Load(gjson.GetBytes(m.Params, "progressToken").String()); ok {
			report.(func(jsontext.Value))(s.Secrets.strikeJSON(m.Params))
		}
	case m.Method == Acknowledged:
		s.noteListening()
		fallthrough
	case m.Method == Updated:
		s.followers.tell(m.Method, m.Params)
	case strings.HasSuffix(m.Method, "/list_changed") && s.Changed != nil:
		s.Changed(m.Method)
	}
}

// reply answers a ping, and declines the rest: vocerod has offered nothing.
func (s *Session) reply(request *Message) {
	response := &Message{ID: request.ID, Result: jsontext.Value("{}")}
	if request.Method != "ping" {
		response.Result, response.Error = nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}
	}
	select {
	case s.replying <- struct{}{}:
		go func() {
			s.tell(response)
			<-s.replying
		}()
	default:
	}
}

package mcp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// Some old servers ignore the probe. Silence for this long means legacy.
const probeTimeout = 2 * time.Second

// open negotiates the session, or closes it.
func (s *Session) open(ctx context.Context) (*Session, error) {
	unanswered, err := s.negotiate(ctx)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && unanswered {
		_, err = s.negotiate(ctx) // the server was only slow to start
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.subscribe(ctx)
	return s, nil
}

// negotiate runs the SDK's handshake over the session's wire.
func (s *Session) negotiate(ctx context.Context) (probeUnanswered bool, err error) {
	identity := &sdk.Implementation{Name: "vocerod", Version: s.Version}
	var options sdk.ClientSessionOptions
	if s.SkipProbe {
		options.ProtocolVersion = LastLegacy
	}
	h := &handshake{session: s, ctx: ctx, responses: make(chan jsonrpc.Message, 1), closed: make(chan struct{})}
	client := sdk.NewClient(identity, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	negotiated, err := client.Connect(ctx, h, &options)
	if err != nil {
		_ = h.Close()
		if h.failure != nil {
			err = h.failure
		}
		return h.probeUnanswered, err
	}
	agreed := negotiated.InitializeResult()
	s.revision = agreed.ProtocolVersion
	if agreed.Capabilities != nil {
		s.offers = *agreed.Capabilities
	}
	if s.revision >= Modern {
		s.meta = meta{Revision: s.revision, Client: Marshal(identity), Capabilities: jsontext.Value("{}")}
	}
	return false, negotiated.Close()
}

// A handshake lends a session's wire to the SDK, as a transport and its one
// connection.
type handshake struct {
	session   *Session
	ctx       context.Context
	responses chan jsonrpc.Message
	closed    chan struct{}
	closeOnce sync.Once

	failure         error // of the last message, before the SDK turned it into text
	probeUnanswered bool
}

func (h *handshake) Connect(context.Context) (sdk.Connection, error) { return h, nil }

func (*handshake) SessionID() string { return "" }

func (h *handshake) Close() error {
	h.closeOnce.Do(func() { close(h.closed) })
	return nil
}

func (h *handshake) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case response := <-h.responses:
		return response, nil
	case <-h.closed:
		return nil, io.EOF
	}
}

func (h *handshake) Write(_ context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	if !ok || request.Method == "notifications/cancelled" { // a handshake may not be cancelled
		return nil
	}
	m := &Message{Method: request.Method, Params: request.Params}
	if !request.IsCall() {
		h.failure = h.session.wire.post(h.ctx, m)
		return h.failure
	}
	response := &jsonrpc.Response{ID: request.ID}
	if !Denied(h.failure) {
		response.Result, h.failure = h.exchange(m)
	}
	response.Error = h.failure
	select {
	case h.responses <- response:
	case <-h.closed:
	}
	return nil
}

func (h *handshake) exchange(m *Message) ([]byte, error) {
	s := h.session
	m.ID = s.nextID()
	if m.Method == "initialize" {
		s.revision = ""
		result, err := s.exchange(h.ctx, m, &Request{})
		s.revision = gjson.GetBytes(result, "protocolVersion").Str
		return result, err
	}
	patience := probeTimeout
	if deadline, ok := h.ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(h.ctx, patience)
	defer cancel()
	s.revision = Revision(m.Params)
	result, err := s.exchange(ctx, m, &Request{})
	h.probeUnanswered = ctx.Err() != nil
	return result, err
}

// Revision returns the revision that a request's parameters name. Only those of
// the modern era name one.
func Revision(params []byte) string {
	return gjson.GetBytes(params, `_meta.io\.modelcontextprotocol/protocolVersion`).Str
}

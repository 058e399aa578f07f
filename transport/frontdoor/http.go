package frontdoor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/mcp"
)

var errSessionEnded = messages.Faultf(messages.CodeNotFound, "this session has been ended; initialize a new one")

// An Endpoint is the door on streamable HTTP.
type Endpoint struct {
	Door  *Door
	Guard *web.Guard
	Drain *web.Drain
}

// Register adds /mcp.
func (e Endpoint) Register(router *web.Router) {
	router.Handle("POST /mcp", e.post)
	router.Handle("GET /mcp", e.get)
	router.Handle("DELETE /mcp", e.delete)
}

func (e Endpoint) client(r *http.Request) (*client, error) {
	caller, err := e.Guard.Caller(r, web.Bearer(r), messages.MayConverse|messages.MayReadStatus)
	c := &client{Door: e.Door, caller: caller, session: r.Header.Get(mcp.SessionHeader)}
	if err == nil && c.session != "" && c.ended.Contains(c.sessionKey()) {
		err = errSessionEnded
	}
	return c, err
}

func (e Endpoint) post(w http.ResponseWriter, r *http.Request) error {
	c, err := e.client(r)
	if err != nil {
		return err
	}
	body, err := web.ReadBody(w, r, maxRequestBytes)
	if err != nil {
		return err
	}
	requests, batch := parse(body)
	serve := func(w http.ResponseWriter, r *http.Request) error {
		if batch {
			reply(w, http.StatusOK, c.answerBatch(r.Context(), requests))
		} else {
			e.answer(w, r, c, requests[0])
		}
		return nil
	}
	// A drain waits for neither a standing request nor a cancellation.
	if first := requests[0]; !batch && (first.Method == mcp.Listen || !first.wantsAnswer()) {
		return serve(w, r)
	}
	return e.Drain.Admit(serve)(w, r)
}

// answer replies with plain JSON, unless a notification goes first.
func (e Endpoint) answer(w http.ResponseWriter, r *http.Request, c *client, request *request) {
	if request.Method != "" && request.wantsAnswer() {
		request.refusal = cmp.Or(checkHeaders(r.Header, request), request.refusal)
	}
	if request.Method == "initialize" && !request.modern() {
		w.Header().Set(mcp.SessionHeader, rand.Text())
	}
	ctx := r.Context()
	if request.Method == mcp.Listen {
		ctx = e.untilClosed(ctx)
	}
	events := events{w: w}
	if web.WantsStream(r) {
		c.notify = events.send
	}
	switch response := c.accept(ctx, request)(); {
	case response == nil && request.wantsAnswer():
		events.send(nil) // cancelled: a stream that ends with no response
	case response == nil:
		reply(w, http.StatusAccepted, nil)
	case events.stream != nil:
		events.send(response.Encode())
	default:
		reply(w, status(request, response), response.Encode())
	}
}

// checkHeaders refuses a request that a proxy would have routed as another.
func checkHeaders(header http.Header, r *request) *jsonrpc.Error {
	revision := header.Get(mcp.RevisionHeader)
	if revision != "" && r.Method != "initialize" && !slices.Contains(revisions, revision) {
		return unsupported(revision)
	}
	if !r.modern() && (revision < mcp.Modern || r.Method == "initialize") {
		return nil
	}
	var mismatch string
	switch {
	case r.revision == "":
		return lacksMeta(sdk.MetaKeyProtocolVersion)
	case revision != r.revision && (revision != "" || r.refusal == nil):
		mismatch = mcp.RevisionHeader
	case r.refusal != nil:
		return nil
	case header.Get(mcp.MethodHeader) != r.Method:
		mismatch = mcp.MethodHeader
	case !mcp.HeaderSays(header.Get(mcp.NameHeader), r.params.Get("name").Str+r.params.Get("uri").Str):
		mismatch = mcp.NameHeader
	default:
		r.header = header
		return nil
	}
	return rpcError(sdk.CodeHeaderMismatch, "the header %s does not match the body", mismatch)
}

// checkParamHeaders is checkHeaders for the arguments that a tool mirrors.
func checkParamHeaders(header http.Header, schema []byte, arguments string) error {
	if header == nil {
		return nil
	}
	for name, value := range mcp.ParamHeaders(schema, []byte(arguments)) {
		if !mcp.HeaderSays(header.Get(name), value) {
			return rpcError(sdk.CodeHeaderMismatch, "the header %s does not match the body", name)
		}
	}
	return nil
}

func status(r *request, response *mcp.Message) int {
	switch {
	case response.Error == nil:
	case r.refusal != nil:
		return http.StatusBadRequest
	case !r.modern():
	case response.Error.Code == sdk.CodeHeaderMismatch, response.Error.Code == sdk.CodeMissingRequiredClientCapabilities:
		return http.StatusBadRequest
	case response.Error.Code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	}
	return http.StatusOK
}

func reply(w http.ResponseWriter, status int, body []byte) {
	if body == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	web.WriteRawJSON(w, status, body)
}

// get is a legacy client's stream of notices.
func (e Endpoint) get(w http.ResponseWriter, r *http.Request) error {
	c, err := e.client(r)
	if err != nil {
		return err
	}
	if !web.WantsStream(r) {
		return messages.Faultf(messages.CodeBadRequest, "send Accept: text/event-stream")
	}
	events := events{w: w}
	c.notify = events.send
	l, err := c.listenToAll(e.untilClosed(r.Context()))
	if err != nil {
		return err
	}
	events.send(nil)
	l.run(nil)
	return nil
}

// delete ends a session, which is no more than an id and its subscriptions.
func (e Endpoint) delete(w http.ResponseWriter, r *http.Request) error {
	c, err := e.client(r)
	if err != nil {
		return err
	}
	c.followed.Remove(c.sessionKey())
	c.ended.Add(c.sessionKey(), struct{}{})
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// untilClosed ends a request's context when the tools are closed, if not before.
func (e Endpoint) untilClosed(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-e.Door.tools.Closing():
		}
	}()
	return ctx
}

// events is a stream that begins when it is first used.
type events struct {
	w      http.ResponseWriter
	stream *web.Stream
}

func (e *events) send(line []byte) {
	if e.stream == nil {
		e.stream = web.NewStream(e.w)
	}
	if line != nil {
		e.stream.SendRaw("message", string(bytes.TrimSpace(line)))
	}
	_ = e.stream.Flush() // a client that has gone cancels the request
}

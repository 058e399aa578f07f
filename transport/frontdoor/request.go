package frontdoor

import (
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/shape"
	"github.com/vocerod/vocerod/upstream/mcp"
)

const maxBatch = 64

var revisions = sdk.SupportedProtocolVersions() // newest first

// A request is a client's request or notification.
type request struct {
	*mcp.Message
	params   gjson.Result
	revision string // named by requests of the modern era only
	// header is set if the request came over modern HTTP, which mirrors arguments.
	header http.Header
	// refusal is the answer to a message that is wrong whoever sends it.
	refusal *jsonrpc.Error
}

func (r *request) modern() bool { return r.revision >= mcp.Modern }

// input returns what lets a server ask the client for more, which only the modern
// era does without a session.
func (r *request) input() *mcp.Input {
	if !r.modern() {
		return nil
	}
	raw := func(path string) jsontext.Value { return append(jsontext.Value(nil), r.params.Get(path).Raw...) }
	return &mcp.Input{Capabilities: raw("_meta." + gjson.Escape(sdk.MetaKeyClientCapabilities)), Responses: raw("inputResponses"), State: raw("requestState")}
}

// wantsAnswer is false for a notification, and for a response to nothing.
func (r *request) wantsAnswer() bool { return r.refusal != nil || (r.ID != nil && r.Method != "") }

// parse splits data into requests. Only revision 2025-03-26 has batches.
func parse(data []byte) (requests []*request, batch bool) {
	var parts []jsontext.Value
	if jsontext.Value(data).Kind() != '[' || shape.Check(data) != nil || jsonv2.Unmarshal(data, &parts) != nil || len(parts) == 0 {
		return []*request{parseOne(data)}, false
	}
	if len(parts) > maxBatch {
		return []*request{refused(nil, jsonrpc.CodeInvalidRequest, "a batch holds at most %d messages", maxBatch)}, false
	}
	for _, part := range parts {
		requests = append(requests, parseOne(part))
	}
	return requests, true
}

func parseOne(data []byte) *request {
	m, err := mcp.Decode(data)
	switch _, misshapen := errors.AsType[shape.Error](err); {
	case misshapen, errors.Is(err, mcp.ErrNotMessage):
		return refused(jsontext.Value(gjson.GetBytes(data, "id").Raw), jsonrpc.CodeInvalidRequest, "this is %v", err)
	case err != nil:
		return refused(nil, jsonrpc.CodeParseError, "this is %v", err)
	case m.Method != "" && m.ID != nil && !validID(m.ID):
		return refused(nil, jsonrpc.CodeInvalidRequest, "id must be a string or a number")
	}
	r := &request{Message: m, params: gjson.ParseBytes(m.Params), revision: mcp.Revision(m.Params)}
	switch {
	case !r.wantsAnswer():
	case r.params.Type != gjson.Null && !r.params.IsObject():
		r.refusal = invalid("params must be an object")
	case r.revision != "" && !slices.Contains(revisions, r.revision):
		r.refusal = unsupported(r.revision)
	case r.modern() && !r.params.Get("_meta").Get(gjson.Escape(sdk.MetaKeyClientCapabilities)).IsObject():
		r.refusal = lacksMeta(sdk.MetaKeyClientCapabilities)
	}
	return r
}

func validID(id jsontext.Value) bool { return id.Kind() == '"' || id.Kind() == '0' }

func refused(id jsontext.Value, code int64, format string, args ...any) *request {
	if !validID(id) || !id.IsValid() {
		id = jsontext.Value("null")
	}
	return &request{Message: &mcp.Message{ID: id}, refusal: rpcError(code, format, args...)}
}

func rpcError(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *jsonrpc.Error {
	return rpcError(jsonrpc.CodeInvalidParams, format, args...)
}

func lacksMeta(key string) *jsonrpc.Error { return invalid("params._meta must have %s", key) }

func unsupported(revision string) *jsonrpc.Error {
	data := mcp.Marshal(sdk.UnsupportedProtocolVersionData{Supported: revisions, Requested: revision})
	return &jsonrpc.Error{Code: sdk.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: data}
}

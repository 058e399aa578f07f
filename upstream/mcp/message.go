// Package mcp is a client of MCP servers, over streamable HTTP or a pair of
// pipes, in both eras of the protocol.
//
// The official SDK negotiates each session. Lists and calls then travel as raw
// JSON-RPC, because a gateway needs what the SDK's client does not give: results
// exactly as they were sent, the HTTP status of a failure, whether a failed call
// ever left, and a session that outlives one refused or cancelled call.
package mcp

import (
	"bytes"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/internal/shape"
)

// The revisions on either side of the break. They are dates, so they compare as
// strings. The modern era has no handshake and no sessions.
const (
	LastLegacy = "2025-11-25"
	Modern     = "2026-07-28"
)

// MaxMessageBytes bounds one message from a server, and one whole list.
const MaxMessageBytes = 16 << 20

// A Message is a JSON-RPC request, notification or response.
type Message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

// What passes through is the business of its two ends.
var verbatim = jsonv2.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// ErrNotMessage is for valid JSON that is not JSON-RPC.
var ErrNotMessage = errors.New("not a JSON-RPC 2.0 message")

// Decode reads one message. It keeps no reference to data.
func Decode(data []byte) (*Message, error) {
	if err := shape.Check(data); err != nil {
		return nil, err
	}
	var m Message
	err := jsonv2.Unmarshal(data, &m, verbatim)
	if _, broken := errors.AsType[*jsontext.SyntacticError](err); broken {
		return nil, errors.New("not valid JSON") // the decoder's words quote the data
	}
	if err != nil || m.JSONRPC != "2.0" || (m.Method == "" && m.Result == nil && m.Error == nil) {
		return nil, ErrNotMessage
	}
	return &m, nil
}

// Encode returns the message as one line. Its raw parts must be valid JSON. The
// params or result can be large, and are parsed again only to take out line breaks.
func (m Message) Encode() []byte {
	m.JSONRPC = "2.0"
	key, part := `,"params":`, &m.Params
	if m.Result != nil {
		key, part = `,"result":`, &m.Result
	}
	payload := *part
	if len(payload) == 0 || bytes.ContainsRune(payload, '\n') || bytes.ContainsRune(payload, '\r') {
		return append(Marshal(&m), '\n')
	}
	*part = nil
	rest := Marshal(&m)
	return bytes.Join([][]byte{rest[:len(rest)-1], []byte(key), payload, []byte("}\n")}, nil)
}

// Marshal encodes a value that is known to have an encoding, leaving the raw
// JSON in it as it is, apart from white space.
func Marshal(value any) []byte {
	data, err := jsonv2.Marshal(value, verbatim, jsonv2.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("mcp: cannot encode %T", value))
	}
	return data
}

// A Request is something to ask of a server.
type Request struct {
	Method string
	// Name is the tool or prompt, and URI the resource.
	Name, URI string
	Arguments jsontext.Value
	// Completion is the parameters of completion/complete.
	Completion *Completion
	// Schema is the tool's input schema, which may mirror arguments to headers.
	Schema jsontext.Value
	// Progress, if set, gets the parameters of each progress notice. It must not block.
	Progress func(params jsontext.Value)
	// Input, if set, leaves a server's requests for input to whoever made the request.
	Input *Input

	cursor string
	state  jsontext.Value // from an input_required result
}

// An Input is a modern client's side of a request that takes several rounds: what
// it can be asked for, and its answers to the last round, if any.
type Input struct{ Capabilities, Responses, State jsontext.Value }

// A Completion asks for the values that an argument of a prompt or template can take.
type Completion struct {
	Ref      jsontext.Value `json:"ref"`
	Argument jsontext.Value `json:"argument"`
	Context  jsontext.Value `json:"context,omitzero"`
}

var (
	// ErrNotSent marks a failure that came before the server had the request.
	ErrNotSent = errors.New("the request was not sent")
	// ErrSessionLost means that the request did not run, and needs a new session.
	ErrSessionLost = errors.New("the server has ended the session")

	errTooLarge = fmt.Errorf("the answer is larger than %d MiB", MaxMessageBytes>>20)
)

// A StatusError is an HTTP status other than success.
type StatusError int

func (s StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(s), http.StatusText(int(s)))
}

// Denied reports whether err is a server's refusal of the credential.
func Denied(err error) bool {
	return errors.Is(err, StatusError(http.StatusUnauthorized)) || errors.Is(err, StatusError(http.StatusForbidden))
}

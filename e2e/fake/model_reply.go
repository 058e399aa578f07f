package fake

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A Reply is a model's answer to one request.
type Reply struct {
	Text  []string // in chunks
	Calls []ToolCall
	// Gate holds the reply after its text, or before its first byte if it has none.
	Gate *Gate
	// Cut ends the stream after the text, with no finish reason.
	Cut bool
	// OutOfTokens says that the model stopped at its limit.
	OutOfTokens bool
	// Signature is the opaque proof of the reasoning behind the calls.
	Signature string
	// Chunks are streamed as they are, in place of text and calls.
	Chunks []string

	Status int // if set, the reply is an error, and Text is its message
	Header http.Header
}

// A ToolCall is a model's request for a tool.
type ToolCall struct{ Name, Arguments string }

// Say replies with text, streamed in these chunks.
func Say(chunks ...string) Reply { return Reply{Text: chunks} }

// Call replies with a tool call.
func Call(name, arguments string) Reply { return Reply{}.And(name, arguments) }

// Marker returns a tool call as a model without native calls writes it.
func Marker(name, arguments string) string {
	return fmt.Sprintf(`<<<VOCERO_MCP {"name":%q,"arguments":%s}>>>`, name, arguments)
}

// Fail replies with an HTTP error.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: []string{message}} }

// Echo replies with the text of the last message. It suits [Model.Otherwise].
func Echo(r ModelRequest) Reply {
	_, text := r.Latest()
	return Say(text)
}

// And adds a tool call.
func (r Reply) And(name, arguments string) Reply {
	r.Calls = append(slices.Clip(r.Calls), ToolCall{name, arguments})
	return r
}

// Held sets the reply's gate.
func (r Reply) Held(g *Gate) Reply {
	r.Gate = g
	return r
}

// write sends the reply to the nth request.
func (r Reply) write(w http.ResponseWriter, httpReq *http.Request, req ModelRequest, n int) {
	maps.Copy(w.Header(), r.Header)
	text, finish := strings.Join(r.Text, ""), "stop"
	var calls []object
	for i, call := range r.Calls {
		finish = "tool_calls"
		calls = append(calls, object{
			"index": i, "id": fmt.Sprintf("call_%d_%d", n, i), "type": "function",
			"function": object{"name": call.Name, "arguments": call.Arguments},
		})
		if r.Signature != "" {
			calls[0]["extra_content"] = object{"google": object{"thought_signature": r.Signature}}
		}
	}
	if r.OutOfTokens {
		finish = "length"
	}
	switch {
	case r.Status == 0 && req.Get("stream").Bool():
		r.stream(w, httpReq, calls, finish)
	case !r.Gate.Pass(httpReq.Context()):
	case r.Status != 0:
		writeJSON(w, r.Status, object{"error": object{"message": text, "type": "api_error"}})
	default:
		message := object{"role": "assistant", "content": text, "tool_calls": calls}
		writeJSON(w, http.StatusOK, completion("chat.completion", object{"message": message, "finish_reason": finish}))
	}
}

func (r Reply) stream(w http.ResponseWriter, req *http.Request, calls []object, finish string) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(data string) {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data) // the client may have hung up
		_ = http.NewResponseController(w).Flush()
	}
	sendChoice := func(choice object) { send(encode(completion("chat.completion.chunk", choice))) }

	for _, text := range r.Text {
		sendChoice(object{"delta": object{"content": text}})
	}
	if !r.Gate.Pass(req.Context()) || r.Cut {
		return
	}
	for i, call := range r.Calls {
		// A call's name comes first, and its arguments in pieces.
		calls[i]["function"] = object{"name": call.Name, "arguments": ""}
		sendChoice(object{"delta": object{"tool_calls": []object{calls[i]}}})
		arguments := []rune(call.Arguments)
		for piece := range slices.Chunk(arguments, len(arguments)/2+1) {
			sendChoice(object{"delta": object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(piece)}}}}})
		}
	}
	for _, chunk := range r.Chunks {
		send(chunk)
	}
	if r.Chunks == nil {
		sendChoice(object{"delta": object{}, "finish_reason": finish})
	}
	send("[DONE]")
}

func completion(kind string, choice object) object {
	choice["index"] = 0
	c := object{"id": "chatcmpl-fake", "object": kind, "created": 1, "model": "fake-model", "choices": []object{choice}}
	if choice["finish_reason"] != nil {
		c["usage"] = object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
	}
	return c
}

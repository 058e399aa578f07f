package model_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// canned starts a server that gives these answers in turn: JSON, or else a stream.
func canned(t testing.TB, provider string, answers ...string) config.Model {
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := answers[int(served.Add(1)-1)%len(answers)]
		if strings.HasPrefix(answer, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return config.Model{Provider: provider, BaseURL: server.URL, Model: "m"}
}

func stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func fragments(calls ...string) string {
	var chunks []string
	for _, call := range calls {
		chunks = append(chunks, `{"choices":[{"delta":{"content":null,"tool_calls":[`+call+`]},"finish_reason":null}],"usage":null}`)
	}
	return stream(append(chunks, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`)...)
}

func TestServersNumberTheirCallsInManyWays(t *testing.T) {
	t.Parallel()
	const one, two = `"function":{"name":"a","arguments":"{\"n\":1}"}}`, `"function":{"name":"a","arguments":"{\"n\":2}"}}`
	for name, tc := range map[string]struct{ provider, answer string }{
		"interleaved": {"openai", fragments(`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\""}}`, `{"index":1,"id":"y","function":{"name":"a"}}`,
			`{"index":0,"function":{"arguments":":1}"}}`, `{"index":1,"id":"","function":{"name":"","arguments":"{\"n\":2}"}}`)},
		"all at index 0":     {"openai", fragments(`{"index":0,"id":"x",`+one, `{"index":0,"id":"y",`+two)},
		"no index":           {"openai", fragments(`{"id":"x",` + one + `,{"id":"y",` + two)},
		"no index and no id": {"openai", fragments(`{`+one, `{`+two)},
		"one id for all":     {"openai", fragments(`{"index":0,"id":"x",`+one, `{"index":1,"id":"x",`+two)},
		"an id of the past":  {"openai", fragments(`{"index":0,"id":"past",`+one, `{"index":1,"id":"y",`+two)},
		"a repeated name": {"openai", fragments(`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":"}}`,
			`{"index":0,"id":"x","function":{"name":"a","arguments":"1}"}}`, `{"index":0,"id":"x","function":{"name":"a"}}`, `{"index":1,`+two)},
		"object arguments": {"openai", fragments(`{"index":0,"function":{"name":"a","arguments":{"n":1}}}`, `{"index":1,`+two)},
		"plain JSON":       {"openai", `{"choices":[{"message":{"tool_calls":[{` + one + `,{` + two + `]}}]}`},
		"plain JSON from Anthropic": {"anthropic", `{"type":"message","stop_reason":"tool_use","content":[` +
			`{"type":"tool_use","id":"x","name":"a","input":{"n":1}},{"type":"tool_use","id":"y","name":"a","input":{"n":2}}]}`},
		"plain JSON from Responses": {"openai-responses", `{"status":"completed","output":[` +
			`{"type":"function_call","name":"a","arguments":"{\"n\":1}"},{"type":"function_call","name":"a","arguments":"{\"n\":2}"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			req := question()
			req.History = append(req.History, &messages.Message{Author: messages.Assistant, Calls: []messages.Call{{ID: "past"}}})
			reply, _, err := ask(t.Context(), canned(t, tc.provider, tc.answer), req)
			Equal(t, "error", err, nil)
			var calls []string
			ids := map[string]bool{"": true, "past": true}
			for _, call := range reply.Message.Calls {
				calls, ids[call.ID] = append(calls, call.Name+call.Arguments), true
			}
			Equal(t, "calls", calls, []string{`a{"n":1}`, `a{"n":2}`})
			Equal(t, "distinct ids", len(ids), 4)
		})
	}
}

func TestLateSignaturesAndReasoningAreKept(t *testing.T) {
	t.Parallel()
	answer := stream(`{"choices":[{"delta":{"reasoning_content":"Hm."}}]}`) +
		fragments(`{"id":"x","function":{"name":"a"}}`, `{"extra_content":{"google":{"thought_signature":"s"}}}`)
	reply, _, err := ask(t.Context(), canned(t, "openai", answer), question())
	Equal(t, "error", err, nil)
	Equal(t, "message", reply.Message, &messages.Message{
		Author: messages.Assistant, Opaque: messages.Opaque{"openai": []byte(`{"reasoning_content":"Hm."}`)},
		Calls: []messages.Call{{ID: "x", Name: "a", Arguments: "{}", Opaque: messages.Opaque{"openai": []byte(`{"google":{"thought_signature":"s"}}`)}}},
	})
}

func TestFailuresInsideAnAnswerOf200(t *testing.T) {
	t.Parallel()
	const text, busy = `{"choices":[{"delta":{"content":"Up"}}]}`, `{"error":{"message":"busy","code":503}}`
	good := stream(text, "[DONE]")
	for name, tc := range map[string]struct {
		provider string
		answers  []string
		want     string // the text, or part of the fault
	}{
		"retried before any text":    {"openai", []string{stream(busy), good}, "Up"},
		"not retried after text":     {"openai", []string{stream(text, busy), good}, "the model failed: busy"},
		"a broken chunk":             {"openai", []string{stream(text, `{"choices":[{"de`, "[DONE]")}, "not JSON"},
		"endless nesting":            {"openai", []string{stream(strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000))}, "nested more than"},
		"a web page":                 {"openai", []string{"<html></html>"}, "cut short"},
		"JSON of another kind":       {"openai", []string{`{"ok":true}`}, "holds no reply"},
		"an error from Anthropic":    {"anthropic", []string{stream(`{"type":"error","error":{"type":"invalid_request_error","message":"too long"}}`)}, "too long"},
		"a response that has failed": {"openai-responses", []string{stream(`{"type":"response.failed","response":{"status":"failed","error":{"message":"no"}}}`)}, "failed: no"},
	} {
		reply, _, err := ask(t.Context(), canned(t, tc.provider, tc.answers...), question())
		if err != nil {
			Contains(t, name, messages.AsFault(err).Message, tc.want)
		} else {
			Equal(t, name, reply.Message.Text, tc.want)
		}
	}
}

func TestAnthropicCountsCachedTokensApart(t *testing.T) {
	t.Parallel()
	answer := `{"stop_reason":"end_turn","usage":{"input_tokens":1,"cache_creation_input_tokens":2,"cache_read_input_tokens":4,"output_tokens":8}}`
	reply, _, err := ask(t.Context(), canned(t, "anthropic", answer), question())
	Equal(t, "error", err, nil)
	Equal(t, "usage", reply.Usage, messages.Usage{Input: 7, Cached: 4, CacheWritten: 2, Output: 8})
}

package fake

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// Providers are the providers whose APIs a [Model] speaks.
var Providers = []string{"openai", "openai-responses", "anthropic"}

// ConfigAs makes this the default model, through a provider's API.
func (m *Model) ConfigAs(provider string) string {
	return fmt.Sprintf("models: {default: {provider: %s, base_url: %q, api_key: %s, model: fake-model}}", provider, m.URL, ModelKey)
}

// A translation is another provider's request on its way into Chat Completions'
// terms, and the first of that provider's rules that it breaks.
type translation struct {
	messages, tools []object
	err             error
}

func (t *translation) require(ok bool, format string, args ...any) {
	if !ok && t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

// only refuses unknown fields, as both providers do.
func (t *translation) only(value gjson.Result, fields ...string) {
	for name := range value.Map() {
		t.require(slices.Contains(fields, name), "unknown field %q in %.200s", name, value.Raw)
	}
}

func (t *translation) say(role, text string) {
	t.messages = append(t.messages, object{"role": role, "content": text})
}

func (t *translation) call(id, name, arguments string) {
	if len(t.messages) == 0 || t.messages[len(t.messages)-1]["role"] != "assistant" {
		t.say("assistant", "")
	}
	message := t.messages[len(t.messages)-1]
	calls, _ := message["tool_calls"].([]object)
	message["tool_calls"] = append(calls, object{"id": id, "function": object{"name": name, "arguments": arguments}})
}

func (t *translation) result(id, text string) {
	t.messages = append(t.messages, object{"role": "tool", "tool_call_id": id, "content": text})
}

func (t *translation) offer(name string, schema gjson.Result) {
	t.require(schema.IsObject(), "the tool %s has no schema", name)
	t.tools = append(t.tools, object{"function": object{"name": name, "parameters": schema.Value()}})
}

func (t *translation) finish(body gjson.Result) (gjson.Result, error) {
	t.require(body.Get("stream").Bool(), "this fake only streams")
	chat := object{"model": body.Get("model").Str, "messages": t.messages, "tools": t.tools}
	if choice := body.Get("tool_choice"); choice.Exists() {
		chat["tool_choice"] = choice.Value()
	}
	return gjson.Parse(encode(chat)), t.err
}

// namedEvents begins a stream whose events are named by their type.
func namedEvents(w http.ResponseWriter) (send func(kind string, event object)) {
	w.Header().Set("Content-Type", "text/event-stream")
	return func(kind string, event object) {
		event["type"] = kind
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event)) // the client may have hung up
		_ = http.NewResponseController(w).Flush()
	}
}

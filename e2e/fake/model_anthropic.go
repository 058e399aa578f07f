package fake

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const thought = "Let me look that up."

func readAnthropic(body gjson.Result, header http.Header) (gjson.Result, error) {
	var t translation
	t.require(header.Get("X-Api-Key") == ModelKey, "wrong API key")
	t.require(header.Get("Anthropic-Version") != "", "anthropic-version is required")
	t.only(body, "model", "max_tokens", "messages", "system", "tools", "tool_choice", "temperature", "top_p", "output_config", "metadata", "stream")
	t.only(body.Get("output_config"), "effort", "format")
	t.only(body.Get("output_config.format"), "type", "schema")
	t.require(body.Get("max_tokens").Int() > 0, "max_tokens is required")
	t.require(body.Get("temperature").Num <= 1, "temperature is above 1")
	t.require(body.Get("messages.0.role").Str == "user", "the first message is not the user's")
	t.require(strings.Count(body.Raw, `"cache_control"`) <= 4, "more than 4 blocks have cache_control")
	if choice := body.Get("tool_choice"); choice.Exists() {
		t.only(choice, "type", "name", "disable_parallel_tool_use")
		t.require(slices.Contains([]string{"auto", "any", "tool", "none"}, choice.Get("type").Str), "unknown tool_choice")
	}
	for _, tool := range body.Get("tools").Array() {
		t.only(tool, "name", "description", "input_schema", "strict", "cache_control")
		t.offer(tool.Get("name").Str, tool.Get("input_schema"))
	}
	var system []string
	for _, block := range body.Get("system").Array() {
		system = append(system, block.Get("text").Str)
	}
	if system != nil {
		t.say("system", strings.Join(system, "\n"))
	}
	ids, previous := map[string]bool{}, ""
	for _, message := range body.Get("messages").Array() {
		role, blocks := message.Get("role").Str, message.Get("content").Array()
		t.require((role == "user" || role == "assistant") && role != previous && len(blocks) > 0, "roles must alternate, with content")
		for _, block := range blocks {
			t.anthropicBlock(role, block, ids)
		}
		previous = role
	}
	return t.finish(body)
}

func (t *translation) anthropicBlock(role string, block gjson.Result, ids map[string]bool) {
	switch kind, id := block.Get("type").Str, block.Get("id").Str; role + " " + kind {
	case "user text", "assistant text":
		t.only(block, "type", "text", "cache_control")
		t.require(strings.TrimSpace(block.Get("text").Str) != "", "a text block is blank")
		t.say(role, block.Get("text").Str)
	case "user image":
		source := block.Get("source")
		t.require(strings.HasPrefix(source.Get("url").Str, "http") || strings.HasPrefix(source.Get("media_type").Str, "image/"), "bad image source")
	case "assistant thinking":
		t.only(block, "type", "thinking", "signature")
		t.require(block.Get("thinking").Str == thought && block.Get("signature").Str != "", "a thinking block was changed")
	case "assistant tool_use":
		t.only(block, "type", "id", "name", "input", "cache_control")
		t.require(legalName.MatchString(id) && !ids[id] && block.Get("input").IsObject(), "tool_use %q needs a legal, unique id and an object", id)
		ids[id] = true
		t.call(id, block.Get("name").Str, block.Get("input").Raw)
	case "user tool_result":
		t.only(block, "type", "tool_use_id", "content", "is_error", "cache_control")
		t.result(block.Get("tool_use_id").Str, content(block))
	default:
		t.require(false, "the %s cannot send a %q block", role, kind)
	}
}

func (r Reply) writeAnthropic(w http.ResponseWriter, req *http.Request, _ ModelRequest, n int) {
	send, index, reason := namedEvents(w), -1, "end_turn"
	block := func(start object, deltas ...object) {
		index++
		send("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			send("content_block_delta", object{"index": index, "delta": delta})
		}
		send("content_block_stop", object{"index": index})
	}
	usage := object{"input_tokens": 10, "cache_creation_input_tokens": 0, "output_tokens": 1}
	send("message_start", object{"message": object{"id": "msg_fake", "type": "message", "role": "assistant", "content": []object{}, "usage": usage}})
	send("ping", object{})
	if r.Signature != "" {
		block(object{"type": "thinking", "thinking": ""},
			object{"type": "thinking_delta", "thinking": thought}, object{"type": "signature_delta", "signature": r.Signature})
	}
	var deltas []object
	for _, text := range r.Text {
		deltas = append(deltas, object{"type": "text_delta", "text": text})
	}
	if deltas != nil {
		block(object{"type": "text", "text": ""}, deltas...)
	}
	if !r.Gate.Pass(req.Context()) || r.Cut {
		return
	}
	for i, call := range r.Calls {
		reason = "tool_use"
		block(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", n, i), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": ""}, object{"type": "input_json_delta", "partial_json": call.Arguments})
	}
	if r.OutOfTokens {
		reason = "max_tokens"
	}
	send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 5}})
	send("message_stop", object{})
}

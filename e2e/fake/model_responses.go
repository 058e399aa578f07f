package fake

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

func readResponses(body gjson.Result, header http.Header) (gjson.Result, error) {
	var t translation
	t.require(bearer(header) == ModelKey, "wrong API key")
	t.only(body, "model", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls", "temperature", "top_p",
		"max_output_tokens", "reasoning", "text", "include", "safety_identifier", "prompt_cache_key", "store", "stream")
	t.only(body.Get("text.format"), "type", "name", "description", "schema", "strict")
	t.require(body.Get("text.format.type").Str != "json_schema" || body.Get("text.format.name").Str != "", "text.format.name is required")
	t.require(body.Get("store").Type == gjson.False, "the provider would keep the conversation")
	for _, tool := range body.Get("tools").Array() {
		t.only(tool, "type", "name", "description", "parameters", "strict")
		t.require(tool.Get("strict").IsBool(), "strict is left to default to true")
		t.require(tool.Get("parameters.properties").IsObject(), "an object schema has no properties")
		t.offer(tool.Get("name").Str, tool.Get("parameters"))
	}
	if instructions := body.Get("instructions").Str; instructions != "" {
		t.say("system", instructions)
	}
	for _, item := range body.Get("input").Array() {
		switch kind := item.Get("type").Str; kind {
		case "message":
			t.only(item, "type", "role", "content", "phase")
			for _, part := range item.Get("content.#.type").Array() {
				t.require(strings.HasPrefix(part.Str, "input_") != (item.Get("role").Str == "assistant"), "%s is not for this role", part.Str)
			}
			t.say(item.Get("role").Str, content(item))
		case "function_call":
			t.only(item, "type", "call_id", "name", "arguments")
			t.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
		case "function_call_output":
			t.only(item, "type", "call_id", "output")
			t.result(item.Get("call_id").Str, item.Get("output").Str)
		case "reasoning":
			t.require(item.Get("encrypted_content").Str != "" && item.Get("summary").IsArray(), "a reasoning item was not stored")
		default:
			t.require(false, "unknown item %q", kind)
		}
	}
	return t.finish(body)
}

func (r Reply) writeResponses(w http.ResponseWriter, req *http.Request, _ ModelRequest, n int) {
	send, output := namedEvents(w), []object{}
	begin := func(item object) {
		send("response.output_item.added", object{"output_index": len(output), "item": item})
	}
	end := func(item object) {
		send("response.output_item.done", object{"output_index": len(output), "item": item})
		output = append(output, item)
	}
	send("response.created", object{"response": object{"id": "resp_fake", "status": "in_progress", "output": output}})
	if r.Signature != "" {
		begin(object{"type": "reasoning", "id": "rs_fake", "summary": []object{}})
		end(object{"type": "reasoning", "id": "rs_fake", "summary": []object{}, "encrypted_content": r.Signature})
	}
	if r.Text != nil {
		begin(object{"type": "message", "id": "msg_fake", "role": "assistant", "content": []object{}})
		for _, text := range r.Text {
			send("response.output_text.delta", object{"item_id": "msg_fake", "output_index": len(output), "content_index": 0, "delta": text})
		}
		end(object{"type": "message", "id": "msg_fake", "role": "assistant", "content": []object{{"type": "output_text", "text": strings.Join(r.Text, "")}}})
	}
	if !r.Gate.Pass(req.Context()) || r.Cut {
		return
	}
	for i, call := range r.Calls {
		item := object{"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": fmt.Sprintf("call_%d_%d", n, i), "name": call.Name, "arguments": ""}
		begin(item)
		send("response.function_call_arguments.delta", object{"item_id": item["id"], "output_index": len(output), "delta": call.Arguments})
		item["arguments"] = call.Arguments
		end(item)
	}
	response := object{"id": "resp_fake", "status": "completed", "error": nil, "output": output, "usage": object{"input_tokens": 10, "output_tokens": 5}}
	if r.OutOfTokens {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	send(fmt.Sprint("response.", response["status"]), object{"response": response})
}

//go:build linux

package main

import (
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// How a question begins tells the model what to do with it.
const (
	lookUp  = "Look up " // call get_report on the rest
	recall  = "Recall "  // answer the question before, if there is one
	slowly  = "Slowly "  // pause between chunks
	briefly = "Briefly " // answer in one chunk
)

const chunkPause = 10 * time.Millisecond

// A reply is the model's, in any dialect: a call, or else an answer.
type reply struct {
	tool, arguments string
	subject         string
}

// think reads messages or items in any dialect, and the names of the tools on offer.
func think(history, tools gjson.Result) reply {
	items := history.Array()
	if len(items) == 0 {
		return reply{}
	}
	last := textOf(items[len(items)-1])
	if topic, ok := strings.CutPrefix(last, lookUp); ok {
		names := tools.Array()
		if i := slices.IndexFunc(names, func(name gjson.Result) bool { return strings.HasSuffix(name.Str, reportTool) }); i >= 0 {
			return reply{tool: names[i].Str, arguments: fmt.Sprintf(`{"topic":%q,"offered":%d}`, topic, len(names))}
		}
	}
	if strings.HasPrefix(last, recall) && len(items) > 2 {
		last = textOf(items[len(items)-3])
	}
	return reply{subject: last[strings.LastIndexByte(last, '\n')+1:]}
}

// textOf finds the text of a message, a tool's result or a part of either.
func textOf(value gjson.Result) string {
	if value.IsArray() {
		return textOf(value.Get("0"))
	}
	if value.IsObject() {
		for key, member := range value.ForEach {
			if key.Str == "content" || key.Str == "output" || key.Str == "text" {
				return textOf(member)
			}
		}
	}
	return value.Str
}

// chunks yields an answer: the last line of what it answers, and then 39 words.
func (r reply) chunks() iter.Seq[string] {
	return func(yield func(string) bool) {
		for n, chunk := 0, r.subject; n < r.length() && yield(chunk); n, chunk = n+1, " word" {
			if strings.HasPrefix(r.subject, slowly) {
				time.Sleep(chunkPause)
			}
		}
	}
}

func (r reply) length() int {
	if strings.HasPrefix(r.subject, briefly) {
		return 1
	}
	return 40
}

func answerTo(subject string) string {
	return subject + strings.Repeat(" word", reply{subject: subject}.length()-1)
}

// serveChat speaks Chat Completions, streamed.
func serveChat(w http.ResponseWriter, r *http.Request) {
	req := readJSON(r)
	reply, finish := think(req.Get("messages"), req.Get("tools.#.function.name")), "stop"
	send := func(delta, finish, usage string) {
		writeEvent(w, "", `{"id":"chatcmpl-bench","created":1,"model":"bench","object":"chat.completion.chunk","choices":[{"index":0,"delta":{`+
			delta+`},"finish_reason":`+finish+`}]`+usage+`}`)
	}
	if reply.tool != "" {
		send(fmt.Sprintf(`"role":"assistant","tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]`,
			len(req.Raw), reply.tool, reply.arguments), "null", "")
		finish = "tool_calls"
	} else {
		for text := range reply.chunks() {
			send(fmt.Sprintf(`"role":"assistant","content":%q`, text), "null", "")
		}
	}
	send("", `"`+finish+`"`, `,"usage":{"prompt_tokens":100,"completion_tokens":40,"total_tokens":140}`)
	writeEvent(w, "", "[DONE]")
}

// serveResponses speaks the Responses API, streamed or not.
func serveResponses(w http.ResponseWriter, r *http.Request) {
	const (
		call    = `{"type":"function_call","id":"fc_1","call_id":"call_%d","name":%q,"arguments":%q,"status":"completed"}`
		message = `{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[%s]}`
		head    = `{"id":"resp_bench","object":"response","created_at":1,"model":"bench","parallel_tool_calls":true,"tool_choice":"auto","tools":[],`
		usage   = `"usage":{"input_tokens":100,"output_tokens":40,"total_tokens":140}}`
	)
	req := readJSON(r)
	reply := think(req.Get("input"), req.Get("tools.#.name"))
	added, item := fmt.Sprintf(message, ""), fmt.Sprintf(message, fmt.Sprintf(`{"type":"output_text","annotations":[],"text":%q}`, answerTo(reply.subject)))
	if reply.tool != "" {
		item = fmt.Sprintf(call, len(req.Raw), reply.tool, reply.arguments)
		added = item
	}
	response := head + `"status":"completed","output":[` + item + "]," + usage
	if !req.Get("stream").Bool() {
		writeJSON(w, response)
		return
	}

	sequence := 0
	send := func(kind, fields string) {
		writeEvent(w, "response."+kind, fmt.Sprintf(`{"type":"response.%s","sequence_number":%d,%s}`, kind, sequence, fields))
		sequence++
	}
	send("created", `"response":`+head+`"status":"in_progress","output":[]}`)
	send("output_item.added", `"output_index":0,"item":`+added)
	if reply.tool == "" {
		for text := range reply.chunks() {
			send("output_text.delta", fmt.Sprintf(`"item_id":"msg_1","output_index":0,"content_index":0,"delta":%q`, text))
		}
	}
	send("output_item.done", `"output_index":0,"item":`+item)
	send("completed", `"response":`+response)
}

// serveAnthropic speaks Anthropic's Messages API, streamed.
func serveAnthropic(w http.ResponseWriter, r *http.Request) {
	req := readJSON(r)
	reply, stop := think(req.Get("messages"), req.Get("tools.#.name")), "end_turn"
	send := func(kind, fields string) { writeEvent(w, kind, `{"type":"`+kind+`"`+fields+`}`) }
	send("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","model":"bench","content":[],"usage":{"input_tokens":100,"output_tokens":1}}`)
	if reply.tool != "" {
		send("content_block_start", fmt.Sprintf(`,"index":0,"content_block":{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, len(req.Raw), reply.tool))
		send("content_block_delta", fmt.Sprintf(`,"index":0,"delta":{"type":"input_json_delta","partial_json":%q}`, reply.arguments))
		stop = "tool_use"
	} else {
		send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
		for text := range reply.chunks() {
			send("content_block_delta", fmt.Sprintf(`,"index":0,"delta":{"type":"text_delta","text":%q}`, text))
		}
	}
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":40}`)
	send("message_stop", "")
}

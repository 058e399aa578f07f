package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

func init() { upstreams.HandleFunc("POST /v1/responses", serveResponses) }

// serveResponses is the model of [serveChat] behind the Responses API.
func serveResponses(w http.ResponseWriter, r *http.Request) {
	req := readJSON(r)
	last := lastInput(req.Get("input"))
	const (
		call    = `{"type":"function_call","id":"fc_1","call_id":"call_1","name":%q,"arguments":%q,"status":"completed"}`
		message = `{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[%s]}`
		head    = `{"id":"resp_bench","object":"response","created_at":1,"model":"bench","parallel_tool_calls":true,"tool_choice":"auto","tools":[],`
		usage   = `"usage":{"input_tokens":100,"output_tokens":40,"total_tokens":140}}`
	)
	added, item := fmt.Sprintf(message, ""), fmt.Sprintf(message, fmt.Sprintf(`{"type":"output_text","annotations":[],"text":%q}`, answerTo(last)))
	deltas := answerChunks(last)
	if topic, asks := strings.CutPrefix(last, toolQuestion); asks {
		item = fmt.Sprintf(call, req.Get("tools.0.name").Str, fmt.Sprintf(`{"topic":%q}`, topic))
		added, deltas = item, nil
	}
	whole := head + `"status":"completed","output":[` + item + "]," + usage
	if !req.Get("stream").Bool() {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, whole)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	sequence := 0
	send := func(kind, fields string) {
		_, _ = fmt.Fprintf(w, "event: response.%s\ndata: {\"type\":\"response.%[1]s\",\"sequence_number\":%d,%s}\n\n", kind, sequence, fields)
		_ = http.NewResponseController(w).Flush()
		sequence++
	}
	send("created", `"response":`+head+`"status":"in_progress","output":[]}`)
	send("output_item.added", `"output_index":0,"item":`+added)
	for _, delta := range deltas {
		send("output_text.delta", fmt.Sprintf(`"item_id":"msg_1","output_index":0,"content_index":0,"delta":%q`, delta))
	}
	send("output_item.done", `"output_index":0,"item":`+item)
	send("completed", `"response":`+whole)
}

// lastInput returns the text of the last message or function output.
func lastInput(input gjson.Result) string {
	items := input.Array()
	if len(items) == 0 {
		return ""
	}
	last := items[len(items)-1]
	return last.Str + last.Get("output").Str + last.Get("content").Str + last.Get("content.0.text").Str
}

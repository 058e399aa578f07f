package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// upstreams serves every fake that stands behind a peer. They keep no state and
// take no time to think. Each answer is made from its request, so that a load
// can tell its own answer from anyone else's.
var upstreams = http.NewServeMux()

func init() {
	upstreams.HandleFunc("POST /login", serveLogin)
	upstreams.HandleFunc("POST /v1/chat/completions", serveChat)
	upstreams.Handle("/mcp", toolServer())
}

// serveLogin gives caller X the token "token-X".
func serveLogin(w http.ResponseWriter, r *http.Request) {
	id := readJSON(r).Get("phoneNumber").Str
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"sessionToken":"token-%s","user":{"id":%q,"name":"Caller"}}`, id, id)
}

func readJSON(r *http.Request) gjson.Result {
	body, _ := io.ReadAll(r.Body) // a cut request gets a wrong answer, which its load reports
	return gjson.ParseBytes(body)
}

// report is the first line of get_report's result.
func report(topic, bearer string) string { return fmt.Sprintf("report on %s for %x", topic, bearer) }

// toolServer has one tool, get_report, whose result is 1 KB. It is not marked
// read-only, so each call is stored before it is sent.
func toolServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "reports", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{
		Name:        "get_report",
		Description: "Returns the caller's report on a topic.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"topic":{"type":"string"}},"required":["topic"]}`),
	}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		bearer := strings.TrimPrefix(req.Extra.Header.Get("Authorization"), "Bearer ")
		text := report(gjson.GetBytes(req.Params.Arguments, "topic").Str, bearer) + "\n" + strings.Repeat("0123456789", 100)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

// A user message that begins with toolQuestion makes the model call get_report on the rest of it.
const toolQuestion = "Look up "

// answerChunks is the model's answer to anything else: the first line of the
// last message, and then 39 more chunks.
func answerChunks(last string) []string {
	line, _, _ := strings.Cut(last, "\n")
	return append([]string{line}, strings.SplitAfterN(strings.Repeat("word ", 39), " ", 39)...)
}

func answerTo(last string) string { return strings.Join(answerChunks(last), "") }

// serveChat is a Chat Completions model.
func serveChat(w http.ResponseWriter, r *http.Request) {
	req := readJSON(r)
	messages := req.Get("messages").Array()
	if len(messages) == 0 {
		http.Error(w, "no messages", http.StatusBadRequest)
		return
	}
	content := messages[len(messages)-1].Get("content")
	last := content.Str + content.Get("0.text").Str

	whole, finish := fmt.Sprintf(`"content":%q`, answerTo(last)), "stop"
	var deltas []string
	if topic, asks := strings.CutPrefix(last, toolQuestion); asks {
		whole = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]`,
			len(messages), req.Get("tools.0.function.name").Str, fmt.Sprintf(`{"topic":%q}`, topic))
		deltas, finish = []string{whole}, "tool_calls"
	} else {
		for _, text := range answerChunks(last) {
			deltas = append(deltas, fmt.Sprintf(`"content":%q`, text))
		}
	}

	const (
		head  = `{"id":"chatcmpl-bench","created":1,"model":"bench","object":`
		chunk = "data: " + head + `"chat.completion.chunk","choices":[{"index":0,"delta":`
		usage = `"usage":{"prompt_tokens":100,"completion_tokens":40,"total_tokens":140}}`
	)
	if !req.Get("stream").Bool() {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, head+`"chat.completion","choices":[{"index":0,"message":{"role":"assistant",%s},"finish_reason":%q}],`+usage, whole, finish)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, delta := range deltas {
		_, _ = fmt.Fprintf(w, chunk+`{"role":"assistant",%s},"finish_reason":null}]}`+"\n\n", delta)
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = fmt.Fprintf(w, chunk+`{},"finish_reason":%q}],`+usage+"\n\ndata: [DONE]\n\n", finish)
}

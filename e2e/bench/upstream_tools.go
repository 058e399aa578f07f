//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const reportTool = "get_report"

// A toolset is what an MCP server over HTTP offers. Its zero value is one tool with a result of 1 KB.
type toolset struct{ tools, result int }

func (s toolset) path() string { return fmt.Sprintf("/mcp/%d/%d", s.tools, s.result) }

// report is the last line of the result. It shows whose credential came with the
// call, and that the model was offered every tool.
func (s toolset) report(topic, bearer string) string {
	return fmt.Sprintf("report on %s for %x, by one of %d tools", topic, bearer, cmp.Or(s.tools, 1))
}

// server's tools are not marked read-only, so each call is stored before it is sent.
func (s toolset) server() http.Handler {
	body := prose(cmp.Or(s.result, kb)) + "\n"
	answer := func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		arguments, bearer := gjson.ParseBytes(req.Params.Arguments), strings.TrimPrefix(req.Extra.Header.Get("Authorization"), "Bearer ")
		text := body + toolset{tools: int(arguments.Get("offered").Int())}.report(arguments.Get("topic").Str, bearer)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "reports", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{
		Name: reportTool, Description: "Returns the caller's report on a topic.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{"topic":{"type":"string"},"offered":{"type":"integer"}},"required":["topic"]}`),
	}, answer)
	for n := 1; n < s.tools; n++ {
		server.AddTool(&mcp.Tool{
			Name: fmt.Sprint("find_records_", n), Description: fmt.Sprintf("Finds the records of kind %d that match a query, newest first, a page at a time.", n),
			InputSchema: jsontext.Value(fmt.Sprintf(`{"type":"object","properties":{"query":{"type":"string","description":"Words that a record of kind %d must hold."},`+
				`"limit":{"type":"integer","minimum":1,"maximum":100},"state":{"enum":["open","closed"]},"tags":{"type":"array","items":{"type":"string"}}},"required":["query"]}`, n)),
		}, answer)
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

// echoServerFlag makes this program a stdio MCP server with one tool, echo.
const echoServerFlag = "-echo-server"

func self() string {
	path, _ := os.Executable() // without it, no peer starts
	return path
}

// serveEcho leaves its gateway's process group, so that its cost is not counted.
func serveEcho() {
	_ = syscall.Setpgid(0, 0) // it may lead a group already
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		request := gjson.Parse(lines.Text())
		answer := `"error":{"code":-32601,"message":"method not found"}`
		switch request.Get("method").Str {
		case "initialize":
			answer = `"result":{"protocolVersion":"` + mcpRevision + `","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"echo","inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}]}`
		case "tools/call":
			answer = `"result":{"content":[{"type":"text","text":` + request.Get("params.arguments.text").Raw + `}]}`
		}
		if id := request.Get("id"); id.Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", id.Raw, answer)
		}
	}
}

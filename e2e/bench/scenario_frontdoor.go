package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/harness"
)

// frontDoor is MCP over streamable HTTP at /mcp, in front of a stdio server.
const frontDoor surface = "mcp"

const (
	stdioServerFlag = "-stdio-server"
	mcpRevision     = "2025-06-18"
)

// In tools-call, 32 clients with a session each call one stdio server's echo
// tool, with 1 KB each way. In tools-call-1mb, four do with 1 MB.
func init() {
	if len(os.Args) == 2 && os.Args[1] == stdioServerFlag {
		serveStdio()
		os.Exit(0)
	}
	config := fmt.Sprintf("mcp_servers: {echo: {command: [%q, %s], shared: true}}", self(), stdioServerFlag)
	add := func(name string, clients, size int) {
		scenarios = append(scenarios, scenario{name: name, surface: frontDoor, config: config, run: func(ctx context.Context, t *target) ([]figure, error) {
			c, err := t.load(ctx, clients, func(ctx context.Context, id int, done func()) error { return t.callEcho(ctx, id, size, done) })
			return []figure{micros("CPU per call", c.cpu), {"calls", c.rate, "/s"}, mebibytes("memory", c.memory)}, err
		}})
	}
	add("tools-call", 32, 1<<10)
	add("tools-call-1mb", 4, 1<<20)
}

func self() string {
	path, _ := os.Executable() // without it, no peer starts
	return path
}

// serveStdio leaves its gateway's process group, so that its cost is not counted.
func serveStdio() {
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

func (t *target) callEcho(ctx context.Context, id, size int, done func()) error {
	header := harness.Headers(harness.Bearer(harness.AppKey), "Content-Type: application/json", "Accept: application/json, text/event-stream")
	if _, err := t.rpc(ctx, header, `"id":0,"method":"initialize","params":{"protocolVersion":"`+mcpRevision+
		`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`); err != nil {
		return err
	}
	header.Set("Mcp-Protocol-Version", mcpRevision)
	if _, err := t.rpc(ctx, header, `"method":"notifications/initialized"`); err != nil {
		return err
	}
	padding := strings.Repeat("x", size)
	for n := 1; ; n++ {
		text := fmt.Sprint(id, ".", n, padding)
		answer, err := t.rpc(ctx, header, fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"text":"%s"}}`, n, text))
		if err != nil {
			return err
		}
		if gjson.Get(answer, "result.content.0.text").Str != text {
			return fmt.Errorf("call %d.%d got the answer %.200s", id, n, answer)
		}
		done()
	}
}

// rpc posts a message with these members, and returns the last one of the
// answer. It adds the session's id to header when it is given one.
func (t *target) rpc(ctx context.Context, header http.Header, members string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+t.address+"/mcp", strings.NewReader(`{"jsonrpc":"2.0",`+members+`}`))
	if err != nil {
		return "", err
	}
	req.Header = header.Clone()
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if session := resp.Header.Get("Mcp-Session-Id"); session != "" {
		header.Set("Mcp-Session-Id", session)
	}
	body, err := io.ReadAll(resp.Body)
	answer := string(body)
	if err == nil && resp.StatusCode/100 != 2 {
		err = fmt.Errorf("POST /mcp: %s: %.500s", resp.Status, answer)
	}
	if i := strings.LastIndex(answer, "data: "); i >= 0 {
		answer = answer[i+len("data: "):]
	}
	return answer, err
}

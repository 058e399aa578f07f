package fake

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Nest returns arrays within each other, so many levels deep.
func Nest(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

// OrderTool is the one tool of a raw server, which is written by hand so that it
// can say what no SDK would. The arguments order the result: {"nest":9} has that
// many levels in it, and {"pad":9} that many bytes. A child also takes a "fault".
const OrderTool = `{"name":"order","inputSchema":{"type":"object"}}`

// NewRawTools starts a legacy MCP server that lists these definitions and answers
// in contentType. It returns the YAML that adds the server under name.
func NewRawTools(t testing.TB, name, contentType string, definitions ...string) string {
	url := Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body asks nothing
		answer := AnswerRaw(gjson.ParseBytes(body), definitions...)
		w.Header().Set("Content-Type", contentType)
		switch {
		case answer == "":
			w.WriteHeader(http.StatusAccepted)
		case contentType == "text/event-stream":
			fmt.Fprintf(w, "data: %s\n\n", answer)
		default:
			fmt.Fprint(w, answer)
		}
	})
	return fmt.Sprintf("mcp_servers: {%s: {mode: remote, endpoint: %q}}", name, url)
}

const childVariable = "FAKE_CHILD"

// ChildConfig adds the test's own program as a raw server on stdio. Its TestMain
// must be [Main].
func ChildConfig(name string, settings ...string) string {
	return fmt.Sprintf("mcp_servers: {%s: {command: [%q], env: {%s: yes}, %s}}", name, os.Args[0], childVariable, strings.Join(settings, ", "))
}

// Main runs the tests, or else plays the child of a [ChildConfig].
func Main(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request := gjson.Parse(lines.Text())
		switch request.Get("params.arguments.fault").Str {
		case "hang":
		case "reset":
			os.Exit(1)
		case "trickle":
			fmt.Print(" ")
		case "garbage":
			fmt.Println(Garbage)
		case "blurt":
			fmt.Fprintln(os.Stderr, "my key is", os.Getenv("API_KEY"))
			fmt.Printf("my key is %s\n%s cut short\n", os.Getenv("API_KEY"), request.Raw)
			fallthrough
		default:
			fmt.Println(AnswerRaw(request, OrderTool))
		}
	}
}

// Garbage is no message of any protocol.
const Garbage = "\x00\xff{\"type\":[}\r\ndata: {\"choices\":\n\n<html>\xc3"

// AnswerRaw returns a raw server's answer to a request, or "" if none is due.
func AnswerRaw(request gjson.Result, definitions ...string) string {
	answer := `"error":{"code":-32601,"message":"method not found"}`
	switch order := request.Get("params.arguments"); request.Get("method").Str {
	case "initialize":
		answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`
	case "tools/list":
		answer = `"result":{"tools":[` + strings.Join(definitions, ",") + `]}`
	case "tools/call":
		answer = fmt.Sprintf(`"result":{"content":[{"type":"text","text":"as ordered%s"}],"nest":%s}`,
			strings.Repeat(".", int(order.Get("pad").Int())), Nest(max(1, int(order.Get("nest").Int()))))
	}
	if !request.Get("id").Exists() {
		return ""
	}
	return `{"jsonrpc":"2.0","id":` + request.Get("id").Raw + "," + answer + "}"
}

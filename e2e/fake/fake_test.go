package fake

import (
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func TestToolServersSpeakTheirRevision(t *testing.T) {
	tools := []Tool{{Name: "open"}, {Name: "private", For: []string{"someone else"}}}
	for want, server := range map[string]*Tools{"2026-07-28": NewTools(t, tools...), "2025-06-18": NewLegacyTools(t, tools...)} {
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
		session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = session.Close() })
		if got := session.InitializeResult().ProtocolVersion; got != want {
			t.Errorf("revision %s, want %s", got, want)
		}
		if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 1 {
			t.Errorf("%s: listed %v, %v; want one tool", want, list, err)
		}
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "open", Arguments: object{"n": 1}})
		if ran := server.Ran(); err != nil || !slices.Equal(ran, []string{`open {"n":1}`}) {
			t.Errorf("%s: ran %q, %v", want, ran, err)
		}
	}
}

func TestModelRefusesBrokenHistories(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f"}}]}`
		result = `{"role":"tool","tool_call_id":"1","content":"ok"}`
	)
	for history, legal := range map[string]bool{
		user + "," + call + "," + result:   true,
		user + "," + call:                  false,
		user + "," + result:                false,
		call + "," + user + "," + result:   false,
		call + "," + result + "," + result: false,
		`{"role":"assistant"}`:             false,
	} {
		if err := checkMessages(gjson.Parse("[" + history + "]").Array()); (err == nil) != legal {
			t.Errorf("%s: got %v, want legal = %v", history, err, legal)
		}
	}
}

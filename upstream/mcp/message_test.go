package mcp

import "testing"

func TestAMessageIsEncodedAsOneLine(t *testing.T) {
	for name, c := range map[string]struct {
		message Message
		want    string
	}{
		"no params":         {Message{Method: "ping"}, `{"jsonrpc":"2.0","method":"ping"}`},
		"params":            {Message{ID: []byte(`1`), Method: "m", Params: []byte(`{"a": "\n"}`)}, `{"jsonrpc":"2.0","id":1,"method":"m","params":{"a": "\n"}}`},
		"a result":          {Message{ID: []byte(`"x"`), Result: []byte(`{"a":[]}`)}, `{"jsonrpc":"2.0","id":"x","result":{"a":[]}}`},
		"a line feed":       {Message{Method: "m", Params: []byte("{\n\"a\": 1}")}, `{"jsonrpc":"2.0","method":"m","params":{"a":1}}`},
		"a carriage return": {Message{ID: []byte(`1`), Result: []byte("{\r}")}, `{"jsonrpc":"2.0","id":1,"result":{}}`},
	} {
		if got := string(c.message.Encode()); got != c.want+"\n" {
			t.Errorf("%s: got %q, want %q and a line feed", name, got, c.want)
		}
	}
}

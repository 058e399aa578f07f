package model

import (
	"testing"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

func TestAnyChangeToAToolReachesTheModel(t *testing.T) {
	t.Parallel()
	c, err := newClient(config.Model{Provider: config.OpenAI, BaseURL: "http://127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	schema := []byte(`{"type":"object","properties":{}}`)
	first, second := messages.ToolSpec{Name: "a", Description: "b", Schema: schema}, messages.ToolSpec{Name: "ab", Schema: schema}
	sent := map[string]bool{}
	for _, tools := range [][]messages.ToolSpec{
		{first}, {second}, {first, second}, {second, first},
		{{Name: "a", Description: "c", Schema: schema}},
		{{Name: "a", Description: "b", Schema: schema, Strict: true}},
		{{Name: "a", Description: "b", Schema: []byte(`{"type":"object","properties":{"x":{}}}`)}},
	} {
		body, err := c.body(Request{Tools: tools})
		if err != nil || sent[string(body)] || checkJSON(string(body)) != nil {
			t.Errorf("%+v gave %s, %v", tools, body, err)
		}
		sent[string(body)] = true
	}
}

package model

import (
	"encoding/json"
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

var dialects = []dialect{chat{}, responses{}, anthropic{}}

// FuzzReply reads any answer in each dialect. What is taken as a reply is whole,
// and every provider can be sent it back.
func FuzzReply(f *testing.F) {
	for _, events := range [][]string{
		{
			`{"choices":[{"delta":{"content":"Hi","reasoning_content":"hm","reasoning_details":[{"a":1}],"extra_content":{"b":2}}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"f","arguments":"{\"a\":"},"extra_content":{}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"1}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":1}}`,
			`[DONE]`,
		},
		{
			`{"type":"response.output_text.delta","delta":"Hi"}`,
			`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"x"}}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}}`,
			`{"type":"response.completed","response":{"status":"incomplete","output":[]}}`,
		},
		{
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"hm","signature":"s"}}`,
			`{"type":"content_block_stop"}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c","name":"f","input":{}}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"a\":1}"}}`,
			`{"type":"message_stop"}`,
		},
	} {
		f.Add("data: "+strings.Join(events, "\n\ndata: ")+"\n\n", true)
	}
	f.Add(`{"choices":[{"message":{"content":[{"text":"Hi"}],"tool_calls":[{"function":{"name":"f","arguments":{}}}]}}]}`, false)
	f.Add(`{"output":[{"type":"message","phase":"p","content":[{"text":"Hi"}]}]}`, false)
	f.Add(`{"content":[{"type":"redacted_thinking"},{"type":"tool_use","input":{"a":1}}],"stop_reason":"end_turn"}`, false)

	f.Fuzz(func(t *testing.T, answer string, streamed bool) {
		read := readWhole
		if streamed {
			read = readStream
		}
		for _, from := range dialects {
			var shown strings.Builder
			d := &draft{onText: func(text string) { shown.WriteString(text) }}
			dec := from.decoder(d)
			if read(strings.NewReader(answer), dec, d) != nil {
				continue
			}
			reply := d.reply(dec.opaque()).Message
			if reply.Text != shown.String() {
				t.Fatalf("%T showed %q and replied %q", from, &shown, reply.Text)
			}
			taken := map[string]bool{"": true}
			for _, call := range reply.Calls {
				if taken[call.ID] {
					t.Fatalf("%T gave a call the id %q", from, call.ID)
				}
				taken[call.ID] = true
			}
			if _, err := json.Marshal(reply); err != nil {
				t.Fatalf("the reply of %T cannot be stored: %v", from, err)
			}
			for _, to := range dialects {
				if _, err := marshal(to.encode(Request{History: []*messages.Message{{Author: messages.User, Text: "Hello"}, reply}})); err != nil {
					t.Fatalf("the reply of %T cannot go to %T: %v", from, to, err)
				}
			}
		}
	})
}

// FuzzSchema fits any schema that the gate lets through.
func FuzzSchema(f *testing.F) {
	f.Add(`{"oneOf":[{"$ref":"#/$defs/a~1b"},{"properties":{"a":{"type":["array","null"]}}}],"$defs":{"a/b":{"properties":{"a":{"pattern":"(?=x)"}}}},"description":"d"}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if value := jsontext.Value(schema); !value.IsValid() || value.Kind() != '{' {
			t.Skip()
		}
		for _, fitter := range []*fitter{forOpenAI, forAnthropic} {
			fitted := fitter.fit(messages.ToolSpec{Schema: []byte(schema)})
			if !fitted.IsValid() || gjson.GetBytes(fitted, "type").Str != "object" || gjson.GetBytes(fitted, "oneOf").Exists() {
				t.Fatalf("fitted as %s", fitted)
			}
		}
	})
}

package model

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// A responsesDecoder takes text from deltas and all else from finished items.
type responsesDecoder struct {
	*draft
	items    int  // finished so far
	streamed bool // the current item's text has come in deltas
	kept     struct {
		Reasoning []jsontext.Value `json:"reasoning,omitzero"`
		Phase     string           `json:"phase,omitzero"`
	}
}

func (responses) decoder(d *draft) decoder { return &responsesDecoder{draft: d} }

func (d *responsesDecoder) event(event gjson.Result) error {
	switch event.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		d.streamed = true
		d.say(event.Get("delta").Str)
	case "response.output_item.done":
		d.item(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		d.complete = true
		return d.whole(event.Get("response"))
	case "error":
		return failure(event)
	}
	return nil
}

func (d *responsesDecoder) whole(response gjson.Result) error {
	status := response.Get("status").Str
	if status == "failed" || status == "cancelled" || response.Get("error").IsObject() {
		return failure(response)
	}
	output := response.Get("output")
	if d.items == 0 { // some servers announce no finished items
		for _, item := range output.Array() {
			d.item(item)
		}
	}
	if status == "incomplete" {
		d.incomplete = messages.Incomplete(cmp.Or(response.Get("incomplete_details.reason").Str, string(messages.OutOfTokens)))
	}
	usage := response.Get("usage")
	d.usage = messages.Usage{
		Input:        int(usage.Get("input_tokens").Int()),
		Cached:       int(usage.Get("input_tokens_details.cached_tokens").Int()),
		CacheWritten: int(usage.Get("input_tokens_details.cache_write_tokens").Int()),
		Output:       int(usage.Get("output_tokens").Int()),
		Reasoning:    int(usage.Get("output_tokens_details.reasoning_tokens").Int()),
	}
	d.complete, d.ended = d.complete || output.IsArray(), true
	return nil
}

func (d *responsesDecoder) item(item gjson.Result) {
	d.items++
	switch item.Get("type").Str {
	case "message":
		d.kept.Phase = item.Get("phase").Str
		if !d.streamed {
			for _, part := range item.Get("content").Array() {
				d.say(part.Get("text").Str + part.Get("refusal").Str)
			}
		}
		d.streamed = false
	case "function_call":
		call := d.addCall(0, item.Get("call_id").Str, item.Get("name").Str)
		call.arguments.WriteString(d.keep(item.Get("arguments").String()))
	case "reasoning":
		// With neither, the item is only a reference to what was not stored.
		if item.Get("encrypted_content").Str != "" || item.Get("content.0").Exists() {
			d.kept.Reasoning = append(d.kept.Reasoning, jsontext.Value(d.keep(item.Raw)))
		}
	}
}

// opaque keeps the reasoning that led to calls: the model goes on from it.
func (d *responsesDecoder) opaque() messages.Opaque {
	if len(d.calls) == 0 {
		d.kept.Reasoning = nil
	}
	if d.kept.Reasoning == nil && d.kept.Phase == "" {
		return nil
	}
	return opaqueOf(config.OpenAIResponses, d.kept)
}

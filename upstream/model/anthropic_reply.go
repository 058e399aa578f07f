package model

import (
	"encoding/json/jsontext"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

type anthropicDecoder struct {
	*draft
	thoughts            []any // the finished thinking blocks
	thinking, signature strings.Builder
	inThought           bool
	uncached            int // input tokens
}

func (anthropic) decoder(d *draft) decoder { return &anthropicDecoder{draft: d} }

func (d *anthropicDecoder) whole(message gjson.Result) error {
	if message.Get("type").Str == "error" {
		return failure(message)
	}
	for index, block := range message.Get("content").Array() {
		d.startBlock(int64(index), block)
		d.stopBlock()
	}
	d.count(message.Get("usage"))
	d.stop(message.Get("stop_reason").Str)
	return nil
}

func (d *anthropicDecoder) event(event gjson.Result) error {
	switch event.Get("type").Str {
	case "content_block_delta":
		d.extendBlock(event)
	case "content_block_start":
		d.startBlock(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_stop":
		d.stopBlock()
	case "message_start":
		d.count(event.Get("message.usage"))
	case "message_delta":
		d.count(event.Get("usage"))
		d.stop(event.Get("delta.stop_reason").Str)
	case "message_stop":
		d.complete, d.ended = true, true
	case "error":
		return failure(event)
	}
	return nil
}

func (d *anthropicDecoder) startBlock(index int64, block gjson.Result) {
	switch block.Get("type").Str {
	case "text":
		d.say(block.Get("text").Str)
	case "tool_use":
		call := d.addCall(index, block.Get("id").Str, block.Get("name").Str)
		if input := block.Get("input"); len(input.Map()) > 0 { // in a stream it is a placeholder
			call.arguments.WriteString(d.keep(input.Raw))
		}
	case "thinking":
		d.inThought = true
		d.think(block)
	case "redacted_thinking":
		d.thoughts = append(d.thoughts, jsontext.Value(d.keep(block.Raw)))
	}
}

func (d *anthropicDecoder) extendBlock(event gjson.Result) {
	switch delta := event.Get("delta"); delta.Get("type").Str {
	case "text_delta":
		d.say(delta.Get("text").Str)
	case "input_json_delta":
		if call := d.callAt(event.Get("index").Int()); call != nil {
			call.arguments.WriteString(d.keep(delta.Get("partial_json").Str))
		}
	case "thinking_delta", "signature_delta":
		d.think(delta)
	}
}

func (d *anthropicDecoder) think(piece gjson.Result) {
	d.thinking.WriteString(d.keep(piece.Get("thinking").Str))
	d.signature.WriteString(d.keep(piece.Get("signature").Str))
}

func (d *anthropicDecoder) stopBlock() {
	if !d.inThought {
		return
	}
	d.thoughts = append(d.thoughts, struct {
		Type      string `json:"type"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
	}{d.keep("thinking"), d.thinking.String(), d.signature.String()})
	d.thinking.Reset()
	d.signature.Reset()
	d.inThought = false
}

func (d *anthropicDecoder) count(usage gjson.Result) {
	raise := func(count *int, path string) { *count = max(*count, int(usage.Get(path).Int())) }
	raise(&d.uncached, "input_tokens")
	raise(&d.usage.CacheWritten, "cache_creation_input_tokens")
	raise(&d.usage.Cached, "cache_read_input_tokens")
	raise(&d.usage.Output, "output_tokens")
	raise(&d.usage.Reasoning, "output_tokens_details.thinking_tokens")
	d.usage.Input = d.uncached + d.usage.CacheWritten + d.usage.Cached
}

func (d *anthropicDecoder) stop(reason string) {
	d.complete = d.complete || reason != ""
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		d.incomplete = messages.OutOfTokens
	case "refusal":
		d.incomplete = messages.ContentFilter
	}
}

// opaque keeps the thinking that led to calls: the model goes on from it.
func (d *anthropicDecoder) opaque() messages.Opaque {
	if len(d.calls) == 0 || d.thoughts == nil {
		return nil
	}
	return opaqueOf(config.Anthropic, d.thoughts)
}

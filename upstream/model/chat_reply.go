package model

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// A chatDecoder reads chunks, and whole completions, which differ only in
// holding a message where a chunk holds a delta.
type chatDecoder struct {
	*draft
	// Reasoning models want these back beside their calls.
	reasoning strings.Builder
	details   []jsontext.Value
	extra     jsontext.Value
}

func (chat) decoder(d *draft) decoder { return &chatDecoder{draft: d} }

func (d *chatDecoder) whole(body gjson.Result) error {
	d.complete = body.Get("choices.0.message").IsObject()
	return d.event(body)
}

func (d *chatDecoder) event(chunk gjson.Result) error {
	for key, value := range chunk.ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "error", key.Str == "object" && value.Str == "error":
			return failure(chunk)
		case key.Str == "usage":
			d.usage = messages.Usage{
				Input:     int(value.Get("prompt_tokens").Int()),
				Cached:    int(value.Get("prompt_tokens_details.cached_tokens").Int()),
				Output:    int(value.Get("completion_tokens").Int()),
				Reasoning: int(value.Get("completion_tokens_details.reasoning_tokens").Int()),
			}
		case key.Str == "choices":
			if err := d.choice(value.Get("0")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *chatDecoder) choice(choice gjson.Result) error {
	for key, value := range choice.ForEach {
		switch {
		case key.Str == "delta", key.Str == "message":
			d.delta(value, key.Str == "message")
		case key.Str == "finish_reason" && value.Str != "":
			d.complete = true
			switch value.Str {
			case "length":
				d.incomplete = messages.OutOfTokens
			case "content_filter":
				d.incomplete = messages.ContentFilter
			case "error", "abort", "insufficient_system_resource":
				return errors.New("it broke off with the reason " + value.Raw)
			}
		}
	}
	return nil
}

func (d *chatDecoder) delta(delta gjson.Result, whole bool) {
	for key, value := range delta.ForEach {
		if value.Type == gjson.Null {
			continue
		}
		switch key.Str {
		case "content", "refusal":
			d.say(value.Str)
			if value.IsArray() {
				for _, part := range value.ForEach {
					d.say(part.Get("text").Str)
				}
			}
		case "tool_calls":
			for _, fragment := range value.ForEach {
				if d.overflow() == nil {
					d.extendCall(fragment, whole)
				}
			}
		case "reasoning_content":
			d.reasoning.WriteString(d.keep(value.Str))
		case "reasoning_details":
			for _, detail := range value.ForEach {
				d.details = append(d.details, jsontext.Value(d.keep(detail.Raw)))
			}
		case "extra_content":
			d.extra = jsontext.Value(d.keep(value.Raw))
		}
	}
}

func (d *chatDecoder) extendCall(fragment gjson.Result, whole bool) {
	index, id, name := fragment.Get("index"), fragment.Get("id").Str, fragment.Get("function.name").Str
	value := fragment.Get("function.arguments")
	arguments := value.Str
	if value.Type == gjson.JSON {
		arguments = value.Raw
	}

	call := d.findCall(index, id)
	switch {
	case call == nil || whole:
		call = d.addCall(index.Int(), id, name)
	case name != "" && call.name != "" && name != call.name, startsAnother(call.arguments.String(), arguments):
		// The server tells its calls apart by neither index nor id.
		call = d.addCall(index.Int(), id, cmp.Or(name, call.name))
	case call.name == "":
		call.name = d.keep(name)
	}
	call.arguments.WriteString(d.keep(arguments))
	if extra := fragment.Get("extra_content"); extra.IsObject() {
		call.opaque = messages.Opaque{config.OpenAI: []byte(d.keep(extra.Raw))}
	}
}

// findCall returns the latest call that agrees with as much as a fragment says.
func (d *chatDecoder) findCall(index gjson.Result, id string) *draftCall {
	for _, call := range slices.Backward(d.calls) {
		if (id == "" || id == call.id) && (index.Type != gjson.Number || index.Int() == call.index) {
			return call
		}
	}
	return nil
}

func startsAnother(arguments, next string) bool {
	return strings.HasPrefix(next, "{") && strings.HasSuffix(arguments, "}") && checkJSON(arguments) == nil
}

func (d *chatDecoder) opaque() messages.Opaque {
	if len(d.calls) == 0 || (d.reasoning.Len() == 0 && d.details == nil && d.extra == nil) {
		return nil
	}
	// A signature that came in a delta of its own belongs to the first call.
	if first := d.calls[0]; d.extra != nil && first.opaque == nil {
		first.opaque = messages.Opaque{config.OpenAI: []byte(d.extra)}
	}
	return opaqueOf(config.OpenAI, struct {
		Reasoning string           `json:"reasoning_content,omitzero"`
		Details   []jsontext.Value `json:"reasoning_details,omitzero"`
		Extra     jsontext.Value   `json:"extra_content,omitzero"`
	}{d.reasoning.String(), d.details, d.extra})
}

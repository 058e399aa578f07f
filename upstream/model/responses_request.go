package model

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// responses is the dialect of OpenAI's Responses API. It has the provider store
// nothing: every request carries the whole history, encrypted reasoning included.
type responses struct{ model string }

type responsesRequest struct {
	Model             string          `json:"model"`
	Instructions      string          `json:"instructions,omitzero"`
	Input             []responsesItem `json:"input"`
	ToolChoice        any             `json:"tool_choice,omitzero"`
	ParallelToolCalls *bool           `json:"parallel_tool_calls,omitzero"`
	Temperature       *float64        `json:"temperature,omitzero"`
	TopP              *float64        `json:"top_p,omitzero"`
	MaxOutputTokens   int             `json:"max_output_tokens,omitzero"`
	Reasoning         struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format struct {
			Type   string      `json:"type"`
			Schema namedSchema `json:",embed"`
		} `json:"format,omitzero"`
		Verbosity string `json:"verbosity,omitzero"`
	} `json:"text,omitzero"`
	SafetyIdentifier string         `json:"safety_identifier,omitzero"`
	PromptCacheKey   string         `json:"prompt_cache_key,omitzero"`
	Include          jsontext.Value `json:"include"`
	Store            bool           `json:"store"`
	Stream           bool           `json:"stream"`
}

type responsesItem struct {
	Type      string          `json:"type,omitzero"`
	Role      messages.Author `json:"role,omitzero"`
	Content   any             `json:"content,omitzero"` // a string or parts
	Phase     string          `json:"phase,omitzero"`
	CallID    string          `json:"call_id,omitzero"`
	Name      string          `json:"name,omitzero"`
	Arguments string          `json:"arguments,omitzero"`
	Output    string          `json:"output,omitzero"`
	Opaque    jsontext.Value  `json:",embed"` // a whole reasoning item
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	ImageURL string `json:"image_url,omitzero"`
	Detail   string `json:"detail,omitzero"`
}

type responsesTool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters"`
	Strict      bool           `json:"strict"` // left out, it would be true
}

var withReasoning = jsontext.Value(`["reasoning.encrypted_content"]`)

func (r responses) encode(req Request) any {
	options := req.Options
	body := &responsesRequest{
		Model: r.model, Instructions: req.Instructions, Include: withReasoning, Stream: true,
		Temperature: options.Temperature, TopP: options.TopP, MaxOutputTokens: options.MaxOutputTokens,
		SafetyIdentifier: options.EndUser, PromptCacheKey: options.CacheKey,
	}
	body.Reasoning.Effort, body.Text.Verbosity = options.ReasoningEffort, options.Verbosity
	body.Text.Format.Type, body.Text.Format.Schema = openAIFormat(options.Format)
	for _, message := range req.History {
		body.Input = appendItems(body.Input, message)
	}
	if len(req.Tools) == 0 {
		return body
	}
	if choice := options.ToolChoice; choice.Name != "" {
		body.ToolChoice = responsesItem{Type: "function", Name: choice.Name}
	} else if choice.Mode != "" {
		body.ToolChoice = choice.Mode
	}
	if options.SerialCalls {
		body.ParallelToolCalls = new(false)
	}
	return body
}

func (responses) tool(tool messages.ToolSpec) any {
	return responsesTool{"function", tool.Name, tool.Description, forOpenAI.fit(tool), tool.Strict}
}

func appendItems(items []responsesItem, message *messages.Message) []responsesItem {
	opaque := gjson.ParseBytes(message.Opaque[config.OpenAIResponses])
	for _, reasoning := range opaque.Get("reasoning").Array() {
		items = append(items, responsesItem{Opaque: jsontext.Value(reasoning.Raw)})
	}
	if message.Text != "" || len(message.Images) > 0 {
		items = append(items, responsesItem{
			Type: "message", Role: message.Author, Content: responsesContent(message), Phase: opaque.Get("phase").Str,
		})
	}
	for i := range message.Calls {
		name, arguments := sendable(&message.Calls[i])
		items = append(items, responsesItem{Type: "function_call", CallID: message.Calls[i].ID, Name: name, Arguments: arguments})
	}
	for i := range message.Calls {
		items = append(items, responsesItem{Type: "function_call_output", CallID: message.Calls[i].ID, Output: message.Calls[i].Report()})
	}
	return items
}

func responsesContent(message *messages.Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	var parts []responsesPart
	if message.Text != "" {
		parts = append(parts, responsesPart{Type: "input_text", Text: message.Text})
	}
	for _, image := range message.Images {
		parts = append(parts, responsesPart{Type: "input_image", ImageURL: image.URL, Detail: cmp.Or(image.Detail, "auto")})
	}
	return parts
}

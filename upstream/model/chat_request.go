package model

import (
	"cmp"
	"encoding/json/jsontext"
	"net/url"
	"strings"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// chat is the Chat Completions dialect, of OpenAI and of every compatible server.
type chat struct {
	model string
	// official servers refuse max_tokens for some models, while many others
	// ignore its successor and refuse the hints.
	official bool
}

func newChat(model string, base *url.URL) chat {
	host := base.Hostname()
	return chat{model, strings.HasSuffix(host, ".openai.com") || strings.HasSuffix(host, ".azure.com")}
}

type chatRequest struct {
	Model               string         `json:"model"`
	Messages            []chatMessage  `json:"messages"`
	ToolChoice          any            `json:"tool_choice,omitzero"`
	ParallelToolCalls   *bool          `json:"parallel_tool_calls,omitzero"`
	Temperature         *float64       `json:"temperature,omitzero"`
	TopP                *float64       `json:"top_p,omitzero"`
	MaxTokens           int            `json:"max_tokens,omitzero"`
	MaxCompletionTokens int            `json:"max_completion_tokens,omitzero"`
	ReasoningEffort     string         `json:"reasoning_effort,omitzero"`
	ResponseFormat      chatFormat     `json:"response_format,omitzero"`
	Verbosity           string         `json:"verbosity,omitzero"`
	SafetyIdentifier    string         `json:"safety_identifier,omitzero"`
	PromptCacheKey      string         `json:"prompt_cache_key,omitzero"`
	Stream              bool           `json:"stream"`
	StreamOptions       jsontext.Value `json:"stream_options"`
}

type chatMessage struct {
	Role       string         `json:"role"`
	Content    any            `json:"content"` // a string, parts or null
	ToolCalls  []chatCall     `json:"tool_calls,omitzero"`
	ToolCallID string         `json:"tool_call_id,omitzero"`
	Opaque     jsontext.Value `json:",embed"`
}

type chatPart struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitzero"`
	ImageURL chatImage `json:"image_url,omitzero"`
}

type chatImage struct {
	URL    string `json:"url"`
	Detail string `json:"detail,omitzero"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content,omitzero"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters,omitzero"`
	Strict      bool           `json:"strict,omitzero"`
}

type chatFormat struct {
	Type       string      `json:"type"`
	JSONSchema namedSchema `json:"json_schema,omitzero"`
}

// A namedSchema is a [messages.Format] as both OpenAI dialects spell it.
type namedSchema struct {
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Schema      jsontext.Value `json:"schema,omitzero"`
	Strict      bool           `json:"strict,omitzero"`
}

func openAIFormat(format *messages.Format) (kind string, schema namedSchema) {
	switch {
	case format == nil:
		return "", namedSchema{}
	case format.Schema == nil:
		return "json_object", namedSchema{}
	}
	return "json_schema", namedSchema{cmp.Or(format.Name, "reply"), format.Description, format.Schema, format.Strict}
}

var withUsage = jsontext.Value(`{"include_usage":true}`)

func (c chat) encode(req Request) any {
	options := req.Options
	body := &chatRequest{
		Model: c.model, Messages: chatMessages(req), Stream: true, StreamOptions: withUsage,
		Temperature: options.Temperature, TopP: options.TopP, ReasoningEffort: options.ReasoningEffort, Verbosity: options.Verbosity,
	}
	body.ResponseFormat.Type, body.ResponseFormat.JSONSchema = openAIFormat(options.Format)
	if c.official {
		body.MaxCompletionTokens, body.SafetyIdentifier, body.PromptCacheKey = options.MaxOutputTokens, options.EndUser, options.CacheKey
	} else {
		body.MaxTokens = options.MaxOutputTokens
	}
	if len(req.Tools) == 0 {
		return body // options about tools are refused without tools
	}
	if choice := options.ToolChoice; choice.Name != "" {
		body.ToolChoice = chatTool{"function", chatFunction{Name: choice.Name}}
	} else if choice.Mode != "" {
		body.ToolChoice = choice.Mode
	}
	if options.SerialCalls {
		body.ParallelToolCalls = new(false)
	}
	return body
}

func (chat) tool(tool messages.ToolSpec) any {
	return chatTool{"function", chatFunction{tool.Name, tool.Description, forOpenAI.fit(tool), tool.Strict}}
}

func chatMessages(req Request) []chatMessage {
	list := make([]chatMessage, 0, len(req.History)+2)
	if req.Instructions != "" {
		list = append(list, chatMessage{Role: "system", Content: req.Instructions})
	}
	for _, message := range req.History {
		entry := chatMessage{Role: string(message.Author), Content: chatContent(message), Opaque: message.Opaque[config.OpenAI]}
		for i := range message.Calls {
			call := &message.Calls[i]
			sent := chatCall{ID: call.ID, Type: "function", ExtraContent: call.Opaque[config.OpenAI]}
			sent.Function.Name, sent.Function.Arguments = sendable(call)
			entry.ToolCalls = append(entry.ToolCalls, sent)
		}
		list = append(list, entry)
		for i := range message.Calls {
			list = append(list, chatMessage{Role: "tool", ToolCallID: message.Calls[i].ID, Content: message.Calls[i].Report()})
		}
	}
	return list
}

func chatContent(message *messages.Message) any {
	if len(message.Images) == 0 {
		if message.Text == "" {
			return nil
		}
		return message.Text
	}
	var parts []chatPart
	if message.Text != "" {
		parts = append(parts, chatPart{Type: "text", Text: message.Text})
	}
	for _, image := range message.Images {
		parts = append(parts, chatPart{Type: "image_url", ImageURL: chatImage(image)})
	}
	return parts
}

package model

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

const (
	anthropicVersion   = "2023-06-01"
	anthropicMaxTokens = 8192 // the API demands a figure
)

// anthropic is the dialect of Anthropic's Messages API.
type anthropic struct{ model string }

type anthropicRequest struct {
	Model        string             `json:"model"`
	MaxTokens    int                `json:"max_tokens"`
	ToolChoice   anthropicChoice    `json:"tool_choice,omitzero"`
	System       []*anthropicBlock  `json:"system,omitzero"`
	Messages     []anthropicMessage `json:"messages"`
	Temperature  *float64           `json:"temperature,omitzero"`
	TopP         *float64           `json:"top_p,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort,omitzero"`
		Format struct {
			Type   string         `json:"type"`
			Schema jsontext.Value `json:"schema"`
		} `json:"format,omitzero"`
	} `json:"output_config,omitzero"`
	Metadata struct {
		UserID string `json:"user_id"`
	} `json:"metadata,omitzero"`
	Stream bool `json:"stream"`
}

type anthropicTool struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	InputSchema jsontext.Value `json:"input_schema"`
	Strict      bool           `json:"strict,omitzero"`
}

type anthropicChoice struct {
	Type   string `json:"type"`
	Name   string `json:"name,omitzero"`
	Serial bool   `json:"disable_parallel_tool_use,omitzero"`
}

type anthropicMessage struct {
	Role    messages.Author   `json:"role"`
	Content []*anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type         string          `json:"type,omitzero"`
	Text         string          `json:"text,omitzero"`
	Source       anthropicSource `json:"source,omitzero"`
	ID           string          `json:"id,omitzero"`
	Name         string          `json:"name,omitzero"`
	Input        jsontext.Value  `json:"input,omitzero"`
	ToolUseID    string          `json:"tool_use_id,omitzero"`
	Content      string          `json:"content,omitzero"`
	IsError      bool            `json:"is_error,omitzero"`
	CacheControl jsontext.Value  `json:"cache_control,omitzero"`
	Opaque       jsontext.Value  `json:",embed"` // a whole thinking block
}

type anthropicSource struct {
	Type      string `json:"type"`
	URL       string `json:"url,omitzero"`
	MediaType string `json:"media_type,omitzero"`
	Data      string `json:"data,omitzero"`
}

var cacheUpToHere = jsontext.Value(`{"type":"ephemeral"}`)

func (a anthropic) encode(req Request) any {
	options := req.Options
	body := &anthropicRequest{
		Model: a.model, MaxTokens: cmp.Or(options.MaxOutputTokens, anthropicMaxTokens), Stream: true,
		Temperature: options.Temperature, TopP: options.TopP,
	}
	body.OutputConfig.Effort, body.Metadata.UserID = options.ReasoningEffort, options.EndUser
	if format := options.Format; format != nil {
		body.OutputConfig.Format.Type, body.OutputConfig.Format.Schema = "json_schema", format.Schema
	}
	if len(req.Tools) > 0 {
		body.ToolChoice = anthropicToolChoice(options)
	}
	body.System = textBlock(req.Instructions)
	for _, message := range req.History {
		body.add(message)
	}
	if len(body.Messages) == 0 || body.Messages[0].Role != messages.User {
		body.Messages = slices.Insert(body.Messages, 0, anthropicMessage{messages.User, textBlock("(The conversation begins.)")})
	}
	// Anthropic caches only where it is told to: after the tools and the prompt,
	// and after the history, which the next request will begin with.
	for _, blocks := range [][]*anthropicBlock{body.System, body.Messages[len(body.Messages)-1].Content} {
		if n := len(blocks); n > 0 && blocks[n-1].Opaque == nil {
			blocks[n-1].CacheControl = cacheUpToHere
		}
	}
	return body
}

func (anthropic) tool(tool messages.ToolSpec) any {
	return anthropicTool{tool.Name, tool.Description, forAnthropic.fit(tool), tool.Strict}
}

func anthropicToolChoice(options messages.ModelOptions) anthropicChoice {
	switch choice := options.ToolChoice; {
	case choice.Mode == "none":
		return anthropicChoice{Type: "none"}
	case choice.Name != "":
		return anthropicChoice{"tool", choice.Name, options.SerialCalls}
	case choice.Mode == "required":
		return anthropicChoice{Type: "any", Serial: options.SerialCalls}
	case options.SerialCalls:
		return anthropicChoice{Type: "auto", Serial: true}
	}
	return anthropicChoice{}
}

func (r *anthropicRequest) add(message *messages.Message) {
	if message.Author == messages.System {
		r.System = append(r.System, textBlock(message.Text)...)
		return
	}
	var blocks, results []*anthropicBlock
	for _, thinking := range gjson.ParseBytes(message.Opaque[config.Anthropic]).Array() {
		blocks = append(blocks, &anthropicBlock{Opaque: jsontext.Value(thinking.Raw)})
	}
	blocks = append(blocks, textBlock(message.Text)...)
	for _, image := range message.Images {
		blocks = append(blocks, &anthropicBlock{Type: "image", Source: imageSource(image.URL)})
	}
	for i := range message.Calls {
		call := &message.Calls[i]
		name, arguments := sendable(call)
		id := illegalInName.ReplaceAllString(call.ID, "_") // it may be another provider's
		blocks = append(blocks, &anthropicBlock{Type: "tool_use", ID: id, Name: name, Input: jsontext.Value(arguments)})
		results = append(results, &anthropicBlock{
			Type: "tool_result", ToolUseID: id, Content: call.Report(), IsError: call.Outcome.Status != messages.Succeeded,
		})
	}
	r.say(message.Author, blocks)
	r.say(messages.User, results)
}

// say adds blocks in a way that keeps the roles alternating.
func (r *anthropicRequest) say(role messages.Author, blocks []*anthropicBlock) {
	switch last := len(r.Messages) - 1; {
	case len(blocks) == 0:
	case last >= 0 && r.Messages[last].Role == role:
		r.Messages[last].Content = append(r.Messages[last].Content, blocks...)
	default:
		r.Messages = append(r.Messages, anthropicMessage{role, blocks})
	}
}

// textBlock returns no block for blank text, which the API refuses.
func textBlock(text string) []*anthropicBlock {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []*anthropicBlock{{Type: "text", Text: text}}
}

func imageSource(address string) anthropicSource {
	if rest, ok := strings.CutPrefix(address, "data:"); ok {
		mediaType, data, _ := strings.Cut(rest, ";base64,")
		return anthropicSource{Type: "base64", MediaType: mediaType, Data: data}
	}
	return anthropicSource{Type: "url", URL: address}
}

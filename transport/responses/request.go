package responses

import (
	"cmp"
	"encoding/json/jsontext"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

const (
	maxMetadataPairs = 16
	maxMetadataKey   = 64
	maxMetadataValue = 512
)

// A request is the body of POST /v1/responses. Any other field is refused.
type request struct {
	settings
	Input  jsontext.Value `json:"input"`
	Stream bool           `json:"stream"`

	// These are taken only with a value that asks for nothing.
	Include       []string `json:"include"`
	StreamOptions struct {
		IncludeObfuscation bool `json:"include_obfuscation"`
		IncludeUsage       bool `json:"include_usage"` // it always is
	} `json:"stream_options"`
	Conversation         jsontext.Value `json:"conversation"`
	Prompt               jsontext.Value `json:"prompt"`
	PromptCacheRetention jsontext.Value `json:"prompt_cache_retention"`
	ContextManagement    jsontext.Value `json:"context_management"`
}

// settings are the part of a request that its response repeats.
type settings struct {
	Model              string            `json:"model"`
	Instructions       *string           `json:"instructions"`
	PreviousResponseID *string           `json:"previous_response_id"`
	Store              *bool             `json:"store"`
	Tools              []jsontext.Value  `json:"tools"`
	ToolChoice         jsontext.Value    `json:"tool_choice"`
	ParallelToolCalls  *bool             `json:"parallel_tool_calls"`
	MaxToolCalls       *int              `json:"max_tool_calls"`
	MaxOutputTokens    *int              `json:"max_output_tokens"`
	Temperature        *float64          `json:"temperature"`
	TopP               *float64          `json:"top_p"`
	Truncation         string            `json:"truncation"`
	Metadata           map[string]string `json:"metadata"`
	Reasoning          struct {
		Effort  *string `json:"effort"`
		Summary *string `json:"summary"`
	} `json:"reasoning"`
	Text struct {
		Format    textFormat `json:"format"`
		Verbosity string     `json:"verbosity,omitzero"`
	} `json:"text"`
	User             string `json:"user,omitzero"`
	SafetyIdentifier string `json:"safety_identifier,omitzero"`
	PromptCacheKey   string `json:"prompt_cache_key,omitzero"`
	Background       bool   `json:"background"`
	ServiceTier      string `json:"service_tier,omitzero"`
	TopLogprobs      int    `json:"top_logprobs"`
}

type textFormat struct {
	Type        string         `json:"type"`
	Name        string         `json:"name,omitzero"`
	Description string         `json:"description,omitzero"`
	Schema      jsontext.Value `json:"schema,omitzero"`
	Strict      bool           `json:"strict,omitzero"`
}

// readRequest decodes a body, checks its plain values and fills in its defaults.
func readRequest(body []byte) (*request, error) {
	if err := web.CheckShape(body); err != nil {
		return nil, err
	}
	r := &request{}
	if err := decode(body, "", r, strict); err != nil {
		return nil, err
	}
	r.Store, r.ParallelToolCalls = cmp.Or(r.Store, new(true)), cmp.Or(r.ParallelToolCalls, new(true))
	r.Truncation, r.Text.Format.Type = cmp.Or(r.Truncation, "auto"), cmp.Or(r.Text.Format.Type, "text")
	if !given(r.ToolChoice) {
		r.ToolChoice = jsontext.Value(`"auto"`)
	}
	return r, cmp.Or(
		r.checkSupport(), r.checkMetadata(), r.Text.Format.check(),
		within("temperature", r.Temperature, 0, 2),
		within("top_p", r.TopP, 0, 1),
		within("max_output_tokens", r.MaxOutputTokens, 1, math.MaxInt32),
		within("max_tool_calls", r.MaxToolCalls, 0, math.MaxInt32),
		oneOf("truncation", r.Truncation, "auto", "disabled"),
		oneOf("text.verbosity", r.Text.Verbosity, "low", "medium", "high"),
		oneOf("reasoning.effort", valueOf(r.Reasoning.Effort), "none", "minimal", "low", "medium", "high", "xhigh", "max"),
	)
}

func (r *request) checkSupport() error {
	switch {
	case r.Background:
		return unsupported("background", "a response runs while its request is open")
	case given(r.Conversation):
		return unsupported("conversation", "use previous_response_id")
	case given(r.Prompt):
		return unsupported("prompt", "use instructions")
	case given(r.ContextManagement):
		return unsupported("context_management", "the history is trimmed to limits.max_history_tokens")
	case given(r.PromptCacheRetention):
		return unsupported("prompt_cache_retention", "the provider's default applies")
	case r.TopLogprobs != 0:
		return unsupported("top_logprobs", "responses carry no log probabilities")
	case r.StreamOptions.IncludeObfuscation:
		return unsupported("stream_options.include_obfuscation", "events are not padded")
	case cmp.Or(valueOf(r.Reasoning.Summary), "auto") != "auto":
		return unsupported("reasoning.summary", "responses carry no summaries")
	case !slices.Contains([]string{"", "auto", "default"}, r.ServiceTier):
		return unsupported("service_tier", "the provider's default applies")
	case slices.ContainsFunc(r.Include, func(s string) bool { return s != "reasoning.encrypted_content" }):
		return unsupported("include", "only reasoning.encrypted_content can be included")
	}
	return nil
}

func (r *request) checkMetadata() error {
	for key, value := range r.Metadata {
		if len(r.Metadata) > maxMetadataPairs || utf8.RuneCountInString(key) > maxMetadataKey || utf8.RuneCountInString(value) > maxMetadataValue {
			return invalid("metadata", "takes %d keys of %d characters with values of %d", maxMetadataPairs, maxMetadataKey, maxMetadataValue)
		}
	}
	return nil
}

func (f textFormat) check() error {
	if f.Type == "json_schema" && f.Schema.Kind() != '{' {
		return invalid("text.format.schema", "must be a JSON Schema object")
	}
	return oneOf("text.format.type", f.Type, "text", "json_object", "json_schema")
}

// options returns all that is for the model, except the choice of tool.
func (r *request) options() messages.ModelOptions {
	options := messages.ModelOptions{
		Temperature: r.Temperature, TopP: r.TopP, MaxOutputTokens: valueOf(r.MaxOutputTokens),
		ReasoningEffort: valueOf(r.Reasoning.Effort), SerialCalls: !*r.ParallelToolCalls,
		EndUser: cmp.Or(r.SafetyIdentifier, r.User), CacheKey: r.PromptCacheKey,
	}
	if r.Text.Verbosity != "medium" { // every model's default
		options.Verbosity = r.Text.Verbosity
	}
	switch f := r.Text.Format; f.Type {
	case "json_object":
		options.Format = &messages.Format{}
	case "json_schema":
		options.Format = &messages.Format{Name: f.Name, Description: f.Description, Schema: []byte(f.Schema), Strict: f.Strict}
	}
	return options
}

func within[T int | float64](param string, value *T, least, most T) error {
	if value != nil && (*value < least || *value > most) {
		return invalid(param, "must be from %v to %v", least, most)
	}
	return nil
}

// oneOf lets a value be left out.
func oneOf(param, value string, allowed ...string) error {
	if value != "" && !slices.Contains(allowed, value) {
		return invalid(param, "must be one of %s", strings.Join(allowed, ", "))
	}
	return nil
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

package messages

import "encoding/json/jsontext"

// ModelOptions tune one model request. The zero value leaves it all to the model.
type ModelOptions struct {
	Temperature     *float64
	TopP            *float64
	MaxOutputTokens int
	ReasoningEffort string
	ToolChoice      ToolChoice
	// SerialCalls asks for at most one call in a reply.
	SerialCalls bool
	Format      *Format
	Verbosity   string
	// EndUser and CacheKey are hints, for the providers that take them.
	EndUser, CacheKey string
}

// A ToolChoice says whether a model must use a tool.
type ToolChoice struct {
	Mode string // "", "auto", "none" or "required"
	Name string // with "required": this tool, rather than any
}

// A Format asks for a reply in JSON.
type Format struct {
	Name        string
	Description string
	Schema      jsontext.Value // nil for any JSON object
	Strict      bool
}

// Usage counts the tokens of model requests.
type Usage struct {
	Input        int `json:"input,omitempty"` // with Cached and CacheWritten
	Cached       int `json:"cached,omitempty"`
	CacheWritten int `json:"cache_written,omitempty"`
	Output       int `json:"output,omitempty"` // with Reasoning
	Reasoning    int `json:"reasoning,omitempty"`
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.CacheWritten + v.CacheWritten, u.Output + v.Output, u.Reasoning + v.Reasoning}
}

// Incomplete is why a model stopped before it was done.
type Incomplete string

// The reasons to stop early.
const (
	OutOfTokens   Incomplete = "max_output_tokens"
	ContentFilter Incomplete = "content_filter"
)

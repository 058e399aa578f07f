package model

import (
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// Unsupported names the first option that a model could not honour, as the
// Responses API spells it, and says why. Both are empty if there is none.
func (c *Configured) Unsupported(options messages.ModelOptions, withTools bool) (option, reason string) {
	anthropic := c.settings.Provider == config.Anthropic
	switch {
	case c.settings.ToolCalling == config.Marker && withTools && options.Format != nil:
		return "text.format", "this model asks for tools in its text, which therefore cannot be held to JSON"
	case anthropic && options.Format != nil && options.Format.Schema == nil:
		return "text.format", "this model's provider needs a json_schema"
	case anthropic && options.Temperature != nil && *options.Temperature > 1:
		return "temperature", "this model's provider takes at most 1"
	case anthropic && (options.ReasoningEffort == "none" || options.ReasoningEffort == "minimal"):
		return "reasoning.effort", "this model's provider takes low or more"
	case anthropic && options.Verbosity != "":
		return "text.verbosity", "this model's provider has no such setting"
	}
	return "", ""
}

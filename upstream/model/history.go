package model

import (
	"encoding/json/jsontext"
	"regexp"
	"strings"

	"github.com/vocerod/vocerod/internal/shape"
	"github.com/vocerod/vocerod/messages"
)

var illegalInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// sendable returns a past call in a form that every provider takes back. What a
// model made up, such as a dotted name or broken JSON, would otherwise fail each
// later request; the call's outcome already tells it what was wrong.
func sendable(call *messages.Call) (name, arguments string) {
	name, arguments = illegalInName.ReplaceAllString(call.Name, "_"), strings.TrimSpace(call.Arguments)
	if name == "" {
		name = "_"
	}
	if value := jsontext.Value(arguments); value.Kind() != '{' || shape.Check(value) != nil || !value.IsValid() {
		arguments = "{}"
	}
	return name[:min(len(name), 64)], arguments
}

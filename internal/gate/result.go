package gate

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

// Outcome turns an MCP tool result into text for a model, keeping at most limit
// bytes of it.
func Outcome(result jsontext.Value, limit int) messages.Outcome {
	fields := gjson.ParseBytes(result).Map() // which reads a large result once
	var parts []string
	for block := range fields["content"].Values() {
		parts = append(parts, describe(block))
	}
	text := strings.Join(parts, "\n")
	if text == "" {
		text = fields["structuredContent"].Raw
	}
	if size := len(text); size > limit {
		text = fmt.Sprintf("%s\n[truncated: the result has %d bytes and the limit is %d]", text[:limit], size, limit)
	}
	if !utf8.ValidString(text) { // much the quicker
		text = strings.ToValidUTF8(text, "")
	}
	// The copy lets go of the rest of the result, which text may be a slice of.
	outcome := messages.Outcome{Status: messages.Succeeded, Content: strings.Clone(text)}
	if fields["isError"].Bool() {
		outcome.Status = messages.Failed
	}
	return outcome
}

func describe(block gjson.Result) string {
	kind := block.Get("type").Str
	switch kind {
	case "text":
		return block.Get("text").Str
	case "resource_link":
		return block.Raw
	case "resource":
		if text := block.Get("resource.text"); text.Exists() {
			return text.Str
		}
	}
	return "[" + kind + " content, which cannot be shown as text]"
}

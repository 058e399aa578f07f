package fake

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A ModelRequest is a request in Chat Completions' terms. Raw is its body.
type ModelRequest struct {
	gjson.Result
	Wire   gjson.Result // as it came, which differs for the other providers
	Header http.Header
}

// System returns the text of the first message, if it is a system message.
func (r ModelRequest) System() string {
	if r.Get("messages.0.role").Str != "system" {
		return ""
	}
	return content(r.Get("messages.0"))
}

// Tools returns the names of the tools on offer, sorted.
func (r ModelRequest) Tools() []string { return sortedStrings(r.Get("tools.#.function.name")) }

// Lines returns what follows the system message, in lines like these:
//
//	user: How are sales?
//	call: get_report {"id":7}
//	tool: sales: +4%
//	assistant: Sales are up.
func (r ModelRequest) Lines() []string {
	var lines []string
	for i, m := range r.Get("messages").Array() {
		role, calls := m.Get("role").Str, m.Get("tool_calls").Array()
		if i == 0 && role == "system" {
			continue
		}
		if text := content(m); text != "" || len(calls) == 0 {
			lines = append(lines, role+": "+text)
		}
		for _, call := range calls {
			lines = append(lines, "call: "+call.Get("function.name").Str+" "+call.Get("function.arguments").Str)
		}
	}
	return lines
}

// Latest returns the role and text of the last message.
func (r ModelRequest) Latest() (role, text string) {
	last := r.Get("messages.@reverse.0")
	return last.Get("role").Str, content(last)
}

// content returns the text of a message or item, whether a string or in parts.
func content(message gjson.Result) string {
	var text strings.Builder
	for _, part := range message.Get("content").Array() {
		text.WriteString(part.Str + part.Get("text").Str)
	}
	return text.String()
}

func sortedStrings(array gjson.Result) []string {
	var all []string
	for _, s := range array.Array() {
		all = append(all, s.Str)
	}
	slices.Sort(all)
	return all
}

var legalName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func readChat(body gjson.Result, header http.Header) (gjson.Result, error) {
	if bearer(header) != ModelKey {
		return body, errors.New("wrong API key")
	}
	return body, nil
}

// check applies the rules by which OpenAI refuses a request.
func (r ModelRequest) check() error {
	tools := r.Get("tools")
	switch {
	case !gjson.Valid(r.Wire.Raw):
		return errors.New("the body is not JSON")
	case r.Get("model").Str == "" || r.Get("messages.#").Int() == 0:
		return errors.New("model and messages are required")
	case tools.IsArray() && len(tools.Array()) == 0:
		return errors.New("tools is an empty array")
	case !tools.IsArray() && (r.Get("tool_choice").Exists() || r.Get("parallel_tool_calls").Exists()):
		return errors.New("tool_choice and parallel_tool_calls need tools")
	}
	return errors.Join(checkFunctions(r.Get("tools.#.function").Array()), checkMessages(r.Get("messages").Array()))
}

func checkFunctions(functions []gjson.Result) error {
	seen := map[string]bool{}
	for _, f := range functions {
		name, schema := f.Get("name").Str, f.Get("parameters")
		if !legalName.MatchString(name) || seen[name] {
			return fmt.Errorf("the tool name %q is illegal or taken", name)
		}
		seen[name] = true
		if schema.Exists() && schema.Get("type").Str != "object" {
			return fmt.Errorf("the schema of %s is not of type object", name)
		}
		for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
			if schema.Get(keyword).Exists() {
				return fmt.Errorf("the schema of %s has %s at its root", name, keyword)
			}
		}
	}
	return nil
}

func checkMessages(messages []gjson.Result) error {
	open := map[string]bool{} // calls that have no result yet
	for i, m := range messages {
		role, calls, answered := m.Get("role").Str, m.Get("tool_calls").Array(), m.Get("tool_call_id").Str
		switch {
		case role == "tool" && !open[answered]:
			return fmt.Errorf("messages[%d] answers no open call", i)
		case role != "tool" && len(open) > 0:
			return fmt.Errorf("messages[%d] comes between a call and its result", i)
		case m.Get("content").Type == gjson.Null && len(calls) == 0:
			return fmt.Errorf("messages[%d] has no content", i)
		}
		delete(open, answered)
		for _, call := range calls {
			id := call.Get("id").Str
			if id == "" || open[id] || !legalName.MatchString(call.Get("function.name").Str) {
				return fmt.Errorf("messages[%d] has a call with a missing or repeated id, or an illegal name", i)
			}
			open[id] = true
		}
	}
	if len(open) > 0 {
		return errors.New("the last call has no result")
	}
	return nil
}

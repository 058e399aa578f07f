package responses

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

const maxTools = 512

var functionName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// A toolset is what a request says about tools.
type toolset struct {
	functions  []messages.ToolSpec
	references []*reference
	// headers has every server that is referred to, with what the caller supplied for it.
	headers map[string]http.Header
	labels  map[string]string // by server
	shown   []jsontext.Value  // the tools as the response repeats them

	choice messages.ToolChoice
	forced *toolChoice // if the choice is of a server's tool
}

type toolChoice struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	ServerLabel string `json:"server_label"`
}

func readTools(r *request, caller messages.Caller, servers map[string]*config.Server) (*toolset, error) {
	if len(r.Tools) > maxTools {
		return nil, invalid("tools", "has more than %d entries", maxTools)
	}
	t := &toolset{headers: map[string]http.Header{}, labels: map[string]string{}}
	for i, tool := range r.Tools {
		var err error
		switch param := at("tools", i); gjson.GetBytes(tool, "type").Str {
		case "function":
			err = t.addFunction(tool, param)
		case "mcp":
			err = t.addReference(tool, param, caller, servers)
		default:
			err = unsupported(param+".type", "a tool is of type mcp or function")
		}
		if err != nil {
			return nil, err
		}
	}
	return t, t.readChoice(r.ToolChoice)
}

func (t *toolset) addFunction(tool jsontext.Value, param string) error {
	var f struct {
		Type         string         `json:"type"`
		Name         string         `json:"name"`
		Description  *string        `json:"description"`
		Parameters   jsontext.Value `json:"parameters"`
		Strict       bool           `json:"strict"`
		DeferLoading bool           `json:"defer_loading,omitzero"`
	}
	if err := decode(tool, param, &f, strict); err != nil {
		return err
	}
	if !given(f.Parameters) {
		f.Parameters = jsontext.Value(`{"type":"object","properties":{},"additionalProperties":false}`)
	}
	switch {
	case !functionName.MatchString(f.Name):
		return invalid(param+".name", "must match %s", functionName)
	case t.hasFunction(f.Name):
		return invalid(param+".name", "is the name of an earlier function")
	case f.Parameters.Kind() != '{':
		return invalid(param+".parameters", "must be a JSON Schema object")
	case f.DeferLoading:
		return unsupported(param+".defer_loading", "every tool is offered at once")
	}
	t.functions = append(t.functions, messages.ToolSpec{Name: f.Name, Description: valueOf(f.Description), Schema: []byte(f.Parameters), Strict: f.Strict})
	t.shown = append(t.shown, jsontext.Value(encode(f)))
	return nil
}

func (t *toolset) hasFunction(name string) bool {
	return slices.ContainsFunc(t.functions, func(f messages.ToolSpec) bool { return f.Name == name })
}

func (t *toolset) readChoice(value jsontext.Value) error {
	if mode, ok := stringOf(value); ok {
		if mode != "auto" { // every provider's default
			t.choice.Mode = mode
		}
		if mode == "required" && t.shown == nil {
			return invalid("tool_choice", "is required, but there are no tools")
		}
		return oneOf("tool_choice", mode, "auto", "none", "required")
	}
	var choice toolChoice
	if err := decode(value, "tool_choice", &choice, lenient); err != nil {
		return err
	}
	t.choice.Mode = "required"
	switch {
	case choice.Type == "function" && t.hasFunction(choice.Name):
		t.choice.Name = choice.Name
	case choice.Type == "function" && t.references != nil && choice.Name != "": // as LiteLLM names a server's tool
		t.forced = &choice
	case choice.Type == "function":
		return invalid("tool_choice.name", "names no function in tools")
	case choice.Type != "mcp":
		return unsupported("tool_choice.type", "a choice is of type mcp or function")
	case t.references == nil:
		return invalid("tool_choice", "is of type mcp, but no tool is")
	default:
		t.forced = &choice
	}
	return nil
}

// treat applies the references to one tool.
func (t *toolset) treat(tool messages.ListedTool) (treatment messages.Treatment) {
	labelled := t.forced != nil && (t.forced.ServerLabel == "" || t.forced.ServerLabel == t.label(tool.Server))
	for _, ref := range t.references {
		if ref.server == "" || ref.server == tool.Server {
			treatment.Offer = treatment.Offer || ref.allowed.empty() || ref.allowed.matches(tool)
			labelled = labelled || (t.forced != nil && t.forced.ServerLabel == ref.ServerLabel)
		}
		treatment.NeedsApproval = treatment.NeedsApproval || !ref.waives(tool)
	}
	treatment.Chosen = labelled && slices.Contains([]string{"", tool.Tool, prefixed(tool.Server, tool.Tool)}, t.forced.Name)
	return treatment
}

func prefixed(server, tool string) string { return server + "-" + tool }

// servers returns the servers that are referred to, in name order.
func (t *toolset) servers() []string { return slices.Sorted(maps.Keys(t.headers)) }

// label returns the server_label of a server's items.
func (t *toolset) label(server string) string { return cmp.Or(t.labels[server], server) }

func (t *toolset) forLiteLLM() bool {
	return slices.ContainsFunc(t.references, func(ref *reference) bool { return strings.HasPrefix(ref.ServerURL, liteLLM) })
}

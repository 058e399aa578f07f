package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

	"github.com/vocerod/vocerod/internal/config"
)

// A Shelf is one server's tools under its policy. It never changes.
type Shelf struct {
	Server string
	Tools  []*Tool // in the server's order, without those denied
	// Skipped says why each unusable tool was left out.
	Skipped []error
	// Unmatched names each pattern and pin of the policy that is for no listed tool.
	Unmatched []string

	byName map[string]*Tool
}

// A Tool is one tool of one server.
type Tool struct {
	Server      string
	Name        string // the server's own
	Description string
	InputSchema jsontext.Value
	Definition  jsontext.Value // as received

	ReadOnly      bool
	NeedsApproval bool
	MustFinish    bool // an interrupt does not cancel it
	Drifted       bool // it does not match its pin
	Blocked       bool // it has drifted, and the policy refuses it for that

	schema func() *jsonschema.Resolved
}

// NewShelf applies a server's policy to the tool definitions that it listed.
func NewShelf(server string, policy config.Server, definitions []jsontext.Value) *Shelf {
	shelf := &Shelf{Server: server, byName: make(map[string]*Tool, len(definitions))}
	lists, listed := policy.Tools, make([]string, 0, len(definitions))
	for _, definition := range definitions {
		tool, err := parseTool(server, definition)
		if err == nil && shelf.byName[tool.Name] != nil {
			err = fmt.Errorf("tool %q is listed twice", tool.Name)
		}
		if err != nil {
			shelf.Skipped = append(shelf.Skipped, err)
			continue
		}
		listed = append(listed, tool.Name)
		if (lists.Allow != nil && !matches(lists.Allow, tool.Name)) || matches(lists.Deny, tool.Name) {
			continue
		}
		tool.NeedsApproval = matches(lists.Approval, tool.Name)
		tool.MustFinish = matches(lists.Finish, tool.Name)
		if pin, pinned := policy.Projection.Pins[tool.Name]; pinned && !strings.EqualFold(pin, tool.Digest()) {
			tool.Drifted = true
			tool.Blocked = cmp.Or(policy.Projection.Enforcement, config.Block) == config.Block
		}
		shelf.Tools = append(shelf.Tools, tool)
		shelf.byName[tool.Name] = tool
	}
	shelf.Unmatched = unmatched(policy, listed)
	return shelf
}

func unmatched(policy config.Server, tools []string) (entries []string) {
	lists := policy.Tools
	for _, glob := range slices.Concat(lists.Allow, lists.Deny, lists.Approval, lists.Finish) {
		if !slices.ContainsFunc(tools, func(name string) bool { return match.Match(name, glob) }) {
			entries = append(entries, fmt.Sprintf("the pattern %q", glob))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(policy.Projection.Pins)) {
		if !slices.Contains(tools, name) {
			entries = append(entries, fmt.Sprintf("the pin %q", name))
		}
	}
	return entries
}

// Tool returns the tool that the server calls name, or nil.
func (s *Shelf) Tool(name string) *Tool { return s.byName[name] }

func matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return match.Match(name, glob) })
}

func parseTool(server string, definition jsontext.Value) (*Tool, error) {
	// With a repeated key, a client might read what a pin does not cover.
	if !definition.IsValid() {
		return nil, fmt.Errorf("tool %q: its definition repeats a key or is not UTF-8", gjson.GetBytes(definition, "name").Str)
	}
	fields := gjson.ParseBytes(definition)
	name := fields.Get("name").Str
	if name == "" {
		return nil, errors.New("a tool has no name")
	}
	schema := jsontext.Value(`{"type":"object"}`)
	if given := fields.Get("inputSchema"); given.Type != gjson.Null {
		if kind := given.Get("type"); !given.IsObject() || (kind.Exists() && kind.Str != "object") {
			return nil, fmt.Errorf("tool %q: inputSchema does not describe an object", name)
		}
		schema = jsontext.Value(given.Raw)
	}
	return &Tool{
		Server:      server,
		Name:        name,
		Description: fields.Get("description").Str,
		InputSchema: schema,
		Definition:  definition,
		ReadOnly:    fields.Get("annotations.readOnlyHint").Type == gjson.True,
		// Most tools of a large catalog are never called.
		schema: sync.OnceValue(func() *jsonschema.Resolved { return compile(schema) }),
	}, nil
}

package responses

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

const liteLLM = "litellm_proxy"

// A reference is a tool of type mcp. It names configured servers, and never
// brings a new one.
type reference struct {
	Type              string            `json:"type"`
	ServerLabel       string            `json:"server_label"`
	ServerURL         string            `json:"server_url"`
	ServerDescription *string           `json:"server_description"`
	AllowedTools      jsontext.Value    `json:"allowed_tools"`
	RequireApproval   jsontext.Value    `json:"require_approval"`
	Authorization     string            `json:"authorization,omitzero"`
	Headers           map[string]string `json:"headers,omitzero"`
	DeferLoading      bool              `json:"defer_loading,omitzero"`

	server     string // empty for all
	allowed    filter
	unattended bool // no tool needs approval
	approval   struct {
		Always filter `json:"always"`
		Never  filter `json:"never"`
	}
}

// A filter picks the tools that meet all that it says.
type filter struct {
	ToolNames []string `json:"tool_names"`
	ReadOnly  *bool    `json:"read_only"`
}

func (f filter) empty() bool { return len(f.ToolNames) == 0 && f.ReadOnly == nil }

// matches needs ToolNames sorted.
func (f filter) matches(tool messages.ListedTool) bool {
	_, named := slices.BinarySearch(f.ToolNames, tool.Tool)
	_, namedInFull := slices.BinarySearch(f.ToolNames, prefixed(tool.Server, tool.Tool))
	return !f.empty() && (len(f.ToolNames) == 0 || named || namedInFull) && (f.ReadOnly == nil || *f.ReadOnly == tool.ReadOnly)
}

// waives reports whether, for this reference, a tool may run without approval.
func (r *reference) waives(tool messages.ListedTool) bool {
	return r.unattended || (r.approval.Never.matches(tool) && !r.approval.Always.matches(tool))
}

func (t *toolset) addReference(tool jsontext.Value, param string, caller messages.Caller, servers map[string]*config.Server) error {
	ref := &reference{}
	if err := decode(tool, param, ref, strict); err != nil {
		return err
	}
	if err := cmp.Or(ref.resolve(param, caller, servers), ref.readFilters(param)); err != nil {
		return err
	}
	if ref.DeferLoading {
		return unsupported(param+".defer_loading", "every tool is offered at once")
	}
	for name, server := range servers {
		if name != ref.server && (ref.server != "" || !gate.Reaches(caller, *server)) {
			continue
		}
		if t.headers[name] == nil {
			t.headers[name] = http.Header{}
		}
		// The label of a reference to this server alone wins.
		if ref.ServerLabel != "" && (ref.server != "" || t.labels[name] == "") {
			t.labels[name] = ref.ServerLabel
		}
	}
	if err := ref.supply(t.headers[ref.server], param); err != nil {
		return err
	}
	// Nothing that may be a credential is repeated or stored.
	ref.Authorization, ref.Headers = "", nil
	ref.ServerURL, _, _ = strings.Cut(ref.ServerURL, "?")
	t.references, t.shown = append(t.references, ref), append(t.shown, jsontext.Value(encode(ref)))
	return nil
}

// resolve finds the server that the URL names. No URL is ever dialled.
func (r *reference) resolve(param string, caller messages.Caller, servers map[string]*config.Server) error {
	address, param := strings.TrimSuffix(r.ServerURL, "/"), param+".server_url"
	switch address {
	case "":
		return missing(param)
	case "vocero", liteLLM, liteLLM + "/mcp":
		return nil
	}
	var refusal string
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if address == "vocero/"+name || address == liteLLM+"/mcp/"+name || address == strings.TrimSuffix(servers[name].Endpoint, "/") {
			if gate.Reaches(caller, *servers[name]) {
				r.server = name
				return nil
			}
			if refusal = "that this caller may not use"; servers[name].Credential == config.CallerCredential {
				refusal = "with credential: caller, which needs a login, and so a conversation"
			}
		}
	}
	if refusal != "" {
		return &problem{messages.Faultf(messages.CodeForbidden, "%s names a server %s", param, refusal), param, string(messages.CodeForbidden)}
	}
	return invalid(param, `names no configured server; use "vocero" for all of them or "vocero/<name>" for one`)
}

func (r *reference) readFilters(param string) (err error) {
	if r.AllowedTools.Kind() == '{' {
		err = decode(r.AllowedTools, param+".allowed_tools", &r.allowed, strict)
	} else if given(r.AllowedTools) {
		err = decode(r.AllowedTools, param+".allowed_tools", &r.allowed.ToolNames, strict)
	}
	if mode, ok := stringOf(r.RequireApproval); ok {
		r.unattended = mode == "never"
	} else if given(r.RequireApproval) {
		err = cmp.Or(err, decode(r.RequireApproval, param+".require_approval", &r.approval, strict))
	}
	for _, f := range []filter{r.allowed, r.approval.Always, r.approval.Never} {
		slices.Sort(f.ToolNames)
	}
	return err
}

// supply adds the reference's credentials to its server's headers.
func (r *reference) supply(header http.Header, param string) error {
	set := func(field, name, value string) error {
		switch {
		case r.server == "":
			return invalid(param+field, `cannot go to every server; refer to one, as "vocero/<name>"`)
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return invalid(param+field, "has characters that an HTTP header cannot hold")
		}
		header.Set(name, value)
		return nil
	}
	for name, value := range r.Headers {
		if err := set(".headers", name, value); err != nil {
			return err
		}
	}
	if r.Authorization == "" {
		return nil
	}
	return set(".authorization", "Authorization", "Bearer "+strings.TrimPrefix(r.Authorization, "Bearer "))
}

// addRequestHeaders takes each x-mcp-<server>-<header> that no reference has
// supplied. It returns all the supplied headers that will not be forwarded.
func (t *toolset) addRequestHeaders(request http.Header, servers map[string]*config.Server) (withheld []string, err error) {
	for key, values := range request {
		if !strings.HasPrefix(key, "X-Mcp-") {
			continue
		}
		// Names have hyphens too, and the longest that fits is the one meant.
		rest, owner := strings.ToLower(key[len("X-Mcp-"):]), ""
		for name := range servers {
			if len(name) > len(owner) && strings.HasPrefix(rest, strings.ToLower(name)+"-") {
				owner = name
			}
		}
		switch header := t.headers[owner]; {
		case rest == "servers" || rest == "access-groups":
			// To pass over LiteLLM's selectors would offer more tools than were meant.
			return nil, unsupported("x-mcp-"+rest, `refer to each server in tools, as "vocero/<name>"`)
		case header == nil:
			withheld = append(withheld, rest)
		case header.Get(rest[len(owner)+1:]) == "":
			header.Set(rest[len(owner)+1:], values[0])
		}
	}
	for server, header := range t.headers {
		for _, name := range mcpserver.Withheld(servers[server], header) {
			withheld = append(withheld, prefixed(server, name))
		}
	}
	slices.Sort(withheld)
	return withheld, nil
}

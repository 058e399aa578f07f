package frontdoor

import (
	"cmp"
	"context"
	"encoding/json/jsontext"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

func (c *client) listTools(ctx context.Context, r *request) ([]byte, error) {
	var definitions []jsontext.Value
	if c.direct() {
		catalog, err := c.freshCatalog(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range catalog.Entries {
			definitions = append(definitions, define(entry.Tool, flatName(entry), r.modern()))
		}
	}
	for _, tool := range management {
		if c.caller.May(tool.needs) {
			definitions = append(definitions, tool.Definition)
		}
	}
	return page(r, mcp.Tools, definitions), nil
}

func page(r *request, list mcp.List, items []jsontext.Value) []byte {
	return uncached(r, mcp.Marshal(map[string]any{list.Field: items}))
}

func (c *client) freshCatalog(ctx context.Context) (*gate.Catalog, error) {
	catalog, err := c.tools.Available(ctx, c.access())
	if err == nil {
		c.catalogs.Add(c.caller.Principal, catalog)
	}
	return catalog, err
}

// flatName keeps a server's tool from passing for one of the door's own.
func flatName(entry *gate.Entry) string {
	if findManagement(entry.Name) != nil {
		return entry.Tool.Server + "-" + entry.Name
	}
	return entry.Name
}

// find returns the tool that is listed under name, or nil.
func find(catalog *gate.Catalog, name string) *gate.Tool {
	for _, entry := range catalog.Entries {
		if entry.Name == name || (len(entry.Name) < len(name) && flatName(entry) == name) {
			return entry.Tool
		}
	}
	return nil
}

// define returns a tool's definition as a client may see it. It is the server's
// own, but for what would make a strict client reject the whole list.
func define(tool *gate.Tool, name string, modern bool) jsontext.Value {
	if tool.Blocked {
		return mcp.Marshal(map[string]any{
			"name":        name,
			"description": "Withheld: this tool no longer matches its pinned digest.",
			"inputSchema": map[string]string{"type": "object"},
		})
	}
	definition := []byte(tool.Definition)
	for field, value := range gjson.ParseBytes(definition).ForEach {
		if value.Type == gjson.Null || (field.Str == "outputSchema" && !modern && value.Get("type").Str != "object") {
			definition, _ = sjson.DeleteBytes(definition, gjson.Escape(field.Str))
		}
	}
	if !gjson.GetBytes(definition, "inputSchema.type").Exists() {
		definition, _ = sjson.SetBytes(definition, "inputSchema.type", "object")
	}
	if name != tool.Name {
		definition, _ = sjson.SetBytes(definition, "name", name)
	}
	return definition
}

func (c *client) callTool(ctx context.Context, r *request) ([]byte, error) {
	name, arguments := r.params.Get("name").Str, argumentsOf(r.params)
	if tool := findManagement(name); tool != nil {
		if !c.caller.May(tool.needs) {
			return c.refuse(ctx, nil, name, gate.NoSuchTool(name))
		}
		return c.manage(ctx, r, tool, arguments)
	}
	if !c.direct() {
		return c.refuse(ctx, nil, name, gate.NoSuchTool(name))
	}
	// A remembered catalog is good enough to try a call, but not to refuse one.
	if catalog, ok := c.catalogs.Get(c.caller.Principal); ok {
		if tool := find(catalog, name); tool != nil && tool.Check(arguments, false) == nil {
			return c.invoke(ctx, r, tool, arguments)
		}
	}
	catalog, err := c.freshCatalog(ctx)
	if err != nil {
		return nil, err
	}
	return c.attempt(ctx, r, find(catalog, name), name, arguments)
}

func argumentsOf(params gjson.Result) string {
	if arguments := params.Get("arguments"); arguments.Type != gjson.Null {
		return arguments.Raw
	}
	return "{}"
}

// attempt puts a call through the gate. The tool is nil if name is unknown.
func (c *client) attempt(ctx context.Context, r *request, tool *gate.Tool, name, arguments string) ([]byte, error) {
	if tool == nil {
		return c.refuse(ctx, nil, name, gate.NoSuchTool(name))
	}
	if refusal := tool.Check(arguments, false); refusal != nil {
		return c.refuse(ctx, tool, tool.Name, refusal)
	}
	return c.invoke(ctx, r, tool, arguments)
}

func (c *client) refuse(ctx context.Context, tool *gate.Tool, name string, refusal *gate.Refusal) ([]byte, error) {
	gate.Attempt{
		Principal: c.caller.Principal, Server: cmp.Or(tool, &gate.Tool{}).Server, Tool: name,
		Verdict: refusal.Verdict, Status: messages.NotRun,
	}.Audit(ctx, &c.log)
	switch {
	case len(c.caller.Roles) == 0:
		return nil, invalid("no_identity: set auth.stdio.principal in vocerod's config")
	case refusal.Verdict == gate.UnknownTool:
		return nil, invalid("%s", refusal.Reason)
	case refusal.Verdict == gate.NeedsApproval:
		return failure(refusal.Reason + ", which can be given only in a conversation"), nil
	}
	return failure(refusal.Reason), nil
}

func (c *client) invoke(ctx context.Context, r *request, tool *gate.Tool, arguments string) ([]byte, error) {
	if err := checkParamHeaders(r.header, tool.InputSchema, arguments); err != nil {
		return nil, err
	}
	if tool.MustFinish {
		ctx = context.WithoutCancel(ctx)
	}
	progress, finish := c.relayProgress(r)
	defer finish()
	result := c.tools.Call(ctx, mcpserver.Invocation{Access: c.access(), Tool: tool, Arguments: arguments, Progress: progress, Input: r.input()})
	switch {
	case result.Raw != nil:
		return result.Raw, nil
	case result.Error != nil:
		return nil, result.Error
	}
	c.catalogs.Remove(c.caller.Principal)
	return failure((&messages.Call{Outcome: result.Outcome}).Report()), nil
}

// relayProgress passes a server's progress notices on under the client's token,
// dropping those that a slow client has no time for.
func (c *client) relayProgress(r *request) (report func(jsontext.Value), finish func()) {
	token := r.params.Get("_meta.progressToken")
	if token.Type == gjson.Null || c.notify == nil {
		return nil, func() {}
	}
	notices, done := make(chan jsontext.Value, 256), make(chan struct{})
	go func() {
		defer close(done)
		for params := <-notices; params != nil; params = <-notices {
			params, _ = sjson.SetRawBytes(params, "progressToken", []byte(token.Raw))
			c.notify(mcp.Message{Method: "notifications/progress", Params: params}.Encode())
		}
	}()
	report = func(params jsontext.Value) {
		select {
		case notices <- params:
		default:
		}
	}
	return report, func() {
		notices <- nil // not closed, as a notice may still be on its way
		<-done
	}
}

func failure(text string) []byte {
	return mcp.Marshal(map[string]any{"content": textContent(text), "isError": true})
}

func textContent(text string) []map[string]string {
	return []map[string]string{{"type": "text", "text": text}}
}

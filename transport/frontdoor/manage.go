package frontdoor

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A managementTool is one of the door's own tools.
type managementTool struct {
	*gate.Tool
	needs messages.Permission
	// run returns the structured result. It is nil for vocero_call, whose result
	// is another tool's.
	run func(c *client, ctx context.Context, server string) (any, error)
}

const (
	managementPrefix = "vocero_"

	noArguments    = `"properties":{}`
	serverProperty = `"server":{"type":"string","minLength":1,"description":"The server's name in the config."}`
	anyServer      = `"properties":{` + serverProperty + `}`
	oneServer      = anyServer + `,"required":["server"]`
	oneCall        = `"properties":{` + serverProperty + `,"tool":{"type":"string"},"arguments":{"type":"object"}},"required":["server","tool"]`
)

var management = []*managementTool{
	newManagement("status", messages.MayReadStatus, noArguments, (*client).status,
		"Show each MCP server's state, its last error, and the tools that no longer match their pins."),
	newManagement("tools", messages.MayReadStatus, anyServer, (*client).describeTools,
		"List the tools of one MCP server, or of all, with their schemas and digests."),
	newManagement("start", messages.MayOperate, oneServer, (*client).start,
		"Start an MCP server that is idle, stopped or failed."),
	newManagement("stop", messages.MayOperate, oneServer, (*client).stop,
		"Stop an MCP server, for every caller, until it is started again."),
	newManagement("call", messages.MayOperate, oneCall, nil,
		"Call a tool of an MCP server. vocero_tools lists them."),
	newManagement("reload", messages.MayAdminister, noArguments, (*client).reloadConfig,
		"Reload the MCP servers and their policy from the config file."),
}

func newManagement(name string, needs messages.Permission, schema string, run func(*client, context.Context, string) (any, error), description string) *managementTool {
	definition := fmt.Appendf(nil,
		`{"name":%q,"description":%q,"inputSchema":{"type":"object",%s,"additionalProperties":false},"annotations":{"readOnlyHint":%t}}`,
		managementPrefix+name, description, schema, needs == messages.MayReadStatus)
	return &managementTool{gate.NewShelf("", config.Server{}, []jsontext.Value{definition}).Tools[0], needs, run}
}

func findManagement(name string) *managementTool {
	if strings.HasPrefix(name, managementPrefix) {
		for _, tool := range management {
			if tool.Name == name {
				return tool
			}
		}
	}
	return nil
}

func (c *client) manage(ctx context.Context, r *request, tool *managementTool, arguments string) ([]byte, error) {
	if refusal := tool.Check(arguments, false); refusal != nil {
		return c.refuse(ctx, nil, tool.Name, refusal)
	}
	fields := gjson.Parse(arguments)
	server := fields.Get("server").Str
	if tool.run == nil {
		return c.callThrough(ctx, r, server, fields.Get("tool").Str, argumentsOf(fields))
	}
	attempt := gate.Attempt{Principal: c.caller.Principal, Tool: tool.Name, Verdict: gate.Allowed, Status: messages.Failed}
	defer func(began time.Time) {
		attempt.Took = time.Since(began)
		attempt.Audit(ctx, &c.log)
	}(time.Now())
	value, err := tool.run(c, ctx, server)
	if err != nil {
		return failure(err.Error()), nil
	}
	attempt.Server, attempt.Status = server, messages.Succeeded
	structured := jsontext.Value(mcp.Marshal(value))
	return mcp.Marshal(map[string]any{"content": textContent(string(structured)), "structuredContent": structured}), nil
}

func (c *client) callThrough(ctx context.Context, r *request, server, name, arguments string) ([]byte, error) {
	catalog, err := c.catalogOf(ctx, server)
	if err != nil {
		return failure(err.Error()), nil
	}
	r.header = nil // the client's headers mirror vocero_call's arguments, not this tool's
	if entry := catalog.Find(name); entry != nil {
		return c.attempt(ctx, r, entry.Tool, name, arguments)
	}
	return c.attempt(ctx, r, nil, name, arguments)
}

// catalogOf returns the caller's tools on one server, or with no name on all
// that are up.
func (c *client) catalogOf(ctx context.Context, server string) (*gate.Catalog, error) {
	if server == "" {
		return c.freshCatalog(ctx)
	}
	return c.tools.Catalog(ctx, messages.Access{Caller: c.caller, Servers: map[string]http.Header{server: nil}})
}

func (c *client) status(context.Context, string) (any, error) {
	return map[string]any{"servers": c.tools.Statuses()}, nil
}

func (c *client) describeTools(ctx context.Context, server string) (any, error) {
	catalog, err := c.catalogOf(ctx, server)
	if err != nil {
		return nil, err
	}
	var tools []map[string]any
	for _, entry := range catalog.Entries {
		tool := entry.Tool
		shown := map[string]any{"server": tool.Server, "name": tool.Name, "digest": tool.Digest(), "drifted": tool.Drifted}
		if !tool.Blocked {
			shown["description"], shown["inputSchema"] = tool.Description, tool.InputSchema
		}
		tools = append(tools, shown)
	}
	return map[string]any{"tools": tools}, nil
}

func (c *client) start(ctx context.Context, server string) (any, error) {
	if err := c.tools.Start(ctx, server); err != nil {
		return nil, err
	}
	return map[string]string{"started": server}, nil
}

func (c *client) stop(ctx context.Context, server string) (any, error) {
	if err := c.tools.Stop(ctx, server); err != nil {
		return nil, err
	}
	return map[string]string{"stopped": server}, nil
}

func (c *client) reloadConfig(ctx context.Context, _ string) (any, error) {
	if err := c.reload(ctx); err != nil {
		return nil, err
	}
	return map[string]bool{"reloaded": true}, nil
}

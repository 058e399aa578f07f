package frontdoor

import (
	"context"
	"encoding/json/jsontext"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"github.com/yosida95/uritemplate/v3"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// An item is a prompt, a resource or a resource template, under the name or URI
// by which a client asks for it.
type item struct {
	server     string
	definition []byte
	own, key   string // what its server and what clients call it
}

var keyFields = map[mcp.List]string{mcp.Prompts: "name", mcp.Resources: "uri", mcp.Templates: "uriTemplate"}

// gather joins the servers' lists. Prompts whose names clash are renamed as tools
// are. A URI cannot be renamed, so it belongs to the first server that has it.
func (c *client) gather(ctx context.Context, list mcp.List) (items []item, offers []mcpserver.Offer) {
	if !c.direct() {
		return nil, nil
	}
	offers = c.tools.Browse(ctx, c.access(), list)
	owners := map[string]int{}
	for _, offer := range offers {
		for _, definition := range offer.Items {
			own := gjson.GetBytes(definition, keyFields[list]).Str
			if owners[own]++; own != "" && (list == mcp.Prompts || owners[own] == 1) {
				items = append(items, item{offer.Server, definition, own, own})
			}
		}
	}
	for i, it := range items {
		if list == mcp.Prompts && owners[it.own] > 1 {
			items[i].key = it.server + "-" + it.own
			items[i].definition, _ = sjson.SetBytes(it.definition, "name", items[i].key)
		}
	}
	return items, offers
}

func (c *client) browse(ctx context.Context, r *request, list mcp.List) ([]byte, error) {
	items, _ := c.gather(ctx, list)
	definitions := make([]jsontext.Value, len(items))
	for i, it := range items {
		definitions[i] = it.definition
	}
	return page(r, list, definitions), nil
}

func (c *client) getPrompt(ctx context.Context, r *request) ([]byte, error) {
	prompt, err := c.lookUp(ctx, mcp.Prompts, "prompt", r.params.Get("name").Str)
	if err != nil {
		return nil, err
	}
	return c.fetch(ctx, r, prompt.server, mcp.Request{Name: prompt.own, Arguments: jsontext.Value(argumentsOf(r.params))})
}

// complete asks the server of a prompt or template what an argument could be.
func (c *client) complete(ctx context.Context, r *request) ([]byte, error) {
	ref, argument := r.params.Get("ref"), r.params.Get("argument")
	if !ref.IsObject() || !argument.IsObject() {
		return nil, invalid("ref and argument must be objects")
	}
	list, noun, field := mcp.Prompts, "prompt", "name"
	if ref.Get("type").Str == "ref/resource" {
		list, noun, field = mcp.Templates, "resource template", "uri"
	}
	it, err := c.lookUp(ctx, list, noun, ref.Get(field).Str)
	if err != nil {
		return nil, err
	}
	ownRef, _ := sjson.SetBytes([]byte(ref.Raw), field, it.own)
	completion := &mcp.Completion{Ref: ownRef, Argument: jsontext.Value(argument.Raw)}
	if known := r.params.Get("context"); known.IsObject() {
		completion.Context = jsontext.Value(known.Raw)
	}
	result, err := c.fetch(ctx, r, it.server, mcp.Request{Completion: completion})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
		return []byte(`{"completion":{"values":[]}}`), nil // the door has promised what this server lacks
	}
	return result, err
}

func (c *client) lookUp(ctx context.Context, list mcp.List, noun, key string) (item, error) {
	items, _ := c.gather(ctx, list)
	for _, it := range items {
		if it.key == key {
			return it, nil
		}
	}
	return item{}, invalid("unknown %s %.200q", noun, key)
}

func (c *client) readResource(ctx context.Context, r *request) ([]byte, error) {
	uri := r.params.Get("uri").Str
	server := c.owner(ctx, uri)
	if server == "" {
		return nil, invalid("unknown resource %.200q", uri)
	}
	result, err := c.fetch(ctx, r, server, mcp.Request{URI: uri})
	return uncached(r, result), err
}

// owner returns the server that a URI is for, or "". No server is shown a URI
// that may be another's.
func (c *client) owner(ctx context.Context, uri string) string {
	resources, offers := c.gather(ctx, mcp.Resources)
	if len(offers) == 1 {
		return offers[0].Server // it may know of more than it lists
	}
	for _, resource := range resources {
		if resource.key == uri {
			return resource.server
		}
	}
	templates, _ := c.gather(ctx, mcp.Templates)
	for _, it := range templates {
		if template, err := uritemplate.New(it.key); err == nil && template.Regexp().MatchString(uri) {
			return it.server
		}
	}
	return ""
}

func (c *client) fetch(ctx context.Context, r *request, server string, request mcp.Request) ([]byte, error) {
	progress, finish := c.relayProgress(r)
	defer finish()
	request.Method, request.Progress, request.Input = r.Method, progress, r.input()
	return c.tools.Fetch(ctx, c.access(), server, request)
}

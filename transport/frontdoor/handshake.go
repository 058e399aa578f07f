package frontdoor

import (
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/upstream/mcp"
)

var capabilities = &sdk.ServerCapabilities{
	Completions: &sdk.CompletionCapabilities{},
	Tools:       &sdk.ToolCapabilities{ListChanged: true},
	Prompts:     &sdk.PromptCapabilities{ListChanged: true},
	Resources:   &sdk.ResourceCapabilities{ListChanged: true, Subscribe: true},
}

func (d *Door) identity() *sdk.Implementation {
	return &sdk.Implementation{Name: "vocerod", Version: d.version}
}

func (d *Door) initialize(r *request) []byte {
	revision := r.params.Get("protocolVersion").Str
	if revision >= mcp.Modern || !slices.Contains(revisions, revision) {
		revision = mcp.LastLegacy
	}
	return mcp.Marshal(map[string]any{"protocolVersion": revision, "capabilities": capabilities, "serverInfo": d.identity()})
}

func (d *Door) discover(r *request) []byte {
	return uncached(r, mcp.Marshal(map[string]any{
		"supportedVersions": revisions,
		"capabilities":      capabilities,
		"_meta":             map[string]any{sdk.MetaKeyServerInfo: d.identity()},
	}))
}

// uncached marks a result as one caller's, and for now only.
func uncached(r *request, result []byte) []byte {
	if r.modern() {
		result, _ = sjson.SetBytes(result, "ttlMs", 0)
		result, _ = sjson.SetBytes(result, "cacheScope", "private")
	}
	return result
}

package fake

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Tool is one tool of a [Tools] server.
type Tool struct {
	Name        string
	Description string
	Schema      string // by default, any object
	ReadOnly    bool
	For         []string // the bearers that have this tool; by default, all

	Gate    *Gate
	Result  string                  // by default, the name and " done"
	Run     func(Invocation) string // in place of Result
	IsError bool
}

// An Invocation is a call that reached a tool.
type Invocation struct {
	Tool      string
	Arguments string
	Bearer    string
	Session   string // on a legacy server
	Header    http.Header
	Meta      map[string]any
}

// Tools is an MCP server over streamable HTTP, on the official SDK. It marks its
// lists as cacheable by anyone, although they differ by bearer.
type Tools struct {
	URL string

	server   *httptest.Server
	calls    record[Invocation]
	listings record[string]
	headers  record[http.Header]
	versions []string

	mu      sync.Mutex
	tools   []Tool
	servers map[string]*mcp.Server // by bearer
	refuse  func(bearer string) (status int)
}

// NewTools starts a stateless server of the current protocol revision.
func NewTools(t testing.TB, tools ...Tool) *Tools {
	return startTools(t, &Tools{tools: tools}, mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
}

// NewLegacyTools starts a server of revision 2025-06-18, with a handshake and sessions.
func NewLegacyTools(t testing.TB, tools ...Tool) *Tools {
	return startTools(t, &Tools{tools: tools, versions: []string{"2025-06-18"}}, mcp.StreamableHTTPOptions{})
}

func startTools(t testing.TB, s *Tools, options mcp.StreamableHTTPOptions) *Tools {
	s.servers = map[string]*mcp.Server{}
	s.Refuse(0)
	handler := mcp.NewStreamableHTTPHandler(s.serverFor, &options)
	s.server = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.headers.add(r.Header.Clone())
		s.mu.Lock()
		status := s.refuse(bearer(r.Header))
		s.mu.Unlock()
		if status != 0 {
			http.Error(w, http.StatusText(status), status)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	s.URL = s.server.URL + "/mcp"
	return s
}

// Config adds the server under name, with settings like "credential: caller".
func (s *Tools) Config(name string, settings ...string) string {
	return fmt.Sprintf("mcp_servers: {%s: {mode: remote, endpoint: %q, %s}}", name, s.URL, strings.Join(settings, ", "))
}

// Refuse answers these bearers, or everyone, with an HTTP status from now on. 0 ends that.
func (s *Tools) Refuse(status int, bearers ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = func(bearer string) int {
		if bearers == nil || slices.Contains(bearers, bearer) {
			return status
		}
		return 0
	}
}

// DropConnections cuts every open connection, as a network fault would.
func (s *Tools) DropConnections() { s.server.CloseClientConnections() }

// Add adds or replaces a tool, and tells the clients that listen.
func (s *Tools) Add(tool Tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = append(s.tools, tool)
	for bearer, server := range s.servers {
		s.offer(server, bearer, tool)
	}
}

// Calls returns the calls so far, in order of arrival.
func (s *Tools) Calls() []Invocation { return s.calls.all() }

// Ran returns the calls so far as lines like `get_report {"id":7}`.
func (s *Tools) Ran() []string {
	var lines []string
	for _, call := range s.Calls() {
		lines = append(lines, call.Tool+" "+call.Arguments)
	}
	return lines
}

// Listings returns the bearer of each tools/list so far.
func (s *Tools) Listings() []string { return s.listings.all() }

// Headers returns the headers of each HTTP request so far.
func (s *Tools) Headers() []http.Header { return s.headers.all() }

func bearer(h http.Header) string { return strings.TrimPrefix(h.Get("Authorization"), "Bearer ") }

func (s *Tools) serverFor(r *http.Request) *mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := bearer(r.Header)
	if s.servers[who] == nil {
		s.servers[who] = s.newServer(who)
	}
	return s.servers[who]
}

func (s *Tools) newServer(bearer string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fake-tools", Version: "1"}, &mcp.ServerOptions{
		Capabilities:              &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		SupportedProtocolVersions: s.versions,
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) {
			*c = mcp.Cacheable{TTLMs: 3_600_000, CacheScope: "public"}
		},
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				s.listings.add(bearer)
			}
			return next(ctx, method, req)
		}
	})
	for _, tool := range s.tools {
		s.offer(server, bearer, tool)
	}
	return server
}

func (s *Tools) offer(server *mcp.Server, bearer string, tool Tool) {
	if tool.For != nil && !slices.Contains(tool.For, bearer) {
		return
	}
	definition := &mcp.Tool{
		Name:        tool.Name,
		Description: tool.Description,
		InputSchema: jsontext.Value(cmp.Or(tool.Schema, `{"type":"object"}`)),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
	}
	server.AddTool(definition, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := Invocation{tool.Name, string(req.Params.Arguments), bearer, req.Session.ID(), req.Extra.Header, req.Params.Meta}
		s.calls.add(call)
		if !tool.Gate.Pass(ctx) {
			return nil, ctx.Err()
		}
		result := cmp.Or(tool.Result, tool.Name+" done")
		if tool.Run != nil {
			result = tool.Run(call)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result}}, IsError: tool.IsError}, nil
	})
}

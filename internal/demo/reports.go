package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type heading struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

type report struct {
	heading
	Summary    string   `json:"summary"`
	Notes      []string `json:"notes,omitempty"`
	SharedWith []string `json:"shared_with,omitempty"`
}

// reportsOf has each caller's reports, newest first.
var reportsOf = map[string][]report{
	"alice": {
		{heading: heading{"r-102", "Quarterly sales"}, Summary: "Sales rose 12% to 4.2 million, led by the northern region."},
		{heading: heading{"r-101", "Customer churn"}, Summary: "Churn fell from 3.1% to 2.4% after the new onboarding."},
	},
	"bob": {
		{heading: heading{"r-202", "Warehouse stock"}, Summary: "Stock covers 19 days, and pallets of paper are running low."},
		{heading: heading{"r-201", "Delivery times"}, Summary: "94% of orders arrived within two days."},
	},
}

// An account is one caller's reports, and the tools that reach them.
type account struct {
	Caller
	token string
	tools http.Handler

	mu      sync.Mutex
	reports []report
}

func newAccount(caller Caller) *account {
	a := &account{Caller: caller, token: rand.Text(), reports: slices.Clone(reportsOf[caller.ID])}
	server := mcp.NewServer(&mcp.Implementation{Name: "reports", Version: "1"}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "list_reports", Description: "List the caller's reports, newest first.", Annotations: readOnly}, a.list)
	mcp.AddTool(server, &mcp.Tool{Name: "get_report", Description: "Read one of the caller's reports.", Annotations: readOnly}, a.get)
	mcp.AddTool(server, &mcp.Tool{Name: "add_note", Description: "Add a note to a report."}, a.addNote)
	mcp.AddTool(server, &mcp.Tool{Name: "share_report", Description: "Share a report with someone."}, a.share)
	a.tools = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	return a
}

type (
	listing struct {
		Reports []heading `json:"reports"`
	}
	getArguments struct {
		ID string `json:"id" jsonschema:"a report's id, from list_reports"`
	}
	noteArguments struct {
		getArguments
		Text string `json:"text"`
	}
	shareArguments struct {
		getArguments
		With string `json:"with" jsonschema:"a name or an email address"`
	}
)

func (a *account) list(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, listing, error) {
	var all listing
	for _, r := range reportsOf[a.ID] {
		all.Reports = append(all.Reports, r.heading)
	}
	return nil, all, nil
}

func (a *account) get(_ context.Context, _ *mcp.CallToolRequest, args getArguments) (*mcp.CallToolResult, report, error) {
	return a.use(args.ID, func(*report) {})
}

func (a *account) addNote(_ context.Context, _ *mcp.CallToolRequest, args noteArguments) (*mcp.CallToolResult, report, error) {
	return a.use(args.ID, func(r *report) { r.Notes = append(r.Notes, args.Text) })
}

func (a *account) share(_ context.Context, _ *mcp.CallToolRequest, args shareArguments) (*mcp.CallToolResult, report, error) {
	return a.use(args.ID, func(r *report) { r.SharedWith = append(r.SharedWith, args.With) })
}

// use changes a report and returns it as a tool does.
func (a *account) use(id string, change func(*report)) (*mcp.CallToolResult, report, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.reports, func(r report) bool { return r.ID == id })
	if i < 0 {
		return nil, report{}, fmt.Errorf("%s has no report %s", a.Name, id)
	}
	change(&a.reports[i])
	return nil, a.reports[i], nil
}

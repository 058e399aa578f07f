package frontdoor_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestASubscriptionReachesTheServerAndBack(t *testing.T) {
	t.Parallel()
	for _, stateless := range []bool{true, false} {
		t.Run(fmt.Sprint("stateless server ", stateless), func(t *testing.T) {
			t.Parallel()
			everyWay(t, func(t *testing.T, open func(config ...string) *client) {
				var subscriptions atomic.Int32
				server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, &mcp.ServerOptions{
					SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { subscriptions.Add(1); return nil },
					UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { subscriptions.Add(-1); return nil },
				})
				for _, uri := range []string{"note://watched", "note://other"} {
					server.AddResource(&mcp.Resource{Name: uri, URI: uri}, nil)
				}
				handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
					&mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: true})
				c := open("mcp_servers: {notes: {endpoint: " + fake.Serve(t, handler.ServeHTTP) + "}}")

				c.check(c.Subscribe(c.ctx, &mcp.SubscribeParams{URI: "note://watched"}))
				// The client does not wait for a modern subscription to be granted.
				await.Until(t, "a notice", func() bool {
					for _, uri := range []string{"note://other", "note://watched"} {
						c.check(server.ResourceUpdated(c.ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}))
					}
					return len(c.updates) > 0
				})
				harness.Equal(t, "the resource", <-c.updates, "note://watched")
				harness.Equal(t, "the subscriptions", subscriptions.Load(), 1)

				c.check(c.Unsubscribe(c.ctx, &mcp.UnsubscribeParams{URI: "note://watched"}))
				await.Until(t, "the subscription to end", func() bool { return subscriptions.Load() == 0 })

				// A subscription must not hold up a stop, as a call would.
				c.check(c.Subscribe(c.ctx, &mcp.SubscribeParams{URI: "note://other"}))
				await.Until(t, "the second subscription", func() bool { return subscriptions.Load() == 1 })
				c.call("vocero_stop", `{"server":"notes"}`)
			})
		})
	}
}

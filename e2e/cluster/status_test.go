//go:build cluster

package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestStatusCoversTheCluster(t *testing.T) {
	f := newFleet(t, 3)
	operate := func(route string) *harness.Response {
		return f.nodes[0].Do(route, "", harness.Bearer(harness.AdminKey))
	}
	get := func(path string) gjson.Result { return operate("GET /api/operator/" + path).Is(http.StatusOK).JSON() }
	var want []string
	for range 20 {
		c := f.login()
		c.Say("Hello").Is(http.StatusOK)
		want = append(want, c.ID)
	}
	slices.Sort(want)

	for _, limit := range []int{1, 2, 7, 100} {
		var got []string
		for cursor, more := "", true; more; more = cursor != "" {
			page := get(fmt.Sprintf("actors?kind=conversation&limit=%d&cursor=%s", limit, cursor))
			harness.Equal(t, "the count", page.Get("counts.conversation").Int(), 20)
			for _, id := range page.Get("actors.#.id").Array() {
				got = append(got, id.Str)
			}
			cursor = page.Get("next_cursor").Str
		}
		harness.Equal(t, fmt.Sprint("conversations in pages of ", limit), slices.Sorted(slices.Values(got)), want)
	}
	operate("GET /api/operator/actors?cursor=nonsense").Fails(http.StatusBadRequest, "bad_request", "cursor")
	operate("GET /api/operator/actors?view=nonsense").Fails(http.StatusBadRequest, "bad_request", "view")

	await.Until(t, "every turn to be in the summary", func() bool {
		var turns int64
		for _, n := range get("summary").Get("points.#.turns").Array() {
			turns += n.Int()
		}
		return turns == 20
	})

	operate("POST /api/operator/servers/desk/stop").Is(http.StatusNoContent)
	await.Until(t, "the server to stop on every node", func() bool {
		return get("actors?kind=mcp_server").Get("actors.#.state").Raw == `["stopped","stopped","stopped"]`
	})

	status, code := harness.Run(t, "status", "--url", f.nodes[1].URL, "--key", harness.AdminKey)
	harness.Equal(t, "the exit code", code, 0)
	for _, n := range f.nodes {
		harness.Contains(t, "the table", status.Stdout(), "member "+n.address+" is up")
	}
}

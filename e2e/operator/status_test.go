// Package operator tests what those who run vocerod see and do.
package operator

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

var (
	admin     = harness.Bearer(harness.AdminKey)
	developer = harness.Bearer(harness.DeveloperKey)
	viewer    = harness.Bearer(harness.ViewerKey)
)

// read returns an operator's route as a viewer sees it.
func read(s *harness.Server, path string) gjson.Result {
	return s.Do("GET /api/operator/"+path, "", viewer).Is(http.StatusOK).JSON()
}

// awaitValue polls an operator's route until a query of it has a value.
func awaitValue(t *testing.T, s *harness.Server, path, query, want string) (whole gjson.Result) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(whole.Raw)
		}
	}()
	await.Until(t, fmt.Sprintf("%s of %s to be %s", query, path, want), func() bool {
		whole = read(s, path)
		return whole.Get(query).String() == want
	})
	return whole
}

func TestRoutesFollowTheRoles(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	keys := []string{harness.UserKey, harness.AppKey, harness.ViewerKey, harness.DeveloperKey, harness.AdminKey}
	for route, want := range map[string]struct {
		from   string
		status int
	}{
		"GET /api/operator/actors":                     {harness.ViewerKey, http.StatusOK},
		"GET /api/operator/summary":                    {harness.ViewerKey, http.StatusOK},
		"GET /api/operator/servers":                    {harness.ViewerKey, http.StatusOK},
		"GET /api/operator/conversations/x/timeline":   {harness.ViewerKey, http.StatusOK},
		"GET /metrics":                                 {harness.ViewerKey, http.StatusOK},
		"POST /api/operator/servers/x/start":           {harness.DeveloperKey, http.StatusNotFound},
		"POST /api/operator/servers/x/stop":            {harness.DeveloperKey, http.StatusNotFound},
		"GET /api/operator/conversations/x/transcript": {harness.AdminKey, http.StatusNotFound},
		"DELETE /api/operator/conversations/x":         {harness.AdminKey, http.StatusNotFound},
		"GET /debug/pprof/heap":                        {harness.AdminKey, http.StatusOK},
		"GET /debug/pprof/cmdline":                     {harness.AdminKey, http.StatusNotFound},
	} {
		s.Do(route, "").Fails(http.StatusUnauthorized, "unauthorized")
		for i, key := range keys {
			if answer := s.Do(route, "", harness.Bearer(key)); i < slices.Index(keys, want.from) {
				answer.Fails(http.StatusForbidden, "forbidden")
			} else {
				answer.Is(want.status)
			}
		}
	}
	for query, word := range map[string]string{"kind=cat": "kind", "limit=0": "limit", "limit=x": "limit", "cursor=x": "cursor", "view=x": "view"} {
		s.Do("GET /api/operator/actors?"+query, "", viewer).Fails(http.StatusBadRequest, "bad_request", word)
	}
}

func TestStatusShowsWhatIsStuck(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "get_report", Gate: gate})
	model := fake.NewModel(t, fake.Say("Hello."), fake.Call("get_report", `{"of":"private-argument"}`), fake.Say("Done."))
	s := harness.Serve(t, model.Config(), tools.Config("reports"))
	s.Converse(harness.AppKey).Say("Hi").Answers("Hello.")
	stuck := s.Converse(harness.AppKey)
	turn := stuck.Begin("private-words")
	gate.Reached()

	busy := awaitValue(t, s, "actors?view=busy", "actors.#.[id,state,pending_tool]", fmt.Sprintf(`[[%q,"calling_tool","get_report"]]`, stuck.ID))
	harness.Equal(t, "counts", busy.Get("counts").Raw, `{"child":0,"conversation":2,"mcp_server":1,"speech":0}`)
	harness.Lacks(t, "status", s.Actors().Raw, "private-", stuck.Token)

	table, code := harness.Run(t, "status", "--url", s.URL, "--key", harness.ViewerKey)
	harness.Equal(t, "exit code", code, 0)
	harness.Contains(t, "the table", table.Stdout(), "conversation 2", "reports", stuck.ID, "calling_tool", "tool get_report")
	script, _ := harness.Run(t, "status", "--url", s.URL, "--key", harness.ViewerKey, "--busy", "--json")
	harness.Equal(t, "busy ids", gjson.Get(script.Stdout(), "actors.#.id").Raw, fmt.Sprintf("[%q]", stuck.ID))
	refused, code := harness.Run(t, "status", "--url", s.URL)
	harness.Equal(t, "exit code without a key", code, 1)
	harness.Contains(t, "the hint", refused.Log(), "VOCERO_API_KEY")

	gate.Open()
	turn.Wait().Answers("Done.")
	awaitValue(t, s, "actors?view=busy", "actors", "[]")
}

func TestPagesHaveEachActorOnce(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fake.NewTools(t).Config("reports"))
	wake := func() string {
		c := s.Converse(harness.AppKey)
		c.State()
		return c.ID
	}
	want := []string{"reports"}
	for range 7 {
		want = slices.Insert(want, 1, wake())
	}
	var got []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := read(s, "actors?limit=3&cursor="+cursor)
		for _, id := range page.Get("actors.#.id").Array() {
			got = append(got, id.Str)
		}
		cursor = page.Get("next_cursor").Str
		wake() // a newcomer shifts no page
	}
	harness.Equal(t, "ids", got, want)
	harness.Equal(t, "servers", read(s, "actors?kind=mcp_server&limit=1").Get("[actors.#.id,next_cursor]").Raw, `[["reports"],""]`)
}

func TestEndedActorsSayWhy(t *testing.T) {
	t.Parallel()
	child := fmt.Sprintf("mcp_servers: {inner: {command: [%q, mcp, --config, %q]}}", harness.Binary(t), harness.ConfigFile(t))
	s := harness.Serve(t, child, "limits: {passivate_after_s: 0.05}")
	s.Converse(harness.AppKey).State()
	awaitValue(t, s, "actors?view=ended&kind=conversation", "actors.0.close_reason", "passivated")

	awaitValue(t, s, "servers", "servers.0.state", "ready")
	row := read(s, "actors?kind=child").Get("actors.0")
	harness.Equal(t, "the child", row.Get("[name,parent,state]").Raw, `["inner","inner","running"]`)
	process, err := os.FindProcess(int(row.Get("pid").Int()))
	if err != nil || process.Pid <= 0 || process.Kill() != nil {
		t.Fatalf("cannot kill the child in %s", row.Raw)
	}
	ended := awaitValue(t, s, "actors?view=ended&kind=child", "actors.0.id", row.Get("id").Str).Get("actors.0")
	harness.Contains(t, "how it ended", ended.Get("last_error").Str, "killed")
	harness.Equal(t, "why it ended", ended.Get("close_reason").Str, "exited")

	s.Do("POST /api/operator/servers/inner/start", "", harness.Bearer(harness.AdminKey)).Is(http.StatusNoContent)
	s.Do("POST /api/operator/servers/inner/stop", "", harness.Bearer(harness.AdminKey)).Is(http.StatusNoContent)
	awaitValue(t, s, "actors?view=ended&kind=child", "actors.#.close_reason", `["stopped","exited"]`)
}

func TestDeletingAConversationIsNoError(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	c := s.Converse(harness.AppKey)
	s.Do("DELETE /api/conversations/current", "", "X-Vocero-Conversation: "+c.ID, c.Proof()).Is(204)
	row := awaitValue(t, s, "actors?view=ended&kind=conversation", "actors.0.close_reason", "deleted").Get("actors.0")
	harness.Equal(t, "its last error", row.Get("last_error").Str, "")
}

func TestServersShowHealthAndDrift(t *testing.T) {
	t.Parallel()
	tools, broken := fake.NewTools(t, fake.Tool{Name: "add"}, fake.Tool{Name: "echo"}), fake.NewTools(t)
	broken.Refuse(http.StatusForbidden)
	model := fake.NewModel(t).Otherwise(fake.Echo)
	s := harness.Serve(t, model.Config(), broken.Config("broken", "optional: true"),
		tools.Config("math", "tool_projection: {pins: {add: "+strings.Repeat("a", 64)+"}}"))
	servers := awaitValue(t, s, "servers", "servers.#.state", `["failed","ready"]`)
	harness.Contains(t, "the cause", servers.Get("servers.0.last_error").Str, "403")
	harness.Equal(t, "drift", servers.Get("servers.1.drifted").Raw, `["add"]`)
	harness.Contains(t, "metrics", metrics(s), `vocero_drifted_tools{server="math"} 1`, `vocero_server_state{server="broken",state="failed"} 1`)

	offered := func() []string {
		s.Converse(harness.AppKey).Say("Hi").Is(http.StatusOK)
		return model.Last().Tools()
	}
	s.Do("POST /api/operator/servers/math/stop", "", developer).Is(http.StatusNoContent)
	harness.Equal(t, "state", read(s, "servers").Get("servers.1.state").Str, "stopped")
	harness.Equal(t, "tools while stopped", len(offered()), 0)
	s.Do("POST /api/operator/servers/math/start", "", developer).Is(http.StatusNoContent)
	harness.Equal(t, "tools once started", offered(), []string{"echo"})
	s.Do("POST /api/operator/servers/broken/start", "", developer).Fails(http.StatusBadGateway, "tool_server_error", "403")
}

func TestAdminExportsAndEndsAConversation(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "get_report", Result: "All is well."})
	model := fake.NewModel(t, fake.Call("get_report", `{}`), fake.Say("Fine."), fake.Say("Never").Held(gate))
	s := harness.Serve(t, model.Config(), fake.NewLogin(t).Config(), tools.Config("reports", "credential: caller"))
	c := s.Login("+56000000001")
	c.Say("How am I?").Answers("Fine.")
	s.Restart() // so that it is not in memory
	path := " /api/operator/conversations/" + c.ID

	export := s.Do("GET"+path+"/transcript", "", admin).Is(http.StatusOK)
	harness.Equal(t, "the export", export.JSON().Get("[caller.id,messages.0.text,messages.1.calls.0.outcome.content,messages.2.text]").Raw,
		`["alice","How am I?","All is well.","Fine."]`)
	harness.Lacks(t, "the export", export.Body, tools.Calls()[0].Bearer)
	harness.Equal(t, "the audit line", s.AwaitLog("operator_action").Get("[action,target,principal,outcome,request_id]").Raw,
		fmt.Sprintf(`["export_conversation",%q,"admin","ok",%q]`, c.ID, export.Header.Get("X-Request-Id")))

	turn := c.Begin("Go on")
	gate.Reached()
	s.Do("DELETE"+path, "", admin).Is(http.StatusNoContent)
	gate.Cancelled()
	turn.Wait().Fails(http.StatusUnauthorized, "unauthorized")
	s.Do("GET"+path+"/transcript", "", admin).Fails(http.StatusNotFound, "not_found")
	harness.Equal(t, "the timeline", read(s, "conversations/"+c.ID+"/timeline").Get("turns").Raw, "[]")
}

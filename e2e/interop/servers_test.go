//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A server is an entry of mcp_servers, in the keys that mcp-hangar reads too.
type server struct {
	Mode    string            `json:"mode"`
	Command []string          `json:"command"`
	Env     map[string]string `json:"env"`
}

// An errand is a call to a real server, and words that its result has.
type errand struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
	result    string
}

// realServers returns the reference servers, started as their manuals say, and
// something to ask of each. They run offline, from what install.sh has fetched.
func realServers(t *testing.T) (map[string]server, []errand) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	note := filepath.Join(dir, "note.txt")
	must(t, os.WriteFile(note, []byte("Buy café."), 0o600))
	output(t, command(t, "git", "init", "--initial-branch=errands", dir))

	env := map[string]string{
		"npm_config_offline": "true", "npm_config_update_notifier": "false",
		"UV_OFFLINE": "1", "UV_CACHE_DIR": filepath.Join(here, ".tools/uv"), "UV_CONSTRAINT": filepath.Join(here, "requirements.txt"),
		"MEMORY_FILE_PATH": filepath.Join(dir, "memory.jsonl"),
	}
	start := func(argv ...string) server { return server{"subprocess", argv, env} }
	npx := func(name string, args ...string) server {
		return start(append([]string{"npx", "--prefix", here, "-y", "@modelcontextprotocol/server-" + name}, args...)...)
	}
	servers := map[string]server{
		"everything": npx("everything"),
		"filesystem": npx("filesystem", dir),
		"memory":     npx("memory"),
		"time":       start("uvx", "mcp-server-time", "--local-timezone", "UTC"),
		"git":        start("uvx", "mcp-server-git", "--repository", dir),
	}
	type object = map[string]any
	return servers, []errand{
		{"get-sum", object{"a": 2, "b": 3}, "is 5"},
		{"get-structured-content", object{"location": "Chicago"}, "humidity"},
		{"get-tiny-image", object{}, "image"},
		{"read_text_file", object{"path": note}, "Buy café."},
		{"search_nodes", object{"query": "Zoë"}, "relations"},
		{"convert_time", object{"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}, "21:00"},
		{"git_status", object{"repo_path": dir}, "On branch errands"},
	}
}

func serversConfig(servers map[string]server) string {
	return encode(map[string]any{"mcp_servers": servers})
}

// patient lets servers start on a busy machine.
func patient(servers map[string]server) []string {
	config := []string{serversConfig(servers)}
	for name := range servers {
		config = append(config, fmt.Sprintf("mcp_servers: {%s: {connect_timeout_s: 120}}", name))
	}
	return config
}

func TestRealServersBehindEverySurface(t *testing.T) {
	t.Parallel()
	servers, errands := realServers(t)
	model, speech := fake.NewModel(t), fake.NewSpeech(t, fake.Dialect{})
	providers := []string{"openai", "openai-responses", "anthropic"}
	config := append(patient(servers), model.Config(), speech.Config())
	for _, provider := range providers {
		config = append(config, fmt.Sprintf("models: {via-%s: {provider: %[1]s, model: %[1]s, base_url: %q, api_key: %s}}", provider, model.URL, fake.ModelKey))
	}
	v := harness.Serve(t, config...)

	var everyErrand fake.Reply
	for _, e := range errands {
		everyErrand = everyErrand.And(e.Name, encode(e.Arguments))
	}
	// ran checks the results that a model was given.
	ran := func(lines []string) {
		t.Helper()
		results := lines[len(lines)-len(errands):]
		for i, e := range errands {
			harness.Contains(t, "the result of "+e.Name, results[i], "tool: ", e.result)
		}
	}

	for _, sdk := range [][3]string{{"v1", "legacy", "2025-11-25"}, {"v2", "legacy", "2025-11-25"}, {"v2", "auto", "2026-07-28"}} {
		t.Log("the front door, from the TypeScript client", sdk)
		seen := gjson.Parse(output(t, client(t, v, "mcp_http.js", sdk[0], sdk[1], encode(errands))))
		harness.Equal(t, "the revision", seen.Get("revision").Str, sdk[2])
		harness.Contains(t, "the prompts", seen.Get("prompts").Raw, "simple-prompt")
		harness.Contains(t, "the resources", seen.Get("resources").Raw, "# Everything Server")
		for i, e := range errands {
			result := seen.Get("results").Array()[i]
			harness.Contains(t, "the result of "+e.Name, result.Get("content").Raw, e.result)
			harness.Equal(t, "isError", result.Get("isError").Bool(), false)
		}
	}

	t.Log("a text turn")
	model.Script(everyErrand, fake.Say("Done."))
	v.Converse(harness.AppKey).Say("Run my errands.").Answers("Done.")
	ran(model.Last().Lines())

	t.Log("a voice turn")
	caller, up := v.Dial("", harness.Bearer(harness.AppKey)), speech.Session()
	caller.Say("Run my errands.")
	response := up.Asked()
	for _, call := range everyErrand.Calls {
		response.Call(call.Name, call.Arguments)
	}
	response.Done()
	followUp := up.Asked()
	ran(up.Lines())
	followUp.Say("Done.").Done()
	caller.UntilHeard("Done.")

	for _, provider := range providers {
		t.Log("a response, through the provider", provider)
		model.Script(everyErrand, fake.Say("Done."))
		v.Do("POST /v1/responses", `{"model":"via-`+provider+`","input":"Run my errands.","tools":[{"type":"mcp","server_url":"vocero","require_approval":"never"}]}`,
			harness.Bearer(harness.AppKey)).Is(200)
		ran(model.Last().Lines())
	}

	v.Stop()
	for _, level := range []string{"warn", "error"} {
		harness.Equal(t, "the log at the level "+level, fmt.Sprint(v.Logged("level", level)), "[]")
	}
}

func TestDigestsAgreeWithHangar(t *testing.T) {
	servers, _ := realServers(t)
	servers["shop"] = server{"subprocess", shop, map[string]string{}}

	// It writes its pins into its config, under the keys that ours have.
	theirs := filepath.Join(t.TempDir(), "hangar.yaml")
	must(t, os.WriteFile(theirs, []byte(serversConfig(servers)), 0o600))
	hangar := command(t, filepath.Join(here, ".tools/hangar/bin/mcp-hangar"), "pin", "--config", theirs, "--write", "--quiet")
	hangar.Dir = t.TempDir()
	output(t, hangar)
	written, err := os.ReadFile(theirs)
	must(t, err)

	ours := pins(t, output(t, command(t, harness.Binary(t), "pin", "--config", harness.ConfigFile(t, patient(servers)...))))
	harness.Equal(t, "the digests", ours, pins(t, string(written)))
	for name := range servers {
		t.Logf("%s: %d digests", name, len(ours[name]))
		harness.Equal(t, name+" has digests", len(ours[name]) > 0, true)
	}
}

// pins returns the digests in a config, by server and tool.
func pins(t *testing.T, config string) map[string]map[string]string {
	var parsed struct {
		Servers map[string]struct {
			Projection struct{ Pins map[string]string } `yaml:"tool_projection"`
		} `yaml:"mcp_servers"`
	}
	must(t, yaml.Unmarshal([]byte(config), &parsed))
	found := map[string]map[string]string{}
	for name, server := range parsed.Servers {
		found[name] = server.Projection.Pins
	}
	return found
}

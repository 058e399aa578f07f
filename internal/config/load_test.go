package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/vocerod/vocerod/messages"
)

// load writes a config, and then pairs of names and contents beside it, and loads it.
func load(t *testing.T, text string, others ...string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	files := append([]string{"vocero.yaml", text}, others...)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, files[0]))
}

func mustLoad(t *testing.T, text string, others ...string) *Config {
	t.Helper()
	cfg, err := load(t, text, others...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v\nwant one with %q and no secret", err, want)
	}
}

func TestEmptyFileGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "{}", "limits:\nauth:\n", "limits: &none null\nauth: *none"} {
		equal(t, mustLoad(t, text), Default())
	}
}

const sample = `
logging: {level: WARNING}
prompt: |
  Café
  open
models:
  default: {provider: Anthropic, model: claude, tool_calling: MARKER}
speech:
  api_key: k
  tool_calling: marker
  fallbacks: [{url: "ws://127.0.0.1:1"}]
  session: {audio: {speed: 1.5, rate: 24000, off: null, on: true, tags: [a]}}
auth:
  api_keys: [{key: 007, id: 1, roles: [Admin]}]
  allowed_origins: ["HTTPS://App.example.com:443/"]
mcp_servers:
  a: &a
    command: [srv, 1.10]
    call_timeout_s: 0.5
    tools:
      allow_list:
    tool_projection:
      pins: {echo: 0000000000000000000000000000000000000000000000000000000000000012}
  b: {<<: *a, call_timeout_s: 2}
limits: {requests_per_minute: 0, max_conversations: 1_000}
`

func TestLoad(t *testing.T) {
	want := Default()
	want.Logging.Level, want.Prompt = "warn", "Café\nopen\n"
	want.Models = map[string]Model{"default": {Provider: Anthropic, BaseURL: anthropicURL, Model: "claude", ToolCalling: Marker}}
	want.Speech.URL, want.Speech.APIKey, want.Speech.ToolCalling = "wss://api.openai.com/v1/realtime?model=gpt-realtime", "k", Marker
	want.Speech.Fallbacks = []Fallback{{URL: "ws://127.0.0.1:1", ToolCalling: Marker}}
	want.Speech.Session = map[string]any{"audio": map[string]any{"speed": 1.5, "rate": 24000, "off": nil, "on": true, "tags": []any{"a"}}}
	want.Auth.APIKeys = []APIKey{{Key: "007", ID: "1", Roles: []messages.Role{messages.RoleAdmin}}}
	want.Auth.AllowedOrigins = []string{"https://app.example.com"}
	a := DefaultServer()
	a.Mode, a.Command, a.CallTimeout, a.Tools.Allow = Subprocess, []string{"srv", "1.10"}, 0.5, []string{}
	a.Projection.Pins = map[string]string{"echo": strings.Repeat("0", 62) + "12"}
	b := a
	b.CallTimeout = 2
	want.MCPServers = map[string]Server{"a": a, "b": b}
	want.Limits.RequestsPerMinute, want.Limits.MaxConversations = 0, 1000

	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean": sample, "BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16,
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustLoad(t, text), want) })
	}
}

func TestVariables(t *testing.T) {
	const hostile = "x\"\nlisten: 0.0.0.0:1\n# ${HOME}"
	t.Setenv("HOSTILE", hostile)
	t.Setenv("EMPTY", "")
	t.Setenv("CALLS", "3")
	cfg := mustLoad(t, `
prompt: ${HOSTILE}|${EMPTY:-a}|${VOCERO_UNSET:-b}|${EMPTY}|$${HOME}|$5 # ${VOCERO_UNSET}
limits: {max_tool_calls_per_turn: "${CALLS}"}`)
	equal(t, cfg.Prompt, hostile+"|a|b||${HOME}|$5")
	equal(t, cfg.Listen, Default().Listen)
	equal(t, cfg.Limits.MaxToolCallsPerTurn, 3)
}

func TestErrorsNameKeyAndLine(t *testing.T) {
	const server = "mcp_servers:\n  a:\n    endpoint: http://127.0.0.1\n    "
	for text, want := range map[string]string{
		"auth:\n  api_key: hunter2":                          "line 2: auth.api_key: unknown key; want one of api_keys,",
		"auth:\n  api_keys: hunter2":                         "line 2: auth.api_keys: want a list",
		"auth:\n  api_keys:\n  - hunter2":                    "line 3: auth.api_keys[0]: want a mapping",
		"auth: {api_keys: [{key:hunter2}]}":                  "auth.api_keys[0].key:…: unknown key",
		"auth:\n  api_keys:\n  - {key: hunter2, id: a}":      "line 3: auth.api_keys[0].roles: want at least one",
		"auth: {api_keys: [{key: hunter2}, {key: hunter2}]}": "api_keys[1].key: is also the key of auth.api_keys[0]",
		"auth: {jwt: {issuer: 'https://a'}}":                 "auth.jwt.audience: is missing",
		"auth: {login: {url: 'ftp://u:hunter2@a'}}":          "auth.login.url: want a URL",
		"auth: {login: {public: maybe}}":                     "auth.login.public: want true or false",
		"auth: {allowed_origins: ['*']}":                     "auth.allowed_origins[0]: want an origin",
		"\nsecret_key: hunter2":                              "line 2: secret_key: want at least 32",
		"a: 1\nb: [c,\nd: 2\n":                               "line 4: did not find expected ',' or ']' while parsing a flow sequence from line 2",
		"secret_key: *hunter2":                               "put it in quotes",
		"secret_key: !hunter2":                               "line 1: secret_key: a value that begins with !",
		"speech:\n  api_key: &hunter2":                       "line 2: speech.api_key: a value that begins with & needs quotes",
		"speech:\n  api_key: &hunter2+/=":                    "line 2: speech.api_key: a value that begins with & needs quotes",
		"secret_key: ${VOCERO_UNSET}":                        "line 1: secret_key: the environment variable VOCERO_UNSET is not set",
		"secret_key: ${hunter2":                              "secret_key: want ${NAME}",
		"logging: {level: ${X}}":                             `write "${VAR}" in quotes`,
		"mcp_servers: {a: {command: [cat, -]}}":              "put a lone - or a value that ends in : in quotes",
		"mcp_servers: {a: {cwd: C:}}":                        "put a lone - or a value that ends in : in quotes",
		`prompt: "It\'s me"`:                                 `line 1: found unknown escape character; inside double quotes`,
		"logging:\n\tlevel: info":                            "not tabs",
		"logging: {level: loud}":                             "logging.level: want one of trace, debug,",
		"```yaml\nprompt: a\n```":                            "remove the ``` lines",
		"prompt:\u00a0a\nlogging: {}":                        "no-break spaces",
		"mcp_servers: {a: {command: [x], cwd: nowhere}}":     "mcp_servers.a.cwd: is not a directory",
		"listen: 8080":                                       "listen: want host:port",
		"prompt: a\nprompt: b":                               "line 2: prompt: already set on line 1",
		"prompt: a\n---\nprompt: b":                          "line 2: a second YAML document",
		"limits: {turn_timeout_s: 30s}":                      "limits.turn_timeout_s: want a number",
		"limits: {turn_timeout_s: nan}":                      "limits.turn_timeout_s: want a number",
		"limits: {retention_s: 0}":                           "limits.retention_s: want seconds",
		"limits: {max_conversations: 1.5}":                   "limits.max_conversations: want a whole number",
		"models: {a: {base_url: '', api_key: hunter2}}":      "models.a.base_url: want a URL",
		"speech: {session: &a {b: *a}}":                      "does an alias contain itself",
		"speech: {session: {instructions: Be brief.}}":       "speech.session.instructions: would be replaced",
		"speech: {session: {tools: []}}":                     "speech.session.tools: would be replaced",
		"speech: &a {<<: *a}":                                "does an alias contain itself",
		"mcp_servers: {a: }":                                 "mcp_servers.a: needs an endpoint or a command",
		server + "mode: subprocess":                          "line 3: mcp_servers.a.endpoint: is only for",
		server + "tool_projection: {pins: {echo: 12}}":       "line 4: mcp_servers.a.tool_projection.pins.echo: want a digest",
		server + `headers: {X-Key: "hunter2\n"}`:             "line 4: mcp_servers.a.headers.X-Key: holds a line break",
		server + "access: {roles: [root]}":                   "mcp_servers.a.access.roles[0]: want one of user,",
		server + "credential: caller\n    shared: true":      "line 5: mcp_servers.a.shared:",
	} {
		_, err := load(t, text)
		refused(t, err, want)
	}
}

func TestFromEnv(t *testing.T) {
	fromEnv := func(key, base string) (*Config, error) {
		t.Setenv("OPENAI_API_KEY", key)
		t.Setenv("OPENAI_BASE_URL", base)
		t.Setenv("OPENAI_MODEL", "small")
		return FromEnv()
	}
	cfg, _ := fromEnv("", "")
	equal(t, cfg, Default())

	cfg, _ = fromEnv("k\n", "http://127.0.0.1:1/v1/")
	equal(t, cfg.Models[DefaultModel], Model{Provider: OpenAI, BaseURL: "http://127.0.0.1:1/v1", APIKey: "k", Model: "small", ToolCalling: Native})
	equal(t, cfg.Speech.URL, "ws://127.0.0.1:1/v1/realtime?model=gpt-realtime")

	_, err := fromEnv("hunter2", "localhost:1")
	refused(t, err, "OPENAI_BASE_URL: want a URL")
}

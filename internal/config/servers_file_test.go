package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/messages"
)

const importing = "mcp_servers_file: mcp.json\n"

func TestServersFile(t *testing.T) {
	t.Setenv("TOKEN", "t")
	const listed = `{
	// As editors allow.
	"local": {
		"command": "${workspaceFolder}", "args": ["C:\\x\/\ud83d\ude00", 8080, "null", "Auth:${AUTH}"],
		"env": {"AUTH": "${env:TOKEN}", "PORT": 1}, "cwd": ".", "autoApprove": [], "disabledTools": ["rm"],
	},
	"remote": {"type": "http", "serverUrl": "https://example.com/mcp", "headers": {"X-Key": "${input:key}"}},
	"off": {"command": "${VOCERO_UNSET}", "disabled": true},
}`
	const policy = `
mcp_servers:
  remote: {headers: {X-Key: mine}, access: {roles: [user]}}
  off: {optional: true}`

	for _, layout := range []string{
		`{"mcpServers": @, "globalShortcut": ""}`, "\ufeff" + `{"inputs": [], "servers": @} // end`,
		`{"editor.tabSize": 2, "mcp": {"servers": @}}`, `{"context_servers": @}`,
	} {
		cfg := mustLoad(t, importing+policy, "mcp.json", strings.ReplaceAll(strings.Replace(layout, "@", listed, 1), "\n", "\r\n"))

		local, remote := DefaultServer(), DefaultServer()
		local.Mode, local.Command = Subprocess, []string{filepath.Dir(cfg.MCPServersFile), `C:\x/😀`, "8080", "null", "Auth:${AUTH}"}
		local.Env, local.Tools.Deny = map[string]messages.Secret{"AUTH": "t", "PORT": "1"}, []string{"rm"}
		local.Dir = filepath.Dir(cfg.MCPServersFile)
		remote.Mode, remote.Endpoint = Remote, "https://example.com/mcp"
		remote.Headers, remote.Access = map[string]messages.Secret{"X-Key": "mine"}, &Access{Roles: []messages.Role{messages.RoleUser}}
		equal(t, cfg.MCPServers, map[string]Server{"local": local, "remote": remote})
	}
}

func TestServersFileErrors(t *testing.T) {
	entry := func(fields string) string { return "{\"mcpServers\": {\n\"a\": {\n" + fields + "}}}" }
	for text, want := range map[string]string{
		`{}`: `has no "mcpServers"`,
		`{"mcpServers": {"own": {"command": "x"}}}`: "line 2: mcp_servers.own: is also in",
		entry(``):                                   `mcp.json: line 2: mcpServers.a: needs either`,
		entry(`"env": {"K": hunter2}`):              "mcp.json is not JSON: line 3",
		entry(`"env": {"K": "C:\hunter2"}`):         `is written \\`,
		entry(`"command": "x", "args": "hunter2"`):  "line 3: mcpServers.a.args: want a list",
		entry(`"command": "x", "Args": []`):         "mcpServers.a.Args: unknown key",
		entry(`"command": "${input:key}"`):          "only an editor can ask",
		entry(`"command": "${env:VOCERO_UNSET}"`):   "VOCERO_UNSET is not set",
		entry(`"command": "x", "envFile": ".env"`):  "mcpServers.a.envFile: is not supported",
		entry(`"type": "sse", "url": "http://a/b"`): "streamable HTTP",
		entry(`"url": "example.com/mcp?k=hunter2"`): "mcpServers.a.url: want a URL",
		strings.Repeat("[", MaxFileBytes):           "nested",
	} {
		_, err := load(t, importing+"mcp_servers: {own: {command: [y]}}", "mcp.json", text)
		refused(t, err, want)
	}
	_, err := load(t, importing)
	refused(t, err, "line 1: mcp_servers_file: open ")
}

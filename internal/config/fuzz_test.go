package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzConfig checks that any config and servers file load, or are refused by name.
func FuzzConfig(f *testing.F) {
	f.Add(`listen: "127.0.0.1:${PORT:-80}"
limits: &limits {turn_timeout_s: 1.5}
models: {default: {provider: anthropic, model: m, api_key: k}}
speech: {url: "ws://127.0.0.1/v1/realtime", session: {<<: *limits, a: [1, null]}}
mcp_servers: {a: {command: [x], tool_projection: {pins: {t: 12}}, access: {roles: [user]}}}`, `{}`)
	f.Add(`prompt: Hello`, `{"mcpServers":{"a":{"command":"x","args":["${env:A:-b}"]}, /* note */ "b":{"url":"http://127.0.0.1","disabled":true},}}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text, servers string) {
		if strings.Contains(text, "file") {
			t.Skip() // it reads no file but its own
		}
		if err := os.WriteFile(filepath.Join(dir, "servers.json"), []byte(servers), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := Parse(filepath.Join(dir, "vocerod.yaml"), []byte("mcp_servers_file: servers.json\n"+text))
		if (cfg == nil) == (err == nil) || err != nil && !strings.Contains(err.Error(), dir) {
			t.Fatalf("got %v, and an error that names no file: %v", cfg, err)
		}
	})
}

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v4"
)

// The API keys that every server knows, one for each role. Their ids are app,
// admin, developer, viewer and user, all of the tenant acme.
const (
	AppKey       = "key-of-the-service-account"
	AdminKey     = "key-of-the-admin-0123456789"
	DeveloperKey = "key-of-the-developer-012345"
	ViewerKey    = "key-of-the-viewer-012345678"
	UserKey      = "key-of-the-user-01234567890"
)

const baseConfig = `
listen: 127.0.0.1:0
limits: {drain_timeout_s: 5}
auth:
  api_keys:
    - {key: ` + AppKey + `, id: app, name: App, tenant_id: acme, roles: [service-account]}
    - {key: ` + AdminKey + `, id: admin, name: Admin, tenant_id: acme, roles: [admin]}
    - {key: ` + DeveloperKey + `, id: developer, name: Developer, tenant_id: acme, roles: [developer]}
    - {key: ` + ViewerKey + `, id: viewer, name: Viewer, tenant_id: acme, roles: [viewer]}
    - {key: ` + UserKey + `, id: user, name: User, tenant_id: acme, roles: [user]}
`

// Config returns a config with a free port, the keys above, and parts. Each part
// is a YAML document laid over those before it: mappings merge, and anything
// else replaces.
func Config(parts ...string) ([]byte, error) {
	config := &yaml.Node{Kind: yaml.MappingNode}
	for _, part := range append([]string{baseConfig}, parts...) {
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte(part), &doc); err != nil {
			return nil, fmt.Errorf("config part %q: %w", part, err)
		}
		for _, root := range doc.Content {
			overlay(config, root)
		}
	}
	return yaml.Marshal(config)
}

// ConfigFile writes a [Config] in a new directory, beside its data directory,
// and returns its path.
func ConfigFile(t testing.TB, parts ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vocerod.yaml")
	writeConfig(t, path, parts)
	return path
}

func dataDir(configPath string) string { return filepath.Join(filepath.Dir(configPath), "data") }

func writeConfig(t testing.TB, path string, parts []string) {
	t.Helper()
	text, err := Config(append([]string{"logging: {level: debug}", fmt.Sprintf("data_dir: %q", dataDir(path))}, parts...)...)
	must(t, err)
	// A running server must never see half a file.
	must(t, os.WriteFile(path+".new", text, 0o600))
	must(t, os.Rename(path+".new", path))
}

func overlay(base, top *yaml.Node) {
	if base.Kind != yaml.MappingNode || top.Kind != yaml.MappingNode {
		*base = *top
		return
	}
	for i := 0; i < len(top.Content); i += 2 {
		overlay(field(base, top.Content[i]), top.Content[i+1])
	}
}

// field returns the value under key, adding it if need be.
func field(mapping, key *yaml.Node) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key.Value {
			return mapping.Content[i+1]
		}
	}
	value := new(yaml.Node)
	mapping.Content = append(mapping.Content, key, value)
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

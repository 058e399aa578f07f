// Package deploy holds the ways to run vocerod in production. Its test keeps
// their configs in step with the loader.
package deploy

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/vocerod/vocerod/internal/config"
)

func TestConfigsLoad(t *testing.T) {
	for name, value := range map[string]string{
		"VOCERO_SECRET_KEY": strings.Repeat("s", config.MinSecretKey), "VOCERO_ADMIN_KEY": strings.Repeat("a", 32),
		"VOCERO_STORE_URL": "postgres://vocero@db/vocero", "OPENAI_API_KEY": "sk-key", "HOSTNAME": "node1", "POD_IP": "10.0.0.7",
	} {
		t.Setenv(name, value)
	}
	for _, path := range []string{"systemd/vocerod.yaml", "compose/vocerod.yaml"} {
		if _, err := config.Load(path); err != nil {
			t.Error(err)
		}
	}

	const path = "kubernetes/config.yaml"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var configMap struct{ Data map[string]string }
	if err := yaml.Unmarshal(text, &configMap); err != nil {
		t.Fatal(err)
	}
	if cfg, err := config.Parse(path, []byte(configMap.Data["vocerod.yaml"])); err != nil || cfg.Store.URL == "" {
		t.Errorf("%s has no config for a shared store: %v", path, err)
	}
}

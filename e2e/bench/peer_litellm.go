package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/vocerod/vocerod/e2e/harness"
)

// LiteLLM's proxy runs with one worker and no database, so it stores nothing.
func init() {
	peers = append(peers, peer{name: "litellm", surfaces: []surface{plainResponses, toolResponses}, command: func(r rig) (*exec.Cmd, error) {
		path, err := r.write("litellm.yaml", fmt.Sprintf(`
model_list:
  - {model_name: bench, litellm_params: {model: openai/gpt-4o-mini, api_base: "http://%[1]s/v1", api_key: bench}}
mcp_servers: {reports: {url: "http://%[1]s/mcp", transport: http, allow_all_keys: true}}
general_settings: {master_key: %[2]s}
`, r.upstream, harness.AppKey))
		host, port, _ := strings.Cut(r.address, ":")
		cmd := exec.Command("litellm", "--config", path, "--host", host, "--port", port, "--telemetry", "False")
		cmd.Env = append(os.Environ(), "LITELLM_LOCAL_MODEL_COST_MAP=True")
		return cmd, err
	}})
}

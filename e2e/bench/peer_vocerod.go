package main

import (
	"fmt"
	"os/exec"

	"github.com/vocerod/vocerod/e2e/harness"
)

// vocerod runs with its defaults: authentication, schema checks, the log and the
// store are on. Only the rate limit is raised, as one caller here is many people.
var vocerod = peer{name: "vocerod", command: func(r rig) (*exec.Cmd, error) {
	binary, err := harness.Build()
	if err != nil {
		return nil, err
	}
	config, err := harness.Config(fmt.Sprintf(`
listen: %s
prompt: You answer questions about reports.
models: {default: {provider: openai, base_url: "http://%[2]s/v1", api_key: bench, model: bench}}
speech: {url: "ws://%[2]s/v1/realtime"}
auth: {login: {url: "http://%[2]s/login"}}
mcp_servers: {reports: {endpoint: "http://%[2]s/mcp", credential: caller}}
limits: {requests_per_minute: 1000000}
`, r.address, r.upstream), r.scenario.config)
	if err != nil {
		return nil, err
	}
	path, err := r.write("vocerod.yaml", string(config))
	return exec.Command(binary, "serve", "--config", path), err
}}

//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vocerod/vocerod/e2e/harness"
)

// A peer is a program under measurement.
type peer struct {
	name   string
	source source
	// command writes the peer's config into the rig's directory, and returns the
	// command that serves on the rig's address.
	command func(*rig) (*exec.Cmd, error)
}

// peers are those beside vocerod, in the order in which they are shown.
var peers = []*peer{litellm, portkey, pipecat, mcpProxy, hangar, nginx}

// olderPython is for LiteLLM, which refuses Python 3.15, and for Pipecat, whose
// onnxruntime has no build for it.
//
//go:embed .python-version
var olderPython string

var (
	litellmPackage  = pypi{name: "litellm", version: "1.108.36", extras: "[proxy]", python: strings.TrimSpace(olderPython)}
	hangarPackage   = pypi{name: "mcp-hangar", version: "2.34.4"}
	pipecatPackage  = pypi{name: "pipecat-ai", version: "1.15.0", extras: "[websocket]", with: []string{"uvicorn", "uvloop"}, python: strings.TrimSpace(olderPython)}
	portkeyPackage  = npm{"@portkey-ai/gateway", "1.15.2"}
	mcpProxyPackage = npm{"mcp-proxy", "6.11.8"}
)

// vocerod runs with its defaults: authentication, schema checks, the log and the
// store are on. Only the rate limit is raised, as one caller here is many people.
var vocerod = &peer{"vocerod", program{binary, "version", "run make build"}, func(r *rig) (*exec.Cmd, error) {
	server := fmt.Sprintf("reports: {endpoint: %q, credential: caller}", r.toolServer())
	if r.echo {
		server = fmt.Sprintf("echo: {command: [%q, %s], shared: true}", self(), echoServerFlag)
	}
	config, err := harness.Config(fmt.Sprintf(`
listen: %s
prompt: You answer questions about reports.
models: {default: {provider: openai, base_url: "http://%[2]s/v1", api_key: bench, model: bench}}
speech: {url: "ws://%[2]s/v1/realtime"}
auth: {login: {url: "http://%[2]s/login"}, stdio: {principal: {id: local, roles: [viewer]}}}
mcp_servers: {%s}
limits: {requests_per_minute: 1000000}
`, r.address, r.upstream, server), r.store, r.config)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(*binary)
	if err != nil {
		return nil, err
	}
	command := "serve"
	if r.stdio {
		command = "mcp"
	}
	return exec.Command(path, command, "--config", "vocerod.yaml"), r.write("vocerod.yaml", string(config))
}}

// LiteLLM's proxy has one worker and no database, so it stores nothing. Its mode
// and log level are those that its guide to production gives.
var litellm = &peer{"LiteLLM", litellmPackage, func(r *rig) (*exec.Cmd, error) {
	cmd := exec.Command(litellmPackage.bin("litellm"), "--config", "litellm.yaml", "--host", loopback, "--port", r.port, "--telemetry", "False")
	cmd.Env = []string{"LITELLM_MODE=PRODUCTION", "LITELLM_LOG=ERROR"}
	for _, download := range []string{"MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"} {
		cmd.Env = append(cmd.Env, "LITELLM_LOCAL_"+download+"=True")
	}
	return cmd, r.write("litellm.yaml", fmt.Sprintf(`
model_list:
  - {model_name: bench, litellm_params: {model: openai/gpt-4o-mini, api_base: "http://%s/v1", api_key: bench}}
mcp_servers: {reports: {url: %q, transport: http, allow_all_keys: true}}
general_settings: {master_key: %s}
`, r.upstream, r.toolServer(), harness.AppKey))
}}

// Portkey checks no caller and stores nothing. Each request names its upstream.
var portkey = &peer{"Portkey", portkeyPackage, func(r *rig) (*exec.Cmd, error) {
	r.headers = []string{"X-Portkey-Provider: openai", "X-Portkey-Custom-Host: http://" + r.upstream + "/v1"}
	cmd := exec.Command("node", "--require", "./loopback.cjs", portkeyPackage.bin("gateway"), "--port="+r.port, "--headless")
	cmd.Env = []string{"NODE_ENV=production", "TRUSTED_CUSTOM_HOSTS=" + loopback}
	// It has no setting for its address, and would take every interface.
	return cmd, r.write("loopback.cjs", `
const {prototype} = require("net").Server, {listen} = prototype;
prototype.listen = function (port, ...rest) { return listen.call(this, port, "`+loopback+`", rest.find((arg) => arg instanceof Function)); };
`)
}}

//go:embed pipecat_relay.py
var pipecatRelay string

// Pipecat is a library, so it runs in the least program that relays a call.
var pipecat = &peer{"Pipecat", pipecatPackage, func(r *rig) (*exec.Cmd, error) {
	cmd := exec.Command(pipecatPackage.bin("uvicorn"), "relay:app", "--host", loopback, "--port", r.port, "--log-level", "warning")
	cmd.Env = []string{"SPEECH_URL=ws://" + r.upstream + "/v1/realtime", "LOGURU_LEVEL=WARNING"}
	return cmd, r.write("relay.py", pipecatRelay)
}}

// mcp-proxy checks no caller and no arguments. Its event store is off, as its
// help advises for plain requests.
var mcpProxy = &peer{"mcp-proxy", mcpProxyPackage, func(r *rig) (*exec.Cmd, error) {
	return exec.Command(mcpProxyPackage.bin("mcp-proxy"), "--host", loopback, "--port", r.port,
		"--server", "stream", "--no-eventStore", "--", self(), echoServerFlag), nil
}}

// mcp-hangar lists tools by their own names only to a caller with a tenant, which
// on HTTP takes an identity provider. There it runs in its default mode, without
// authentication, and calls go through hangar_call.
var hangar = &peer{"mcp-hangar", hangarPackage, func(r *rig) (*exec.Cmd, error) {
	cmd := exec.Command(hangarPackage.bin("mcp-hangar"), "serve", "--config", "hangar.yaml", "--log-level", "WARNING")
	cmd.Env = []string{"MCP_TRACING_ENABLED=false", "MCP_ALLOW_ABSOLUTE_PATHS=true", "MCP_ALLOWED_COMMANDS=" + filepath.Base(self())}
	config := fmt.Sprintf(`
mcp_servers: {echo: {mode: subprocess, command: [%q, %s]}}
rate_limit: {rps: 1000000, burst: 1000000}
`, self(), echoServerFlag)
	if r.stdio {
		config += "tool_access: {mode: front_door}\nauth: {stdio: {principal: {id: local, tenant_id: local, roles: [viewer]}}}\n"
	} else {
		cmd.Args = append(cmd.Args, "--http", "--host", loopback, "--port", r.port)
		r.echoCall = `{"name":"hangar_call","arguments":{"calls":[{"mcp_server":"echo","tool":"echo","arguments":{"text":"%s"}}]}}`
		r.echoAnswer = "result.content.0.text.@fromstr.results.0.result.content.0.text"
	}
	return cmd, r.write("hangar.yaml", config)
}}

// nginx is the floor: a proxy that reads none of what it passes on.
var nginx = &peer{"nginx", program{new("nginx"), "-v", "install it with the system's package manager"}, func(r *rig) (*exec.Cmd, error) {
	return exec.Command("nginx", "-p", r.dir, "-c", "nginx.conf", "-e", "stderr"), r.write("nginx.conf", fmt.Sprintf(`
daemon off;
pid nginx.pid;
worker_processes 1;
worker_rlimit_nofile 8192;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path tmp;
	proxy_temp_path tmp;
	fastcgi_temp_path tmp;
	scgi_temp_path tmp;
	uwsgi_temp_path tmp;
	map $http_upgrade $upgrade_or_keep { default upgrade; "" ""; }
	upstream fakes { server %s; keepalive 256; }
	server {
		listen %s;
		location / {
			proxy_pass http://fakes;
			proxy_http_version 1.1;
			proxy_buffering off;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection $upgrade_or_keep;
		}
	}
}
`, r.upstream, r.address))
}}

package config

import "github.com/vocerod/vocerod/messages"

// A Server is an MCP server and the policy for its tools.
type Server struct {
	Mode string `yaml:"mode"`

	Endpoint       string                     `yaml:"endpoint"`
	Credential     string                     `yaml:"credential"`
	Headers        map[string]messages.Secret `yaml:"headers"`
	ForwardHeaders []string                   `yaml:"forward_headers"`

	Command      []string                   `yaml:"command"`
	Dir          string                     `yaml:"cwd"` // absolute, or empty
	Env          map[string]messages.Secret `yaml:"env"`
	Shared       bool                       `yaml:"shared"`
	MaxProcesses int                        `yaml:"max_processes"`

	Optional       bool    `yaml:"optional"`
	IdleTTL        Seconds `yaml:"idle_ttl_s"`
	Refresh        Seconds `yaml:"refresh_s"`
	ConnectTimeout Seconds `yaml:"connect_timeout_s"`
	CallTimeout    Seconds `yaml:"call_timeout_s"`

	Access     *Access    `yaml:"access"`
	Tools      ToolLists  `yaml:"tools"`
	Projection Projection `yaml:"tool_projection"`
}

// CallerCredential is the Credential of a server that gets each caller's own token.
const CallerCredential = "caller"

// Access says who may reach a server. A list that is left out restricts nothing
// beyond the default.
type Access struct {
	Roles   []messages.Role `yaml:"roles"`
	Tenants []string        `yaml:"tenants"`
}

// ToolLists are glob patterns over a server's own tool names.
type ToolLists struct {
	Allow    []string `yaml:"allow_list"` // nil allows all
	Deny     []string `yaml:"deny_list"`
	Approval []string `yaml:"approval_list"`
	Finish   []string `yaml:"finish_list"`
}

// Projection pins tools to digests of their definitions.
type Projection struct {
	Enforcement string            `yaml:"digest_enforcement"`
	Pins        map[string]string `yaml:"pins"`
}

// Block is the Enforcement that refuses a tool that does not match its pin.
const Block = "block"

// Package config reads and checks vocerod's YAML configuration.
package config

import (
	"time"

	"github.com/vocerod/vocerod/messages"
)

// Config is a whole configuration, checked and with its defaults filled in.
type Config struct {
	Listen         string            `yaml:"listen"`
	DataDir        string            `yaml:"data_dir"`
	SecretKey      messages.Secret   `yaml:"secret_key"`
	Logging        Logging           `yaml:"logging"`
	Prompt         string            `yaml:"prompt"`
	Models         map[string]Model  `yaml:"models"`
	Speech         Speech            `yaml:"speech"`
	Auth           Auth              `yaml:"auth"`
	MCPServers     map[string]Server `yaml:"mcp_servers"`
	MCPServersFile string            `yaml:"mcp_servers_file"`
	ToolAccess     ToolAccess        `yaml:"tool_access"`
	Limits         Limits            `yaml:"limits"`
	Store          Store             `yaml:"store"`
	Cluster        *Cluster          `yaml:"cluster"`

	// Path is the file to reload from, if a command has named one.
	Path string
}

// Store says where conversations are kept. Without a URL, that is SQLite in DataDir.
type Store struct {
	URL messages.Secret `yaml:"url"`
}

// Seconds is a duration as the config spells it.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Logging configures the log on stderr.
type Logging struct {
	Level string `yaml:"level"` // a zerolog level name
}

// DefaultModel is the key of the model that serves conversations.
const DefaultModel = "default"

// ToolCalling is how a model asks for tools.
type ToolCalling string

// The ways to ask for tools.
const (
	Native ToolCalling = "native"
	Marker ToolCalling = "marker"
)

// A Model is a language model at a provider.
type Model struct {
	Provider    string          `yaml:"provider"`
	BaseURL     string          `yaml:"base_url"`
	APIKey      messages.Secret `yaml:"api_key"`
	Model       string          `yaml:"model"`
	ToolCalling ToolCalling     `yaml:"tool_calling"`
}

// Speech is the Realtime upstream that voice calls are relayed to. Without a
// URL there is none.
type Speech struct {
	URL         string          `yaml:"url"`
	APIKey      messages.Secret `yaml:"api_key"`
	ToolCalling ToolCalling     `yaml:"tool_calling"`
	Fallbacks   []Fallback      `yaml:"fallbacks"`
	Session     map[string]any  `yaml:"session"`
	PublicURL   string          `yaml:"public_url"`

	RedialTimeout Seconds `yaml:"redial_timeout_s"`
	PingInterval  Seconds `yaml:"ping_interval_s"`
}

// A Fallback is a speech upstream to try when those before it fail. It inherits
// ToolCalling, and never an API key.
type Fallback struct {
	URL         string          `yaml:"url"`
	APIKey      messages.Secret `yaml:"api_key"`
	ToolCalling ToolCalling     `yaml:"tool_calling"`
}

// Auth says who may call.
type Auth struct {
	APIKeys        []APIKey `yaml:"api_keys"`
	JWT            *JWT     `yaml:"jwt"`
	Login          *Login   `yaml:"login"`
	Stdio          Stdio    `yaml:"stdio"`
	AllowedOrigins []string `yaml:"allowed_origins"`
	// Proxies is how many proxies in front each add to X-Forwarded-For.
	Proxies int `yaml:"proxies"`
}

// An Identity is a principal that the config declares.
type Identity struct {
	ID       string          `yaml:"id"`
	Name     string          `yaml:"name"`
	TenantID string          `yaml:"tenant_id"`
	Roles    []messages.Role `yaml:"roles"`
}

// Caller returns the identity as proved by source.
func (i Identity) Caller(source messages.Source) messages.Caller {
	return messages.Caller{Source: source, Tenant: i.TenantID, ID: i.ID, Name: i.Name, Roles: i.Roles}
}

// An APIKey is a bearer token and the identity that it proves.
type APIKey struct {
	Key      messages.Secret `yaml:"key"`
	Identity `yaml:",inline"`
}

// JWT is the OpenID Connect issuer whose tokens are accepted.
type JWT struct {
	Issuer   string `yaml:"issuer"`
	Audience string `yaml:"audience"`
}

// Login is the backend that turns a login request into a caller.
type Login struct {
	URL     string                     `yaml:"url"`
	Headers map[string]messages.Secret `yaml:"headers"`
	Public  bool                       `yaml:"public"`
}

// Stdio names the caller of `vocerod mcp`.
type Stdio struct {
	Principal *Identity `yaml:"principal"`
}

// ToolAccess says how the front door offers tools.
type ToolAccess struct {
	Mode string `yaml:"mode"`
}

// Limits bound the work that vocerod takes on.
type Limits struct {
	MaxToolCallsPerTurn int     `yaml:"max_tool_calls_per_turn"`
	MaxToolResultBytes  int     `yaml:"max_tool_result_bytes"`
	TurnTimeout         Seconds `yaml:"turn_timeout_s"`
	MaxHistoryTokens    int     `yaml:"max_history_tokens"`
	MaxConversations    int     `yaml:"max_conversations"`
	MaxConnections      int     `yaml:"max_connections"`
	PassivateAfter      Seconds `yaml:"passivate_after_s"`
	Retention           Seconds `yaml:"retention_s"`
	RequestsPerMinute   int     `yaml:"requests_per_minute"`
	MaxCall             Seconds `yaml:"max_call_s"`
	DrainTimeout        Seconds `yaml:"drain_timeout_s"`
}

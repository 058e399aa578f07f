package config

import (
	"cmp"
	"os"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

// The providers.
const (
	OpenAI          = "openai"
	OpenAIResponses = "openai-responses"
	Anthropic       = "anthropic"
)

// The modes of a [Server].
const (
	Remote     = "remote"
	Subprocess = "subprocess"
)

// The modes of [ToolAccess].
const (
	FrontDoor = "front_door"
	Egress    = "egress"
)

const (
	openAIURL    = "https://api.openai.com/v1"
	openAIModel  = "gpt-4o-mini"
	anthropicURL = "https://api.anthropic.com/v1"
)

// Default returns the configuration of an empty file. It has no model.
func Default() *Config {
	return &Config{
		Listen:     "127.0.0.1:8080",
		DataDir:    "./vocero-data",
		Logging:    Logging{Level: "info"},
		Speech:     Speech{ToolCalling: Native, PublicURL: "/v1/realtime", RedialTimeout: 8, PingInterval: 20},
		ToolAccess: ToolAccess{Mode: FrontDoor},
		Limits: Limits{
			MaxToolCallsPerTurn: 8,
			MaxToolResultBytes:  256 << 10,
			TurnTimeout:         120,
			MaxHistoryTokens:    32_000,
			MaxConversations:    100_000,
			MaxConnections:      int(min(openFileLimit()/4, 25_000)), // the rest are for the idle, the upstreams and the store
			PassivateAfter:      300,
			Retention:           30 * 24 * 60 * 60,
			RequestsPerMinute:   600,
			MaxCall:             4 * 60 * 60,
			DrainTimeout:        30,
		},
	}
}

// DefaultServer returns a server that lacks only its mode and its endpoint or command.
func DefaultServer() Server {
	return Server{
		ForwardHeaders: []string{"Authorization"},
		MaxProcesses:   32,
		IdleTTL:        60,
		Refresh:        30,
		ConnectTimeout: 30,
		CallTimeout:    60,
		Projection:     Projection{Enforcement: Block},
	}
}

// FromEnv returns the configuration for running with no file: the defaults, and
// the model and speech upstream that the OPENAI_ variables name, if they do.
func FromEnv() (*Config, error) {
	cfg := Default()
	env := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	key, base := env("OPENAI_API_KEY"), env("OPENAI_BASE_URL")
	if key == "" && base == "" {
		return cfg, nil
	}

	model := Model{BaseURL: cmp.Or(base, openAIURL), APIKey: messages.Secret(key), Model: env("OPENAI_MODEL")}
	src := newSource("environment")
	src.url("OPENAI_BASE_URL", model.BaseURL, "http", "https")
	src.headerValue("OPENAI_API_KEY", model.APIKey)
	if err := src.err(); err != nil {
		return nil, err
	}
	src.checkModel("model", &model)
	cfg.Models = map[string]Model{DefaultModel: model}
	cfg.Speech.URL, cfg.Speech.APIKey = realtimeURL(model.BaseURL), model.APIKey
	return cfg, src.err()
}

// realtimeURL is where the API at an http or https base URL serves speech.
func realtimeURL(base string) string {
	return "ws" + base[len("http"):] + "/realtime?model=gpt-realtime"
}

package config

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

// MinSecretKey is the least length of secret_key.
const MinSecretKey = 32

// check notes what is wrong with cfg's values, respells them in their one
// form, and fills in the defaults that depend on other values.
func (s *source) check(cfg *Config) {
	s.hostPort("listen", cfg.Listen, "127.0.0.1:8080")
	s.required("data_dir", cfg.DataDir)
	if cfg.SecretKey != "" && len(cfg.SecretKey) < MinSecretKey {
		s.fail("secret_key", "want at least %d characters", MinSecretKey)
	}
	if url := cfg.Store.URL.Reveal(); url != "" {
		if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
			s.fail("store.url", "want a URL that begins with postgres://")
		}
		if cfg.SecretKey == "" {
			s.fail("store.url", "needs secret_key too, the same on every node")
		}
	}
	if strings.EqualFold(cfg.Logging.Level, "warning") {
		cfg.Logging.Level = "warn"
	}
	s.oneOf("logging.level", &cfg.Logging.Level, "trace", "debug", "info", "warn", "error")
	s.oneOf("tool_access.mode", &cfg.ToolAccess.Mode, FrontDoor, Egress)

	for name, model := range cfg.Models {
		s.checkModel(child("models", name), &model)
		cfg.Models[name] = model
	}
	for name, server := range cfg.MCPServers {
		s.required(child("mcp_servers", name), name)
		s.checkServer(child("mcp_servers", name), &server)
		cfg.MCPServers[name] = server
	}
	s.checkSpeech(&cfg.Speech)
	s.checkAuth(&cfg.Auth)
	s.checkLimits(cfg.Limits)
	if cfg.Cluster != nil {
		s.checkCluster(cfg)
	}
}

func (s *source) checkModel(key string, m *Model) {
	m.Provider, m.ToolCalling = cmp.Or(m.Provider, OpenAI), cmp.Or(m.ToolCalling, Native)
	s.oneOf(key+".provider", &m.Provider, OpenAI, OpenAIResponses, Anthropic)
	s.oneOf(key+".tool_calling", &m.ToolCalling, Native, Marker)
	if m.Provider == Anthropic {
		m.BaseURL = s.unlessSet(key+".base_url", m.BaseURL, anthropicURL)
	} else {
		m.BaseURL, m.Model = s.unlessSet(key+".base_url", m.BaseURL, openAIURL), cmp.Or(m.Model, openAIModel)
	}
	m.BaseURL = strings.TrimRight(m.BaseURL, "/")
	s.url(key+".base_url", m.BaseURL, "http", "https")
	s.required(key+".model", m.Model)
	s.headerValue(key+".api_key", m.APIKey)
}

// unlessSet gives an address its default only if the file does not mention it:
// an empty variable must not send a private server's key to a public one.
func (s *source) unlessSet(key, address, fallback string) string {
	if s.lines[key] > 0 {
		return address
	}
	return cmp.Or(address, fallback)
}

func (s *source) checkSpeech(speech *Speech) {
	if speech.APIKey != "" {
		speech.URL = s.unlessSet("speech.url", speech.URL, realtimeURL(openAIURL))
	}
	if speech.URL != "" || len(speech.Fallbacks) > 0 {
		s.url("speech.url", speech.URL, "ws", "wss")
	}
	speech.PublicURL = cmp.Or(speech.PublicURL, Default().Speech.PublicURL)
	s.headerValue("speech.api_key", speech.APIKey)
	s.seconds("speech.redial_timeout_s", speech.RedialTimeout)
	s.seconds("speech.ping_interval_s", speech.PingInterval)
	s.oneOf("speech.tool_calling", &speech.ToolCalling, Native, Marker)
	if speech.Session["instructions"] != nil {
		s.fail("speech.session.instructions", "would be replaced; put the text in prompt")
	}
	if speech.Session["tools"] != nil {
		s.fail("speech.session.tools", "would be replaced; tools come from mcp_servers and from the client")
	}
	for i := range speech.Fallbacks {
		key, fallback := item("speech.fallbacks", i), &speech.Fallbacks[i]
		s.url(key+".url", fallback.URL, "ws", "wss")
		s.headerValue(key+".api_key", fallback.APIKey)
		fallback.ToolCalling = cmp.Or(fallback.ToolCalling, speech.ToolCalling)
		s.oneOf(key+".tool_calling", &fallback.ToolCalling, Native, Marker)
	}
}

func (s *source) checkAuth(auth *Auth) {
	seen := map[messages.Secret]string{}
	for i := range auth.APIKeys {
		key, apiKey := item("auth.api_keys", i), &auth.APIKeys[i]
		apiKey.Key = messages.Secret(strings.TrimSpace(apiKey.Key.Reveal()))
		s.required(key+".key", apiKey.Key.Reveal())
		s.headerValue(key+".key", apiKey.Key)
		if first, ok := seen[apiKey.Key]; ok {
			s.fail(key+".key", "is also the key of %s", first)
		}
		seen[apiKey.Key] = key
		s.checkIdentity(key, &apiKey.Identity)
	}
	if auth.JWT != nil {
		s.url("auth.jwt.issuer", auth.JWT.Issuer, "http", "https")
		s.required("auth.jwt.audience", auth.JWT.Audience)
	}
	if auth.Login != nil {
		s.url("auth.login.url", auth.Login.URL, "http", "https")
		s.headers("auth.login.headers", auth.Login.Headers)
	}
	if auth.Stdio.Principal != nil {
		s.checkIdentity("auth.stdio.principal", auth.Stdio.Principal)
	}
	s.atLeast("auth.proxies", auth.Proxies, 0)
	for i := range auth.AllowedOrigins {
		s.checkOrigin(item("auth.allowed_origins", i), &auth.AllowedOrigins[i])
	}
}

func (s *source) checkIdentity(key string, identity *Identity) {
	s.required(key+".id", identity.ID)
	if len(identity.Roles) == 0 {
		s.fail(key+".roles", "want at least one of %v", messages.Roles)
	}
	s.roles(key+".roles", identity.Roles)
}

// checkOrigin respells an origin as browsers send it.
func (s *source) checkOrigin(key string, origin *string) {
	*origin = strings.TrimSuffix(strings.ToLower(*origin), "/")
	u, err := url.Parse(*origin)
	if err != nil || u.Host == "" || *origin != u.Scheme+"://"+u.Host || strings.Contains(u.Host, "*") {
		s.fail(key, "want an origin with no path or wildcard, such as https://app.example.com")
		return
	}
	*origin = strings.TrimSuffix(*origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

func (s *source) checkLimits(l Limits) {
	s.atLeast("limits.max_tool_calls_per_turn", l.MaxToolCallsPerTurn, 1)
	s.atLeast("limits.max_tool_result_bytes", l.MaxToolResultBytes, 1)
	s.atLeast("limits.max_history_tokens", l.MaxHistoryTokens, 1)
	s.atLeast("limits.max_conversations", l.MaxConversations, 1)
	s.atLeast("limits.max_connections", l.MaxConnections, 1)
	s.atLeast("limits.requests_per_minute", l.RequestsPerMinute, 0)
	s.seconds("limits.turn_timeout_s", l.TurnTimeout)
	s.seconds("limits.passivate_after_s", l.PassivateAfter)
	s.seconds("limits.retention_s", l.Retention)
	s.seconds("limits.max_call_s", l.MaxCall)
	if l.DrainTimeout != 0 {
		s.seconds("limits.drain_timeout_s", l.DrainTimeout)
	}
}

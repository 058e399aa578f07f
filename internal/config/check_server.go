package config

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var digest = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s *source) checkServer(key string, server *Server) {
	switch {
	case server.Mode != "":
		s.oneOf(key+".mode", &server.Mode, Remote, Subprocess)
	case len(server.Command) > 0:
		server.Mode = Subprocess
	case server.Endpoint != "":
		server.Mode = Remote
	default:
		s.fail(key, "needs an endpoint or a command")
	}
	credential := cmp.Or(server.Credential, "none")
	s.oneOf(key+".credential", &credential, "none", CallerCredential)
	server.Credential = strings.TrimPrefix(credential, "none")

	switch server.Mode {
	case Remote:
		s.checkRemote(key, server)
	case Subprocess:
		s.checkSubprocess(key, server)
	}

	s.atLeast(key+".max_processes", server.MaxProcesses, 1)
	s.seconds(key+".idle_ttl_s", server.IdleTTL)
	s.seconds(key+".refresh_s", server.Refresh)
	s.seconds(key+".connect_timeout_s", server.ConnectTimeout)
	s.seconds(key+".call_timeout_s", server.CallTimeout)
	if server.Access != nil {
		s.roles(key+".access.roles", server.Access.Roles)
	}
	s.checkProjection(key+".tool_projection", &server.Projection)
}

func (s *source) checkRemote(key string, server *Server) {
	s.url(key+".endpoint", server.Endpoint, "http", "https")
	s.headers(key+".headers", server.Headers)
	for i, name := range server.ForwardHeaders {
		s.headerName(item(key+".forward_headers", i), name)
	}
	s.onlyFor(Subprocess, key+".command", len(server.Command) > 0)
	s.onlyFor(Subprocess, key+".cwd", server.Dir != "")
	s.onlyFor(Subprocess, key+".env", len(server.Env) > 0)
	if server.Credential != CallerCredential {
		return
	}
	if server.Shared {
		s.fail(key+".shared", "a server with credential: caller cannot be shared between callers")
	}
	for name := range server.Headers {
		if strings.EqualFold(name, "Authorization") {
			s.fail(child(key+".headers", name), "credential: caller sets this header; remove one of the two")
		}
	}
}

func (s *source) checkSubprocess(key string, server *Server) {
	if len(server.Command) == 0 || server.Command[0] == "" {
		s.fail(key+".command", "want a program and its arguments, such as [python, server.py]")
	}
	if server.Dir != "" {
		server.Dir, _ = filepath.Abs(server.Dir)
		if info, err := os.Stat(server.Dir); err != nil || !info.IsDir() {
			s.fail(key+".cwd", "is not a directory")
		}
	}
	for name := range server.Env {
		if name == "" || strings.ContainsAny(name, "=:") {
			s.fail(child(key+".env", name), "want NAME: value, with a space after the colon")
		}
	}
	s.onlyFor(Remote, key+".endpoint", server.Endpoint != "")
	s.onlyFor(Remote, key+".headers", len(server.Headers) > 0)
	s.onlyFor(Remote, key+".credential", server.Credential != "")
}

func (s *source) onlyFor(mode, key string, set bool) {
	if set {
		s.fail(key, "is only for a server with mode: %s", mode)
	}
}

func (s *source) checkProjection(key string, p *Projection) {
	s.oneOf(key+".digest_enforcement", &p.Enforcement, Block, "warn", "audit")
	for tool, pin := range p.Pins {
		p.Pins[tool] = strings.ToLower(pin)
		if !digest.MatchString(p.Pins[tool]) {
			s.fail(child(key+".pins", tool), "want a digest of 64 hex digits, as `vocerod pin` prints")
		}
	}
}

package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

// A serversFile is the MCP configuration of an editor or a desktop client.
type serversFile struct {
	MCPServers map[string]listedServer `yaml:"mcpServers"`      // Claude, Cursor, Windsurf, Cline, Gemini
	Servers    map[string]listedServer `yaml:"servers"`         // VS Code's mcp.json
	Zed        map[string]listedServer `yaml:"context_servers"` // Zed
	Settings   struct {
		Servers map[string]listedServer `yaml:"servers"`
	} `yaml:"mcp"` // VS Code's settings.json
}

type listedServer struct {
	Type    string                     `yaml:"type"`
	Command string                     `yaml:"command"`
	Args    []string                   `yaml:"args"`
	Env     map[string]messages.Secret `yaml:"env"`
	Cwd     string                     `yaml:"cwd"`

	URL       string                     `yaml:"url"`
	ServerURL string                     `yaml:"serverUrl"`
	HTTPURL   string                     `yaml:"httpUrl"`
	Headers   map[string]messages.Secret `yaml:"headers"`

	Disabled      bool     `yaml:"disabled"`
	Enabled       *bool    `yaml:"enabled"`
	DisabledTools []string `yaml:"disabledTools"`
	ExcludeTools  []string `yaml:"excludeTools"`
	IncludeTools  []string `yaml:"includeTools"`

	// This changes what a server does, so it cannot be passed over in silence.
	EnvFile string `yaml:"envFile"`
}

// importServers adds the servers of mcp_servers_file to cfg. An entry of the same
// name in mcp_servers gives such a server its policy.
func importServers(cfg *Config, main *source) error {
	if !filepath.IsAbs(cfg.MCPServersFile) {
		cfg.MCPServersFile = filepath.Join(filepath.Dir(main.path), cfg.MCPServersFile)
	}
	root, err := readJSON(cfg.MCPServersFile)
	if err != nil {
		main.fail("mcp_servers_file", "%v", err)
		return main.err()
	}
	// Variables are expanded later, so that a disabled server needs none.
	verbatim := func(text string) (string, error) { return text, nil }
	src := newSource(cfg.MCPServersFile)
	var file serversFile
	if err := (&decoder{source: src, expand: verbatim, lenient: true}).decode(root, &file); err != nil {
		return err
	}
	section, listed := file.section()
	if listed == nil {
		src.fail("", `has no "mcpServers" or "servers" object`)
	}

	servers := map[string]Server{}
	maps.Copy(servers, cfg.MCPServers)
	for name, entry := range listed {
		server, declared := servers[name]
		if !declared {
			server = DefaultServer()
		}
		own := server.Endpoint != "" || len(server.Command) > 0
		switch off := entry.Disabled || entry.Enabled != nil && !*entry.Enabled; {
		case off && own:
		case off:
			delete(servers, name)
		case own:
			main.fail(child("mcp_servers", name), "is also in %s; rename one, or give only its policy here", src.path)
		default:
			src.adopt(child(section, name), entry, &server)
			servers[name] = server
			if opensFrontDoor(server.Command, main.path) {
				delete(servers, name)
			}
		}
	}
	cfg.MCPServers = servers
	return errors.Join(main.err(), src.err())
}

// opensFrontDoor reports whether command is `vocerod mcp` on the config at path.
// An editor's file may well list that, and each copy would start another.
func opensFrontDoor(command []string, path string) bool {
	own, err := os.Stat(path)
	return err == nil && slices.Contains(command, "mcp") && slices.ContainsFunc(command, func(arg string) bool {
		named, err := os.Stat(strings.TrimPrefix(arg, "--config="))
		return err == nil && os.SameFile(own, named)
	})
}

func (f *serversFile) section() (string, map[string]listedServer) {
	switch {
	case f.MCPServers != nil:
		return "mcpServers", f.MCPServers
	case f.Servers != nil:
		return "servers", f.Servers
	case f.Zed != nil:
		return "context_servers", f.Zed
	default:
		return "mcp.servers", f.Settings.Servers
	}
}

// adopt tells server how to reach what entry lists.
func (s *source) adopt(key string, entry listedServer, server *Server) {
	expanded := func(key, text string, kept map[string]messages.Secret) string {
		text, err := expand(text, func(inside string) (string, error) {
			if _, ok := kept[inside]; ok {
				return "${" + inside + "}", nil
			}
			return lookupEditorVariable(inside, s.path)
		})
		if err != nil {
			s.fail(key, "%v", err)
		}
		return text
	}
	merged := func(key string, listed, own map[string]messages.Secret) map[string]messages.Secret {
		for name, value := range listed {
			if _, ok := own[name]; ok {
				continue
			}
			if own == nil {
				own = map[string]messages.Secret{}
			}
			own[name] = messages.Secret(expanded(child(key, name), value.Reveal(), nil))
		}
		return own
	}

	switch url := cmp.Or(entry.URL, entry.ServerURL, entry.HTTPURL); {
	case strings.EqualFold(entry.Type, "sse"):
		s.fail(key+".type", "the HTTP+SSE transport is not supported; give the server's streamable HTTP URL")
	case entry.EnvFile != "":
		s.fail(key+".envFile", `is not supported; list the variables in "env"`)
	case (entry.Command == "") == (url == ""):
		s.fail(key, `needs either a "command" or a "url"`)
	case url != "":
		server.Endpoint = expanded(key+".url", url, nil)
		server.Headers = merged(key+".headers", entry.Headers, server.Headers)
		s.url(key+".url", server.Endpoint, "http", "https")
		s.headers(key+".headers", server.Headers)
	default:
		server.Command = []string{expanded(key+".command", entry.Command, nil)}
		for i, arg := range entry.Args {
			// Programs such as mcp-remote expand their own env in their arguments.
			server.Command = append(server.Command, expanded(item(key+".args", i), arg, entry.Env))
		}
		server.Env = merged(key+".env", entry.Env, server.Env)
		if server.Dir == "" && entry.Cwd != "" {
			if server.Dir = expanded(key+".cwd", entry.Cwd, nil); !filepath.IsAbs(server.Dir) {
				server.Dir = filepath.Join(workspaceOf(s.path), server.Dir)
			}
		}
	}
	server.Tools.Deny = slices.Concat(server.Tools.Deny, entry.DisabledTools, entry.ExcludeTools)
	if server.Tools.Allow == nil {
		server.Tools.Allow = entry.IncludeTools
	}
}

// lookupEditorVariable resolves the variables of VS Code and Cursor in a file.
func lookupEditorVariable(inside, file string) (string, error) {
	switch {
	case inside == "userHome":
		return os.UserHomeDir()
	case inside == "pathSeparator" || inside == "/":
		return string(filepath.Separator), nil
	case inside == "workspaceFolder":
		return filepath.Abs(workspaceOf(file))
	case strings.HasPrefix(inside, "input:"):
		return "", errors.New("only an editor can ask for ${input:…}; use ${env:NAME}, or set this value under mcp_servers")
	default:
		return lookupEnv(strings.TrimPrefix(inside, "env:"))
	}
}

// workspaceOf returns the folder that an editor has open when it reads file.
func workspaceOf(file string) string {
	dir := filepath.Dir(file)
	if base := filepath.Base(dir); base == ".vscode" || base == ".cursor" {
		return filepath.Dir(dir)
	}
	return dir
}

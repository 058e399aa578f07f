package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

const callerTokenVariable = "VOCERO_CALLER_TOKEN"

func newPinCommand(file *configFile) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "pin",
		Short: "Print every tool's digest, as YAML to paste into the config",
		Long: "Print every tool's digest, as YAML to paste into the config.\n\n" +
			"A server with `credential: caller` is listed with the token in " + callerTokenVariable + ".",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := file.load()
			if err != nil {
				return err
			}
			if len(cfg.MCPServers) == 0 {
				return errors.New("there is nothing to pin; pass a --config that has mcp_servers")
			}
			for name, server := range cfg.MCPServers {
				cfg.MCPServers[name] = forPinning(server)
				if check && len(server.Projection.Pins) == 0 {
					delete(cfg.MCPServers, name)
				}
			}
			reaches := reachServers(cmd.Context(), cfg)
			var failures []error
			reaches = slices.DeleteFunc(reaches, func(r mcpserver.Reach) bool {
				if r.Shelf == nil && r.Err == nil {
					r.Err = fmt.Errorf("tool server %q wants a caller's token; set %s", r.Server, callerTokenVariable)
				}
				failures = append(failures, r.Err)
				return r.Err != nil
			})
			if check {
				return errors.Join(append(failures, checkPins(cmd.OutOrStdout(), cfg, reaches))...)
			}
			return errors.Join(append(failures, printPins(cmd.OutOrStdout(), reaches))...)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "compare with the config's pins, and exit 1 on drift")
	return cmd
}

// forPinning shows all of a server's tools, to the caller whose token is given.
func forPinning(server config.Server) config.Server {
	server.Tools = config.ToolLists{}
	if token := os.Getenv(callerTokenVariable); token != "" && server.Credential == config.CallerCredential {
		headers := map[string]messages.Secret{"Authorization": messages.Secret("Bearer " + token)}
		maps.Copy(headers, server.Headers)
		server.Credential, server.Headers = "", headers
	}
	return server
}

func printPins(out io.Writer, reaches []mcpserver.Reach) error {
	servers := map[string]any{}
	for _, reach := range reaches {
		pins := map[string]*yaml.Node{}
		for _, tool := range reach.Shelf.Tools {
			pins[tool.Name] = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: tool.Digest()}
		}
		servers[reach.Server] = map[string]any{"tool_projection": map[string]any{"pins": pins}}
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(map[string]any{"mcp_servers": servers}), encoder.Close())
}

func checkPins(out io.Writer, cfg *config.Config, reaches []mcpserver.Reach) error {
	checked, drifted := 0, 0
	for _, reach := range reaches {
		pins := cfg.MCPServers[reach.Server].Projection.Pins
		for _, name := range slices.Sorted(maps.Keys(pins)) {
			checked++
			switch tool := reach.Shelf.Tool(name); {
			case tool == nil:
				fmt.Fprintf(out, "%s: %s is pinned, but the server no longer lists it\n", reach.Server, name)
			case tool.Drifted:
				fmt.Fprintf(out, "%s: %s has drifted: pinned %s, now %s\n", reach.Server, name, pins[name], tool.Digest())
			default:
				continue
			}
			drifted++
		}
	}
	if drifted > 0 {
		return fmt.Errorf("%d of %d pins do not match", drifted, checked)
	}
	fmt.Fprintln(out, "pins that match:", checked)
	return nil
}

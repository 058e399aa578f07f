package main

import (
	"context"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/transport/frontdoor"
)

func newMCPCommand(file *configFile) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the configured MCP servers as one, on stdin and stdout",
		Long:  "Serve the configured MCP servers as one, on stdin and stdout.\n\nThe caller is auth.stdio.principal. It needs no model and no store.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := file.load()
			if err != nil {
				return err
			}
			log := newLog(cfg.Logging)
			tools := mcpserver.NewToolbox(tree.New(log), cfg.MCPServers, version(), log)
			defer closeTools(tools)
			door := openDoor(cmd.Context(), cfg, tools, log, func(*config.Config) {})
			door.ServeStdio(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
			return nil
		},
	}
}

// openDoor returns the front door to tools, and keeps both in step with the
// config file until ctx ends. Each new config goes to reconfigure too.
func openDoor(ctx context.Context, cfg *config.Config, tools *mcpserver.Toolbox, log zerolog.Logger, reconfigure func(*config.Config)) *frontdoor.Door {
	for name, server := range cfg.MCPServers {
		if !gate.OpenToUsers(server) {
			log.Info().Str("server", name).Msg("callers with the role user cannot reach this server; access.roles would let them")
		}
	}
	r := newReloader(cfg, log)
	door := frontdoor.New(tools, cfg, r.reload, version(), log)
	r.watch(ctx, func(next *config.Config) {
		reconfigure(next)
		tools.Reload(next.MCPServers)
		door.Reconfigure(next)
	})
	return door
}

func closeTools(tools *mcpserver.Toolbox) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	tools.Close(ctx)
}

// reachServers tries each server once, logging nothing unless the level asks for detail.
func reachServers(ctx context.Context, cfg *config.Config) []mcpserver.Reach {
	log := zerolog.Nop()
	if cfg.Logging.Level == "debug" || cfg.Logging.Level == "trace" {
		log = newLog(cfg.Logging)
	}
	tools := mcpserver.NewToolbox(tree.New(log), cfg.MCPServers, version(), log)
	defer closeTools(tools)
	return tools.Reach(ctx)
}

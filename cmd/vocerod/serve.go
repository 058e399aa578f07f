package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

func newServeCommand(file *configFile) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve conversations",
		Long: "Serve conversations.\n\nWithout --config, the model and the speech upstream come from OPENAI_API_KEY,\n" +
			"OPENAI_BASE_URL and OPENAI_MODEL, and an admin key is made for this run.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := file.load()
			if err != nil {
				return err
			}
			ready := func(net.Addr) {}
			if file.path == "" {
				key := auth.NewToken()
				admin := config.Identity{ID: "admin", Roles: []messages.Role{messages.RoleAdmin}}
				cfg.Auth.APIKeys = []config.APIKey{{Key: key, Identity: admin}}
				ready = func(net.Addr) { fmt.Fprintln(cmd.OutOrStdout(), "Admin key for this run:", key.Reveal()) }
			}
			if file.path == "" && len(cfg.Models) == 0 {
				log := newLog(cfg.Logging)
				log.Warn().Str("remedy", "pass --config, or set OPENAI_API_KEY or OPENAI_BASE_URL").Msg("no_model")
			}
			listener, err := net.Listen("tcp", cfg.Listen)
			if err != nil {
				return fmt.Errorf("%w; set listen in the config", err)
			}
			return serve(cmd.Context(), cfg, listener, nil, ready)
		},
	}
}

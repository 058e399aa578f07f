// Command vocerod is a conversation runtime: it sits between callers and a
// model, and runs the model's MCP tools with each caller's own credentials.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/internal/config"
)

func main() {
	tuneMemory()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "vocerod:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "vocerod",
		Short:         "A conversation runtime that runs a model's MCP tools with each caller's own credentials",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	var file configFile
	root.PersistentFlags().StringVar(&file.path, "config", "", "the YAML config `file`")
	root.AddCommand(
		newServeCommand(&file),
		newDemoCommand(&file),
		newMCPCommand(&file),
		newCheckCommand(&file),
		newPinCommand(&file),
		newChatCommand(&file),
		newStatusCommand(&file),
		newStoreCommand(&file),
		newVersionCommand(),
	)
	return root
}

// configFile is the --config flag.
type configFile struct{ path string }

func (f *configFile) load() (*config.Config, error) {
	if f.path == "" {
		return config.FromEnv()
	}
	cfg, err := config.Load(f.path)
	if err == nil {
		cfg.Path = f.path
	}
	return cfg, err
}

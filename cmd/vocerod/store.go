package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

func newStoreCommand(file *configFile) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "store",
		Short: "Back up the SQLite store, or move it into PostgreSQL",
		// By itself cobra would print the help and succeed, and so would a misspelt backup.
		RunE: func(*cobra.Command, []string) error {
			return errors.New("want `store backup DIRECTORY` or `store move`")
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "backup DIRECTORY",
		Short: "Copy the store in data_dir to a new directory, while the server runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := file.load()
			if err != nil {
				return err
			}
			if cfg.Store.URL != "" {
				return errors.New("this store is in PostgreSQL; back it up with pg_dump")
			}
			return store.Backup(cmd.Context(), cfg.DataDir, args[0])
		},
	}, &cobra.Command{
		Use:   "move",
		Short: "Copy the store in data_dir into the empty database at store.url",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := file.load()
			if err != nil {
				return err
			}
			if cfg.Store.URL == "" {
				return errors.New("set store.url to the database to move to")
			}
			moved, err := store.Move(cmd.Context(), cfg.DataDir, cfg.Store.URL, cfg.SecretKey)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Moved %d conversations and %d responses. %s is no longer used.\n",
				moved["conversations"], moved["responses"], cfg.DataDir)
			return nil
		},
	})
	return cmd
}

// openStore returns the configured store and the secret key that goes with it.
func openStore(ctx context.Context, cfg *config.Config) (s store.Store, key messages.Secret, err error) {
	if key = cfg.SecretKey; cfg.Store.URL != "" {
		s, err = store.OpenPostgres(ctx, cfg.Store.URL, key)
		return s, key, err
	}
	if key == "" {
		if key, err = store.SecretKey(cfg.DataDir); err != nil {
			return nil, "", err
		}
	}
	s, err = store.OpenSQLite(ctx, cfg.DataDir, key)
	return s, key, err
}

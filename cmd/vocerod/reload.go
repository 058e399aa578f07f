package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/internal/config"
)

const (
	// Looking at the files works where notifications do not: behind swapped
	// symlinks, in bind mounts and on network disks.
	pollInterval  = 250 * time.Millisecond
	reloadTimeout = 10 * time.Second
)

// A reloader reads the config file again on SIGHUP, on request, and when that
// file or its mcp_servers_file changes.
type reloader struct {
	first    *config.Config
	log      zerolog.Logger
	requests chan chan error
}

func newReloader(cfg *config.Config, log zerolog.Logger) *reloader {
	return &reloader{first: cfg, log: log, requests: make(chan chan error)}
}

// reload returns when the file is in force, or why the old config still is.
func (r *reloader) reload(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*reloadTimeout)
	defer cancel()
	done := make(chan error, 1)
	select {
	case r.requests <- done:
		return <-done
	case <-ctx.Done():
		return errors.New("the reload did not begin in time")
	}
}

// watch calls apply with each good config, until ctx ends.
func (r *reloader) watch(ctx context.Context, apply func(*config.Config)) {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	current := r.first
	loaded := stamp(current)
	go func() {
		seen, poll := loaded, time.Tick(pollInterval)
		for {
			done := make(chan error, 1)
			select {
			case <-ctx.Done():
				return
			case <-hangUps:
			case done = <-r.requests:
			case <-poll:
				// A file that is still changing may be half written.
				before := seen
				if seen = stamp(current); seen == loaded || seen != before {
					continue
				}
			}
			loaded = stamp(current)
			next, err := r.load()
			if err != nil {
				r.log.Error().Err(err).Msg("reload_failed")
			} else {
				current = next
				apply(next)
				r.log.Info().Int("servers", len(next.MCPServers)).Msg("reloaded")
			}
			done <- err
		}
	}()
}

func (r *reloader) load() (*config.Config, error) {
	if r.first.Path == "" {
		return nil, errors.New("there is no config file to reload")
	}
	var next *config.Config
	done := make(chan error, 1)
	go func() {
		var err error
		next, err = config.Load(r.first.Path)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
	case <-time.After(reloadTimeout):
		return nil, fmt.Errorf("reading %s took more than %s", r.first.Path, reloadTimeout)
	}
	next.Path = r.first.Path
	if keys := needRestart(*r.first, *next); keys != nil {
		r.log.Warn().Strs("keys", keys).Msg("restart_needed")
	}
	return next, nil
}

// needRestart returns the sections that have changed and that a reload leaves alone.
func needRestart(old, next config.Config) (keys []string) {
	old.MCPServers, old.MCPServersFile = next.MCPServers, next.MCPServersFile
	old.ToolAccess, old.Auth.Stdio = next.ToolAccess, next.Auth.Stdio
	old.Auth.APIKeys, old.Auth.AllowedOrigins = next.Auth.APIKeys, next.Auth.AllowedOrigins
	for field, value := range reflect.ValueOf(old).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(next).FieldByIndex(field.Index).Interface()) {
			keys = append(keys, field.Tag.Get("yaml"))
		}
	}
	return keys
}

// stamp changes when one of a config's files does. A pipe is never read twice.
func stamp(cfg *config.Config) (stamp string) {
	for _, path := range []string{cfg.Path, cfg.MCPServersFile} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

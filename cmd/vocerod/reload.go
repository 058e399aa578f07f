package main

import (
	"bytes"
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
	pollInterval = 250 * time.Millisecond
	// The first lines of a config are often a good config, with less policy. So a
	// file that has shrunk must stay as it is for longer.
	shrinkPatience = 2 * time.Second
	reloadTimeout  = 10 * time.Second
)

// A reloader reads the config file again on SIGHUP, on request, and when that
// file or its mcp_servers_file changes.
type reloader struct {
	first    *config.Config
	log      zerolog.Logger
	requests chan chan error

	// The rest belongs to watch.
	current     *config.Config
	text        []byte    // of the file that current came from
	tried, seen stamp     // at the latest load, and the latest look
	seenAt      time.Time // when seen was new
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
	r.current, r.text, r.tried = r.first, textOf(r.first.Path), stampOf(r.first)
	go func() {
		for poll := time.Tick(pollInterval); ; {
			done := make(chan error, 1)
			select {
			case <-ctx.Done():
				return
			case <-hangUps:
			case done = <-r.requests:
			case <-poll:
				if !r.saved() {
					continue
				}
			}
			err := r.load()
			if err != nil {
				r.log.Error().Err(err).Msg("reload_failed")
			} else {
				apply(r.current)
				r.log.Info().Int("servers", len(r.current.MCPServers)).Msg("reloaded")
			}
			done <- err
		}
	}()
}

// saved reports whether the files have changed, and their writer seems done.
func (r *reloader) saved() bool {
	if now := stampOf(r.current); now != r.seen {
		r.seen, r.seenAt = now, time.Now()
		return false
	}
	return r.seen != r.tried && (r.seen.size >= int64(len(r.text)) || time.Since(r.seenAt) >= shrinkPatience)
}

// load makes the file the current config, if it is good and whole.
func (r *reloader) load() error {
	path := r.first.Path
	if path == "" {
		return errors.New("there is no config file to reload")
	}
	r.tried = stampOf(r.current)
	var next *config.Config
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text = textOf(path)
		next, err = config.Load(path)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return err
		}
	case <-time.After(reloadTimeout):
		return fmt.Errorf("reading %s took more than %s", path, reloadTimeout)
	}
	switch {
	case stampOf(r.current) != r.tried:
		return fmt.Errorf("%s may be half saved: it changed while it was read", path)
	case reflect.DeepEqual(next, config.Default()):
		return fmt.Errorf("%s may be half saved: it sets nothing", path)
	case cutShort(r.text, text):
		return fmt.Errorf("%s may be half saved: it stops partway; if it is whole, end it with a newline", path)
	}
	next.Path = path
	if keys := needRestart(*r.first, *next); keys != nil {
		r.log.Warn().Strs("keys", keys).Msg("restart_needed")
	}
	r.current, r.text = next, text
	return nil
}

// cutShort reports whether text is only the start of whole, and stops within a line.
func cutShort(whole, text []byte) bool {
	rest, isStart := bytes.CutPrefix(whole, text)
	newline := []byte("\n")
	return isStart && len(bytes.TrimSpace(rest)) > 0 && bytes.HasSuffix(whole, newline) && !bytes.HasSuffix(text, newline)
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

// A stamp changes when one of a config's files does.
type stamp struct {
	size     int64 // of the config file itself
	versions string
}

func stampOf(cfg *config.Config) (s stamp) {
	for _, path := range []string{cfg.MCPServersFile, cfg.Path} {
		if info := regularFile(path); info != nil {
			s.size = info.Size()
			s.versions += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return s
}

func textOf(path string) []byte {
	if info := regularFile(path); info == nil || info.Size() > config.MaxFileBytes {
		return nil
	}
	text, _ := os.ReadFile(path) // loading it reports the error
	return text
}

// regularFile returns nil for anything else, so that a pipe is never read twice.
func regularFile(path string) os.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}

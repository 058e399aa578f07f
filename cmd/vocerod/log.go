package main

import (
	"os"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/telemetry"
)

// newLog logs to stderr: in columns for a person, else as lines of JSON.
func newLog(cfg config.Logging) zerolog.Logger {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	log := zerolog.New(os.Stderr)
	if isatty.IsTerminal(os.Stderr.Fd()) {
		log = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly})
	}
	level, _ := zerolog.ParseLevel(cfg.Level) // the config has been checked
	return log.Level(level).Hook(telemetry.LogOrigin).With().Timestamp().Logger()
}

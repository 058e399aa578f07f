package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// A remote is the running server that a command talks to.
type remote struct{ url, key string }

func (r *remote) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.url, "url", "", "the server's `URL` (default: where --config listens, or http://"+config.Default().Listen+")")
	cmd.Flags().StringVar(&r.key, "key", "", "an API `key` or JWT (default: $VOCERO_API_KEY)")
}

// resolve fills in what the flags left out.
func (r *remote) resolve(file *configFile) error {
	r.key = strings.TrimSpace(cmp.Or(r.key, os.Getenv("VOCERO_API_KEY")))
	if r.url == "" && file.path != "" {
		cfg, err := file.load()
		if err != nil {
			return err
		}
		host, port, _ := net.SplitHostPort(cfg.Listen) // the config has been checked
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		r.url = net.JoinHostPort(host, port)
	}
	if r.url = cmp.Or(r.url, config.Default().Listen); !strings.Contains(r.url, "://") {
		r.url = "http://" + r.url
	}
	return nil
}

func (r *remote) secret() messages.Secret { return messages.Secret(r.key) }

// explain adds what to try to the error of a first request.
func (r *remote) explain(err error) error {
	if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
		return fmt.Errorf("%w; start `vocerod serve`, or pass --url", err)
	}
	if r.key == "" && messages.AsFault(err).Code == messages.CodeUnauthorized {
		return fmt.Errorf("%w; pass --key, or set VOCERO_API_KEY", err)
	}
	return err
}

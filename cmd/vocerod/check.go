package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/coder/websocket"
	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/actors/cluster"
	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/internal/auth"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/login"
	"github.com/vocerod/vocerod/upstream/model"
	"github.com/vocerod/vocerod/upstream/realtime"
	"github.com/vocerod/vocerod/upstream/store"
)

const probeTimeout = 20 * time.Second

// A finding is one line of the report.
type finding struct {
	subject string // a config key
	note    string
	err     error
}

func newCheckCommand(file *configFile) *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check the config and reach each upstream",
		Long:  "Check the config and reach each upstream. The exit code is 1 if anything fails.\n\nIt runs no tool, logs nobody in and leaves the store alone.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := file.load()
			if err != nil {
				return err
			}
			if file.path == "" && len(cfg.Models) == 0 {
				return errors.New("nothing to check; pass --config, or set OPENAI_API_KEY or OPENAI_BASE_URL")
			}
			findings := []finding{{subject: "config", note: cmp.Or(file.path, "from the environment")}}
			if _, ok := cfg.Models[config.DefaultModel]; !ok {
				findings[0].note += "; conversations need models.default, and it has none"
			}
			findings = append(findings, probeAll(cmd.Context(), cfg)...)

			table, failures := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0), 0
			for _, f := range findings {
				verdict := "ok"
				if f.err != nil {
					verdict, f.note = "FAIL", f.err.Error()
					failures++
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", verdict, f.subject, printable(strings.Join(strings.Fields(f.note), " ")))
			}
			if err := table.Flush(); err != nil || failures == 0 {
				return err
			}
			return fmt.Errorf("%d of %d checks failed", failures, len(findings))
		},
	}
}

// probeAll tries every upstream at once.
func probeAll(ctx context.Context, cfg *config.Config) []finding {
	var wg sync.WaitGroup
	var probed []*finding
	probe := func(subject, note string, try func(context.Context) error) {
		f := &finding{subject: subject, note: note}
		probed = append(probed, f)
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			f.err = try(ctx)
		})
	}

	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		m := cfg.Models[name]
		probe("models."+name, m.Provider+" answers", func(ctx context.Context) error { return model.Check(ctx, m) })
	}
	if s := cfg.Speech; s.URL != "" {
		probe("speech", "opens a session", probeSpeech(s.URL, s.APIKey))
	}
	for i, s := range cfg.Speech.Fallbacks {
		probe(fmt.Sprintf("speech.fallbacks[%d]", i), "opens a session", probeSpeech(s.URL, s.APIKey))
	}
	if url := cfg.Store.URL; url != "" {
		probe("store", "PostgreSQL answers", func(ctx context.Context) error { return store.CheckPostgres(ctx, url) })
	}
	if cfg.Auth.Login != nil {
		probe("auth.login", "answers", login.New(*cfg.Auth.Login).Check)
	}
	if cfg.Auth.JWT != nil {
		probe("auth.jwt", "the issuer answers", auth.New(cfg.Auth).CheckIssuer)
	}
	if cfg.Cluster != nil {
		probe("cluster", "etcd answers", func(ctx context.Context) error { return cluster.Check(ctx, *cfg.Cluster, cfg.SecretKey) })
	}
	servers := probeServers(ctx, cfg)
	wg.Wait()

	var findings []finding
	for _, f := range probed {
		findings = append(findings, *f)
	}
	return append(findings, servers...)
}

// probeSpeech waits for the first event, since an upstream may accept the
// socket and only then refuse the key.
func probeSpeech(url string, key messages.Secret) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := realtime.Dial(ctx, url, key)
		if err != nil {
			return err
		}
		defer conn.Close(websocket.StatusNormalClosure, "checked")
		conn.SetReadLimit(1 << 20)
		_, event, err := conn.Read(ctx)
		if err != nil {
			return fmt.Errorf("no session began: %s", realtime.CloseCause(err))
		}
		if gjson.GetBytes(event, "type").Str == "error" {
			return fmt.Errorf("no session began: it sent the error %.40q", gjson.GetBytes(event, "error.code").Str)
		}
		return nil
	}
}

func probeServers(ctx context.Context, cfg *config.Config) []finding {
	var findings []finding
	for _, reach := range reachServers(ctx, cfg) {
		findings = append(findings, describeReach(reach, cfg.MCPServers[reach.Server]))
	}
	return findings
}

func describeReach(reach mcpserver.Reach, server config.Server) finding {
	f := finding{subject: "mcp_servers." + reach.Server, note: "answers, and wants a caller's token", err: reach.Err}
	if shelf := reach.Shelf; shelf != nil {
		f.note = fmt.Sprint("tools: ", len(shelf.Tools))
		for _, skipped := range shelf.Skipped {
			f.note += "; left out " + skipped.Error()
		}
		for _, entry := range shelf.Unmatched {
			f.note += "; " + entry + " matches no tool"
		}
		for _, tool := range shelf.Tools {
			if tool.Drifted {
				f.note += "; " + tool.Name + " does not match its pin"
			}
			if tool.Blocked {
				f.err = errors.New(f.note)
			}
		}
	}
	if !gate.OpenToUsers(server) {
		f.note += "; the role user cannot reach it (see access.roles)"
	}
	return f
}

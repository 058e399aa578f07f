package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/client"
	"github.com/vocerod/vocerod/transport/operator"
)

func newStatusCommand(file *configFile) *cobra.Command {
	var (
		server      remote
		query       tree.Query
		busy, ended bool
		asJSON      bool
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the actors of a running server",
		Long:  "Show the actors of a running server. To find what is stuck, use --busy.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := server.resolve(file); err != nil {
				return err
			}
			switch {
			case busy:
				query.View = tree.Busy
			case ended:
				query.View = tree.Ended
			}
			page, err := fetchActors(cmd.Context(), server, query)
			if err != nil {
				return server.explain(err)
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(page)
			}
			return printActors(cmd.OutOrStdout(), page)
		},
	}
	server.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&busy, "busy", false, "only conversations with work in hand, whichever has had it longest first")
	flags.BoolVar(&ended, "ended", false, "the actors that stopped last, and why")
	flags.StringVar((*string)(&query.Kind), "kind", "", fmt.Sprint("only one `kind` of ", tree.Kinds))
	flags.IntVar(&query.Limit, "limit", 100, "the most `rows` to show, up to 1000")
	flags.StringVar(&query.Cursor, "cursor", "", "go on from where an earlier page ended")
	flags.BoolVar(&asJSON, "json", false, "print JSON, for scripts")
	cmd.MarkFlagsMutuallyExclusive("busy", "ended")
	return cmd
}

func fetchActors(ctx context.Context, server remote, q tree.Query) (page operator.Actors, err error) {
	params := url.Values{"view": {string(q.View)}, "kind": {string(q.Kind)}, "limit": {strconv.Itoa(q.Limit)}, "cursor": {q.Cursor}}
	err = client.Get(ctx, server.url, server.secret(), "/api/operator/actors?"+params.Encode(), &page)
	return page, err
}

func printActors(out io.Writer, page operator.Actors) error {
	fmt.Fprintf(out, "%s: %s\n", printable(page.Node), census(page.Counts))
	for _, m := range page.Members {
		fmt.Fprintf(out, "  member %s is %s: %s\n", cell(m.Node), cell(m.State), census(m.Counts))
	}
	fmt.Fprintln(out)

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tID\tSTATE\tFOR\tAGE\tMAILBOX\tRESTARTS\tDETAIL")
	for _, a := range page.Actors {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%d\t%s\n", cell(string(a.Kind)), cell(a.ID), cell(cmp.Or(a.CloseReason, a.State)),
			roughly(a.StateMS), roughly(a.AgeMS), a.Mailbox, a.Restarts, cell(detail(a)))
	}
	if page.NextCursor != "" {
		fmt.Fprintf(table, "\nThere are more: --cursor %s\n", cell(page.NextCursor))
	}
	return table.Flush()
}

func census(byKind map[tree.Kind]int) string {
	var counts []string
	for _, kind := range tree.Kinds {
		counts = append(counts, fmt.Sprint(kind, " ", byKind[kind]))
	}
	return strings.Join(counts, ", ")
}

func detail(a tree.Actor) string {
	var parts []string
	add := func(shown bool, label string, value any) {
		if shown {
			parts = append(parts, fmt.Sprint(label, " ", value))
		}
	}
	add(a.Node != "", "on", a.Node)
	add(a.PendingTool != "", "tool", a.PendingTool)
	add(a.Generation != 0, "generation", a.Generation)
	add(a.PID != 0, "pid", a.PID)
	add(a.Kind == tree.Speech, "conversation", a.Parent)
	add(a.LastError != "", "last error:", a.LastError)
	return strings.Join(parts, ", ")
}

// cell keeps what a server wrote within its column.
func cell(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

func roughly(ms int64) time.Duration {
	d := time.Duration(ms) * time.Millisecond
	if d < time.Second {
		return d
	}
	return d.Round(time.Second)
}

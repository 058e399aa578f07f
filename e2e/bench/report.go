//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/prometheus/procfs"
)

// A cell names one figure of one peer.
type cell struct {
	scenario, figure string
	peer             *peer
}

// A report is all that a run has found.
type report struct {
	figures  map[cell]figure
	rows     []cell // vocerod's, in the order of measuring
	usable   map[*peer]bool
	versions []string
	skipped  []string
}

func newReport() *report { return &report{figures: map[cell]figure{}, usable: map[*peer]bool{}} }

// admit installs a peer when it is first needed, and reports whether it can run.
func (r *report) admit(ctx context.Context, p *peer) bool {
	if _, tried := r.usable[p]; !tried {
		version, err := p.source.install(ctx)
		if r.usable[p] = err == nil; err != nil {
			r.skip(p.name, err)
		} else {
			r.versions = append(r.versions, p.name+" "+version)
		}
	}
	return r.usable[p]
}

func (r *report) skip(what string, why error) {
	line := fmt.Sprintf("Skipped %s: %v", what, why)
	log.Print(line)
	r.skipped = append(r.skipped, line)
}

func (r *report) add(scenario string, p *peer, figures []figure) {
	for _, f := range figures {
		r.figures[cell{scenario, f.name, p}] = f
		if row := (cell{scenario, f.name, vocerod}); !slices.Contains(r.rows, row) {
			r.rows = append(r.rows, row)
		}
	}
}

func (r *report) markdown(took time.Duration) string {
	figures := [][]string{{"Scenario", "Figure", vocerod.name, "Peers"}}
	for _, row := range r.rows {
		figures = append(figures, r.compare(row))
	}
	verdicts := [][]string{{"Scenario", "Figure", "Goal: at most", vocerod.name, "Other", "Ratio", "Result"}}
	for _, g := range goals {
		if onlyScenarios.MatchString(g.scenario) {
			verdicts = append(verdicts, r.judge(g))
		}
	}
	setting := fmt.Sprintf("%s. %s, %d cores of %s. The run took %s.",
		strings.Join(r.versions, ", "), runtime.Version(), runtime.NumCPU(), processor(), took.Round(time.Second))
	return strings.Join(append([]string{table(figures), table(verdicts), setting}, r.skipped...), "\n") + "\n"
}

// compare returns a figure's row, in which each peer also stands as a multiple of vocerod.
func (r *report) compare(row cell) []string {
	ours, measured := r.figures[row]
	var others []string
	for _, p := range peers {
		if theirs, ok := r.figures[cell{row.scenario, row.figure, p}]; ok && ours.value > 0 {
			others = append(others, fmt.Sprintf("%s %s (%s×)", p.name, theirs, digits(theirs.value/ours.value)))
		} else if ok {
			others = append(others, fmt.Sprintf("%s %s", p.name, theirs))
		}
	}
	shown := []string{code(row.scenario), row.figure, "", strings.Join(others, ", ")}
	if measured {
		shown[2] = ours.String()
	}
	return shown
}

func code(text string) string { return "`" + text + "`" }

// table lays out Markdown that also reads well in a terminal.
func table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		_, _ = fmt.Fprintf(w, "| %s |\n", strings.Join(row, "\t| "))
	}
	_ = w.Flush() // a builder takes everything
	return text.String()
}

func processor() string {
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := proc.CPUInfo(); len(cpus) > 0 {
			return cpus[0].ModelName
		}
	}
	return runtime.GOARCH
}

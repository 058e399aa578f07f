package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A figure is one measured number.
type figure struct {
	name  string
	value float64
	unit  string
}

func micros(name string, d time.Duration) figure {
	return figure{name, float64(d) / float64(time.Microsecond), "µs"}
}

func kibibytes(name string, bytes float64) figure { return figure{name, bytes / (1 << 10), "KiB"} }
func mebibytes(name string, bytes float64) figure { return figure{name, bytes / (1 << 20), "MiB"} }

// A table has a row for each figure of each scenario, and a column for each peer.
type table struct {
	peers []string
	rows  []*row
}

type row struct {
	scenario, name, unit string
	values               map[string]float64 // by peer
}

func (t *table) add(scenario, peer string, figures []figure) {
	if !slices.Contains(t.peers, peer) {
		t.peers = append(t.peers, peer)
	}
	for _, f := range figures {
		i := slices.IndexFunc(t.rows, func(r *row) bool { return r.scenario == scenario && r.name == f.name })
		if i < 0 {
			i = len(t.rows)
			t.rows = append(t.rows, &row{scenario, f.name, f.unit, map[string]float64{}})
		}
		t.rows[i].values[peer] = f.value
	}
}

func (t *table) print(out io.Writer) error {
	var text strings.Builder
	text.WriteString("scenario\tfigure\t" + strings.Join(t.peers, "\t") + "\n")
	for _, r := range t.rows {
		text.WriteString(r.scenario + "\t" + r.name)
		for _, peer := range t.peers {
			text.WriteString("\t" + r.cell(peer))
		}
		text.WriteString("\n")
	}
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, err := io.WriteString(w, text.String())
	return errors.Join(err, w.Flush())
}

// cell shows a peer's value, and that as a multiple of vocerod's.
func (r *row) cell(peer string) string {
	value, measured := r.values[peer]
	if !measured {
		return ""
	}
	cell := fmt.Sprintf("%.1f %s", value, r.unit)
	if ours := r.values[vocerod.name]; peer != vocerod.name && ours > 0 {
		cell += fmt.Sprintf(" (%.2f×)", value/ours)
	}
	return cell
}

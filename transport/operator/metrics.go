package operator

import (
	"net/http"
	"net/http/pprof"
	runtimepprof "runtime/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

var (
	actorsGauge  = gauge("actors", "Actors in memory.", "kind")
	busyGauge    = gauge("busy_conversations", "Conversations with work in hand.")
	serverGauge  = gauge("server_state", "1, for the state that an MCP server is in.", "server", "state")
	driftedGauge = gauge("drifted_tools", "Tools that do not match their pins.", "server")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prometheus.BuildFQName(telemetry.Namespace, "", name), help, labels, nil)
}

// gauges reads what is so at the moment of a scrape.
type gauges struct {
	tree  *tree.Tree
	tools *mcpserver.Toolbox
}

func (g gauges) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{actorsGauge, busyGauge, serverGauge, driftedGauge} {
		descs <- desc
	}
}

func (g gauges) Collect(metrics chan<- prometheus.Metric) {
	report := func(desc *prometheus.Desc, value int, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	counts, busy := g.tree.Counts()
	for kind, count := range counts {
		report(actorsGauge, count, string(kind))
	}
	report(busyGauge, busy)
	for _, server := range g.tools.Statuses() {
		report(serverGauge, 1, server.Name, string(server.State))
		if server.Shelf != nil {
			report(driftedGauge, len(server.Shelf.Drifted()), server.Name)
		}
	}
}

func (a *API) metrics() web.Handler {
	live := prometheus.NewRegistry()
	live.MustRegister(gauges{a.Tree, a.Tools})
	handler := promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, live}, promhttp.HandlerOpts{})
	return func(w http.ResponseWriter, r *http.Request) error {
		web.AllowWrite(w)
		handler.ServeHTTP(w, r)
		return nil
	}
}

func profile(w http.ResponseWriter, r *http.Request) error {
	switch name := r.PathValue("profile"); {
	case name == "profile":
		pprof.Profile(w, r)
	case name == "trace":
		pprof.Trace(w, r)
	case runtimepprof.Lookup(name) != nil:
		pprof.Handler(name).ServeHTTP(w, r)
	default:
		return messages.Faultf(messages.CodeNotFound, "no such profile; try profile, heap, allocs, goroutine or trace")
	}
	return nil
}

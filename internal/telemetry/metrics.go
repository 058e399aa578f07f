package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Every label's values come from the code or the config, never from a caller or
// a model, so their number is bounded.
var (
	turns        = counter("turns_total", "Turns that have ended.", "surface", "outcome")
	turnDuration = histogram("turn_duration_seconds", "Time from a caller's request or last word to the end of a turn that was not interrupted.", slow, "surface")
	firstToken   = histogram("first_token_seconds", "Time from the request of a streamed turn to its first text.", slow).WithLabelValues()
	firstAudio   = histogram("first_audio_seconds", "Time from a caller's last word to the first audio of the answer.", slow).WithLabelValues()

	interruptLatency = histogram("interrupt_seconds", "Time from an interrupt's arrival until the turn's work was cancelled.", quick).WithLabelValues()
	staleResults     = counter("stale_results_total", "Work that ended after its turn had, and whose result was dropped.", "kind")

	modelDuration = histogram("model_duration_seconds", "Time of one model round.", slow, "surface")
	tokens        = counter("tokens_total", "Tokens that text models have reported.", "type")
	inputTokens   = tokens.WithLabelValues("input")
	outputTokens  = tokens.WithLabelValues("output")

	toolCalls    = counter("tool_calls_total", "Attempts to call a tool, by the gate's verdict.", "server", "verdict", "outcome")
	toolDuration = histogram("tool_duration_seconds", "Time of a tool call that was sent.", slow, "server")

	restarts    = counter("actor_restarts_total", "Actors restarted after a panic.", "kind")
	reconnects  = counter("speech_reconnects_total", "Speech sessions opened in place of one that was lost.").WithLabelValues()
	storeCommit = histogram("store_commit_seconds", "Time from the write of a conversation or a response until it was on disk.", quick).WithLabelValues()
)

var (
	quick = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5}
	slow  = []float64{.005, .025, .05, .1, .2, .3, .5, .75, 1, 1.5, 2.5, 5, 10, 30, 120}
)

// Namespace begins the name of every metric.
const Namespace = "vocero"

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.NewCounterVec(prometheus.CounterOpts{Namespace: Namespace, Name: name, Help: help}, labels)
}

func histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return promauto.NewHistogramVec(prometheus.HistogramOpts{Namespace: Namespace, Name: name, Help: help, Buckets: buckets}, labels)
}

// CountToolCall counts an attempt on any surface. One that was refused took no time.
func CountToolCall(server, verdict, outcome string, took time.Duration) {
	toolCalls.WithLabelValues(server, verdict, outcome).Inc()
	if took > 0 {
		toolDuration.WithLabelValues(server).Observe(took.Seconds())
	}
	recent.toolCalled(time.Now())
}

// CountRestart counts an actor's panic.
func CountRestart(kind string) { restarts.WithLabelValues(kind).Inc() }

// CountReconnect counts a speech session that replaces another.
func CountReconnect() { reconnects.Inc() }

// CountCommit counts a write to a journal.
func CountCommit(took time.Duration) { storeCommit.Observe(took.Seconds()) }

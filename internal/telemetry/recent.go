package telemetry

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Interval is the time that one [Point] covers.
const Interval = 2 * time.Second

const (
	points     = 90
	maxSamples = 128 // of one latency in one interval
)

// A Point is the load and latency of one interval.
type Point struct {
	At          time.Time    `json:"at"` // its start
	Turns       int          `json:"turns"`
	Failed      int          `json:"failed"`
	Interrupted int          `json:"interrupted"`
	ToolCalls   int          `json:"tool_calls"`
	Turn        *Percentiles `json:"turn_ms"`
	FirstToken  *Percentiles `json:"first_token_ms"`
	FirstAudio  *Percentiles `json:"first_audio_ms"`
}

// Percentiles summarise a latency.
type Percentiles struct {
	P50 Millis `json:"p50"`
	P95 Millis `json:"p95"`
}

const (
	turnSeries = iota
	firstTokenSeries
	firstAudioSeries
	seriesCount
)

// A window is the last few minutes, for those who have no Prometheus to ask.
type window struct {
	mu      sync.Mutex
	buckets [points]bucket
}

type bucket struct {
	Point
	latencies [seriesCount]reservoir
}

var recent window

// Recent returns a point for each of the latest intervals, oldest first. The
// last is still filling.
func Recent() []Point { return recent.points(time.Now()) }

func (w *window) points(now time.Time) []Point {
	w.mu.Lock()
	defer w.mu.Unlock()
	series := make([]Point, points)
	for i := range series {
		b := w.at(now.Add(time.Duration(i+1-points) * Interval))
		series[i] = b.Point
		series[i].Turn = b.latencies[turnSeries].percentiles()
		series[i].FirstToken = b.latencies[firstTokenSeries].percentiles()
		series[i].FirstAudio = b.latencies[firstAudioSeries].percentiles()
	}
	return series
}

// at returns the bucket for a time, emptied of whatever other time had it.
func (w *window) at(t time.Time) *bucket {
	start := t.Truncate(Interval)
	b := &w.buckets[start.UnixNano()/int64(Interval)%points]
	if !b.At.Equal(start) {
		*b = bucket{At: start}
	}
	return b
}

func (w *window) turnEnded(now time.Time, outcome Outcome, took time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.at(now)
	b.Turns++
	switch {
	case outcome == Interrupted:
		b.Interrupted++
	case outcome.failed():
		b.Failed++
	default:
		b.latencies[turnSeries].add(took)
	}
}

func (w *window) toolCalled(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at(now).ToolCalls++
}

func (w *window) observe(now time.Time, series int, took time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at(now).latencies[series].add(took)
}

// A reservoir is a uniform sample of the durations added to it.
type reservoir struct {
	seen    int
	samples []time.Duration
}

func (r *reservoir) add(d time.Duration) {
	if r.seen++; r.seen <= maxSamples {
		r.samples = append(r.samples, d)
	} else if i := rand.N(r.seen); i < maxSamples {
		r.samples[i] = d
	}
}

func (r *reservoir) percentiles() *Percentiles {
	if r.seen == 0 {
		return nil
	}
	slices.Sort(r.samples)
	rank := func(p float64) Millis { return Millis(r.samples[int(math.Ceil(p*float64(len(r.samples))))-1]) }
	return &Percentiles{rank(.5), rank(.95)}
}

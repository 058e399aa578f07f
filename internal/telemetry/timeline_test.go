package telemetry

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// toolTurn reports a turn with one tool call.
func toolTurn(timelines *Timelines, conversation string) {
	now := time.Now()
	turn := timelines.Begin(conversation, &noOrigin, TurnRecord{Surface: Text, StartedAt: now})
	for _, kind := range []StepKind{ListTools, Save, AskModel, CallTool, AskModel, Save} {
		turn.Step(now, StepRecord{Kind: kind}).End(now, OK, false)
	}
	turn.End(now, Answered, "")
}

func TestTimelinesAreBounded(t *testing.T) {
	timelines := NewTimelines()
	for i := range maxTimelines + 1 {
		toolTurn(timelines, fmt.Sprint(i))
	}
	if oldest, next := timelines.Of("0"), timelines.Of("1"); len(oldest) != 0 || len(next) != 1 {
		t.Errorf("the two oldest timelines have %d and %d turns, want 0 and 1", len(oldest), len(next))
	}

	now := time.Now()
	turn := timelines.Begin("long", &noOrigin, TurnRecord{StartedAt: now})
	for range maxSteps + 3 {
		turn.Step(now, StepRecord{Kind: CallTool, Name: strings.Repeat("é", 1000)}).End(now, OK, false)
	}
	if got := timelines.Of("long")[0]; len(got.Steps) != maxSteps || got.Omitted != 3 || len(got.Steps[0].Name) > maxText {
		t.Errorf("got %d steps, %d omitted and a name of %d bytes", len(got.Steps), got.Omitted, len(got.Steps[0].Name))
	}
}

func TestResponsesDoNotCrowdOutConversations(t *testing.T) {
	timelines := NewTimelines()
	toolTurn(timelines, "conversation")
	for i := range maxTimelines + 1 {
		timelines.Begin(fmt.Sprint(i), &noOrigin, TurnRecord{Surface: Responses})
	}
	for id, want := range map[string]int{"conversation": 1, "0": 0, "1": 1} {
		if got := len(timelines.Of(id)); got != want {
			t.Errorf("the timeline %s has %d turns, want %d", id, got, want)
		}
	}
}

func TestRecentPointsAgeOut(t *testing.T) {
	var w window
	start := time.Unix(1_000_000, 0)
	for ms := range 100 {
		w.turnEnded(start, Answered, time.Duration(100-ms)*time.Millisecond)
	}
	want := Percentiles{Millis(50 * time.Millisecond), Millis(95 * time.Millisecond)}
	if oldest := w.points(start.Add((points - 1) * Interval))[0]; oldest.Turns != 100 || *oldest.Turn != want {
		t.Errorf("got %d turns and %v, want 100 and %v", oldest.Turns, oldest.Turn, want)
	}
	for _, point := range w.points(start.Add(points * Interval)) {
		if point.Turns != 0 || point.Turn != nil {
			t.Errorf("the point at %v still has turns", point.At)
		}
	}
}

func BenchmarkToolTurn(b *testing.B) {
	timelines := NewTimelines()
	b.ReportAllocs()
	for b.Loop() {
		toolTurn(timelines, "one")
	}
}

package httpx

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tmaxmax/go-sse"
)

func readEvents(stream io.Reader, limit int) (events []Event, err error) {
	for event, err := range Events(stream, limit) {
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, nil
}

func TestEventsAgreeWithAnotherReader(t *testing.T) {
	t.Parallel()
	lines := []string{"", "", "", "data: a", "data:b", "data:  c: d", "data", "id: 1", "id: 2", "id: \x00", ": note", "other: x", "data: " + strings.Repeat("x", 20_000)}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		end := []string{"\n", "\r\n", "\r"}[seed%3]
		stream := []string{"", "\uFEFF"}[seed%2] + "data: first" + end
		for range random.IntN(12) {
			stream += lines[random.IntN(len(lines))] + end
		}
		var want []Event
		for event, err := range sse.Read(strings.NewReader(stream), &sse.ReadConfig{MaxEventSize: 1 << 20}) {
			if err != nil {
				t.Fatal(err)
			}
			want = append(want, Event{event.Data, event.LastEventID})
		}
		for _, reader := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got, err := readEvents(reader, 1<<20); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %.40q, %v; want %.40q", seed, got, err, want)
			}
		}
	}
}

func TestEventsEndWithTheCause(t *testing.T) {
	t.Parallel()
	const first = "data: a\n\n"
	for name, c := range map[string]struct {
		rest io.Reader
		want error
	}{
		"cut short":  {strings.NewReader("data: b\n"), nil},
		"broken":     {iotest.ErrReader(io.ErrClosedPipe), io.ErrClosedPipe},
		"long line":  {strings.NewReader("data: " + strings.Repeat("x", 100) + "\n\n"), ErrEventTooLarge},
		"many lines": {strings.NewReader(strings.Repeat("data: x\n", 100) + "\n"), ErrEventTooLarge},
	} {
		got, err := readEvents(io.MultiReader(strings.NewReader(first), c.rest), 100)
		if !errors.Is(err, c.want) || !slices.Equal(got, []Event{{Data: "a"}}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

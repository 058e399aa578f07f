package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/vocerod/vocerod/e2e/harness"
)

// voice is the Realtime websocket.
const voice surface = "voice"

// In voice, 100 calls each send 20 ms of PCM every 20 ms and get it back. An
// operation is one frame there and back.
func init() {
	run := voiceCalls(100, 20*time.Millisecond)
	scenarios = append(scenarios,
		scenario{name: "voice", surface: voice, run: run},
		scenario{name: "voice-marker", surface: voice, config: "speech: {tool_calling: marker}", run: run})
}

func voiceCalls(calls int, frameTime time.Duration) func(context.Context, *target) ([]figure, error) {
	return func(ctx context.Context, t *target) ([]figure, error) {
		// The first call also pays for loading code, which is no cost per call.
		first, err := t.dial(ctx)
		if err != nil {
			return nil, err
		}
		_ = first.CloseNow()
		before, err := t.usage()
		if err != nil {
			return nil, err
		}
		trips := make([][]time.Duration, calls)
		c, err := t.load(ctx, calls, func(ctx context.Context, id int, done func()) error {
			time.Sleep(frameTime * time.Duration(id) / time.Duration(calls)) // callers do not speak in step
			return t.talk(ctx, id, frameTime, func(trip time.Duration) {
				trips[id] = append(trips[id], trip)
				done()
			})
		})
		if err != nil {
			return nil, err
		}
		all := slices.Concat(trips...)
		slices.Sort(all)
		return []figure{
			micros("CPU per frame", c.cpu),
			kibibytes("memory per call", (c.memory-before.memory)/float64(calls)),
			{"frames", c.rate, "/s"},
			micros("round trip, median", all[len(all)/2]),
			micros("round trip, p99", all[len(all)*99/100]),
		}, nil
	}
}

// talk holds one call until ctx ends. It sends in real time, whether or not the
// target keeps up, and reports each frame that comes back whole and in order.
func (t *target) talk(ctx context.Context, id int, frameTime time.Duration, heard func(trip time.Duration)) error {
	conn, err := t.dial(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
	quiet := context.WithoutCancel(ctx) // closing ends reads and writes, without a timer for each

	const pcmBytesPerMilli = 48
	silence := base64.StdEncoding.EncodeToString(make([]byte, pcmBytesPerMilli*frameTime.Milliseconds()))
	audio := func(n int) string { return fmt.Sprintf("%08d%08d", id, n) + silence[16:] }
	sent := make(chan time.Time, 4096)
	group.Go(func() error {
		tick := time.NewTicker(frameTime)
		defer tick.Stop()
		for n := 0; ; n++ {
			<-tick.C
			select {
			case sent <- time.Now():
			default:
				return errors.New("frames are not coming back")
			}
			if err := conn.Write(quiet, websocket.MessageText, []byte(`{"type":"input_audio_buffer.append","audio":"`+audio(n)+`"}`)); err != nil {
				return err
			}
		}
	})
	group.Go(func() error {
		for n := 0; ; n++ {
			event, err := readUntil(quiet, conn, "audio.delta")
			if err != nil {
				return err
			}
			if event.Get("delta").Str != audio(n) {
				return fmt.Errorf("call %d, frame %d: got %.200s", id, n, event.Raw)
			}
			heard(time.Since(<-sent))
		}
	})
	return group.Wait()
}

// dial opens a call and waits for its response to begin.
func (t *target) dial(ctx context.Context) (*websocket.Conn, error) {
	options := &websocket.DialOptions{HTTPHeader: harness.Headers(harness.Bearer(harness.AppKey))}
	conn, _, err := websocket.Dial(ctx, "ws://"+t.address+"/v1/realtime?model=bench", options)
	if err != nil {
		return nil, err
	}
	if _, err = readUntil(ctx, conn, "session.created"); err == nil {
		err = conn.Write(ctx, websocket.MessageText, []byte(`{"type":"response.create"}`))
	}
	if err == nil {
		_, err = readUntil(ctx, conn, "transcript.delta")
	}
	if err != nil {
		return nil, errors.Join(err, conn.CloseNow())
	}
	return conn, nil
}

// readUntil returns the next event whose type ends in suffix.
func readUntil(ctx context.Context, conn *websocket.Conn, suffix string) (gjson.Result, error) {
	for {
		_, frame, err := conn.Read(ctx)
		event := gjson.ParseBytes(frame)
		switch kind := event.Get("type").Str; {
		case err != nil || strings.HasSuffix(kind, suffix):
			return event, err
		case kind == "error":
			return event, errors.New(event.Raw)
		}
	}
}

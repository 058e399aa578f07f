//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// echoes are calls whose audio the upstream sends back.
type echoes struct {
	*target
	calls     []*call
	frameTime time.Duration
}

func (t *target) dialEchoes(ctx context.Context, n int, frameTime time.Duration) (*echoes, error) {
	e := &echoes{t, make([]*call, n), frameTime}
	_, err := t.batch(ctx, n, 16, func(_ context.Context, i int) (err error) {
		e.calls[i], err = t.dialEcho(ctx, frameTime)
		return err
	})
	return e, err
}

// dialEcho opens a call, and waits until a frame has been there and back.
func (t *target) dialEcho(ctx context.Context, frameTime time.Duration) (*call, error) {
	c, err := t.dial(ctx)
	if err == nil {
		err = errors.Join(c.send([]byte(`{"type":"response.create"}`)), c.send(newAudio(frameTime).event))
	}
	if err == nil {
		_, err = c.await("audio.delta")
	}
	return c, err
}

// talk has one call send frames in real time, whether or not the target keeps up,
// and reports each that comes back whole and in order.
func (e *echoes) talk(ctx context.Context, id, frames int, heard func(trip time.Duration)) error {
	c := e.calls[id]
	defer context.AfterFunc(ctx, c.hangUp)()
	time.Sleep(e.frameTime * time.Duration(id) / time.Duration(len(e.calls))) // callers do not speak in step
	began := time.Now()
	due := func(n int) time.Time { return began.Add(e.frameTime * time.Duration(n)) }
	go func() {
		frame := newAudio(e.frameTime)
		for n := range frames {
			time.Sleep(time.Until(due(n)))
			if c.send(frame.stamp(id, n).event) != nil {
				c.hangUp() // which the reader reports
				return
			}
		}
	}()
	want := newAudio(e.frameTime)
	for n := range frames {
		event, err := c.await("audio.delta")
		if err != nil {
			return err
		}
		if !want.stamp(id, n).isIn(event) {
			return fmt.Errorf("call %d, frame %d: got %.200s", id, n, event)
		}
		heard(time.Since(due(n)))
	}
	return nil
}

//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/harness"
)

// A call is either end of a Realtime websocket. Hanging up ends its reads and
// writes, since a context would cost each frame a timer.
type call struct {
	conn  *websocket.Conn
	frame bytes.Buffer
}

func newCall(conn *websocket.Conn) *call {
	conn.SetReadLimit(-1)
	return &call{conn: conn}
}

// dial opens a call that lasts until ctx ends.
func (t *target) dial(ctx context.Context) (*call, error) { return t.dialAs(ctx, asApp, "model=bench") }

func (t *target) dialAs(ctx context.Context, bearer, query string) (*call, error) {
	options := &websocket.DialOptions{HTTPClient: t.client, HTTPHeader: harness.Headers(bearer)}
	conn, _, err := websocket.Dial(ctx, "ws://"+t.address+"/v1/realtime?"+query, options)
	if err != nil {
		return nil, err
	}
	c := newCall(conn)
	context.AfterFunc(ctx, c.hangUp)
	_, err = c.await("session.created")
	return c, err
}

func (c *call) hangUp() { _ = c.conn.CloseNow() }

func (c *call) send(event []byte) error {
	return c.conn.Write(context.Background(), websocket.MessageText, event)
}

// next returns an event, which is valid until the one after it is read.
func (c *call) next() (kind string, event []byte, err error) {
	_, frame, err := c.conn.Reader(context.Background())
	if err != nil {
		return "", nil, err
	}
	c.frame.Reset()
	_, err = c.frame.ReadFrom(frame)
	if kind = gjson.GetBytes(c.frame.Bytes(), "type").Str; kind == "error" {
		err = errors.New(c.frame.String())
	}
	return kind, c.frame.Bytes(), err
}

// await returns the next event whose type ends in suffix.
func (c *call) await(suffix string) ([]byte, error) {
	for {
		if kind, event, err := c.next(); err != nil || strings.HasSuffix(kind, suffix) {
			return event, err
		}
	}
}

const appendAudio = `{"type":"input_audio_buffer.append","audio":`

// audio is an event with a frame of PCM, and the string in it that holds the frame.
type audio struct{ event, quoted []byte }

func newAudio(length time.Duration) audio {
	const pcmBytesPerMilli = 48
	event := []byte(appendAudio + `"` + base64.StdEncoding.EncodeToString(make([]byte, pcmBytesPerMilli*length.Milliseconds())) + `"}`)
	return audio{event, event[len(appendAudio) : len(event)-1]}
}

// stamp makes the frame unlike any other.
func (a audio) stamp(call, n int) audio {
	_ = fmt.Appendf(a.quoted[1:1], "%08d%08d", call, n)
	return a
}

// isIn is bytes.Contains, which is slow to find something so long.
func (a audio) isIn(event []byte) bool {
	const stamped = 17
	at := bytes.Index(event, a.quoted[:stamped])
	return at >= 0 && bytes.HasPrefix(event[at:], a.quoted)
}

// Package realtime speaks the OpenAI Realtime protocol: it dials a speech
// upstream, and reads and writes the protocol's frames.
package realtime

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/httpx"
)

// The client buffers the handshake alone, as a websocket brings its own buffers.
var client = httpx.NewClient(512)

// Dial opens a session. Its errors are safe to log and to show.
func Dial(ctx context.Context, url string, key messages.Secret) (*websocket.Conn, error) {
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key.Reveal())
	}
	conn, response, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: client, HTTPHeader: header}) //nolint:bodyclose // Dial does
	switch {
	case err == nil:
		return conn, nil
	case response != nil:
		return nil, fmt.Errorf("the handshake was answered with HTTP %d", response.StatusCode)
	default:
		return nil, errors.New(httpx.Cause(err))
	}
}

// CloseCause says how a session ended, without the upstream's own words, which
// may quote its key.
func CloseCause(err error) string {
	if code := websocket.CloseStatus(err); code != -1 {
		return fmt.Sprintf("it closed the socket with %d", code)
	}
	return "the connection broke"
}

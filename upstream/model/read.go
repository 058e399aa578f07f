package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/shape"
	"github.com/vocerod/vocerod/upstream/httpx"
)

var errTooLarge = fmt.Errorf("it sent a message larger than %d MiB", maxEventBytes>>20)

func readStream(body io.Reader, dec decoder, d *draft) error {
	for event, err := range httpx.Events(body, maxEventBytes) {
		switch {
		case err != nil && d.complete, event.Data == "[DONE]" && (d.complete || d.size > 0):
			return nil
		case errors.Is(err, httpx.ErrEventTooLarge):
			return errTooLarge
		case err != nil:
			return fmt.Errorf("its stream was cut short: %w", err)
		case event.Data == "", event.Data == "[DONE]":
			continue
		}
		if err := checkJSON(event.Data); err != nil {
			return fmt.Errorf("its stream has an event that is %w", err)
		}
		if err := cmp.Or(dec.event(gjson.Parse(event.Data)), d.overflow()); err != nil || d.ended {
			return err
		}
	}
	if !d.complete {
		return errors.New("its stream was cut short")
	}
	return nil
}

func readWhole(body io.Reader, dec decoder, d *draft) error {
	data, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(body), maxEventBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge
	}
	if err != nil {
		return fmt.Errorf("its answer was cut short: %w", err)
	}
	text := string(data)
	if err := checkJSON(text); err != nil {
		return fmt.Errorf("its answer is %w", err)
	}
	if err := cmp.Or(dec.whole(gjson.Parse(text)), d.overflow()); err != nil {
		return err
	}
	if !d.complete {
		return errors.New("its answer holds no reply; check provider and base_url")
	}
	return nil
}

// checkJSON's errors complete the words "it is".
func checkJSON(text string) error {
	if err := shape.Check(text); err != nil {
		return err
	}
	if !gjson.Valid(text) {
		return errors.New("not JSON")
	}
	return nil
}

// explain finds the message in any server's error body.
func explain(body gjson.Result) string {
	for _, path := range []string{"error.message", "0.error.message", "error", "message", "detail"} {
		if text := body.Get(path).Str; text != "" {
			return text
		}
	}
	return ""
}

// failure is the error that a server reports in place of a reply, or in the middle of one.
func failure(body gjson.Result) error {
	err := errors.New(cmp.Or(explain(body), "it gave no reason"))
	switch code := body.Get("error.code"); cmp.Or(code.Str, body.Get("error.type").Str, body.Get("code").Str) {
	case "overloaded_error", "api_error", "rate_limit_error", "server_error", "rate_limit_exceeded":
		return overloaded{err}
	default:
		if retryable(int(code.Int())) {
			return overloaded{err}
		}
		return err
	}
}

// overloaded is a 429 or 5xx that came inside an answer of 200.
type overloaded struct{ error }

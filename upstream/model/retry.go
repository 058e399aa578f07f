package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/vocerod/vocerod/messages"
)

const (
	maxAttempts  = 3
	firstBackoff = 200 * time.Millisecond // brief, because a caller is waiting
	maxWait      = 20 * time.Second       // a longer Retry-After fails at once
)

// A transient is a failure before any output that is worth another attempt.
type transient struct {
	fault *messages.Fault
	after time.Duration // what the server asked for, if anything
}

func (t *transient) Error() string { return t.fault.Message }

func retry(ctx context.Context, attempt func() (Reply, error)) (Reply, error) {
	for n := 1; ; n++ {
		reply, err := attempt()
		if err != nil && ctx.Err() != nil {
			return Reply{}, ctx.Err()
		}
		failed, ok := errors.AsType[*transient](err)
		if !ok {
			return reply, err
		}
		backoff := firstBackoff << (n - 1)
		wait := max(failed.after, backoff/2+rand.N(backoff/2))
		deadline, limited := ctx.Deadline()
		if n == maxAttempts || wait > maxWait || (limited && time.Until(deadline) < wait) {
			return Reply{}, failed.fault
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

func retryable(status int) bool {
	return status == http.StatusTooManyRequests || status/100 == 5
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

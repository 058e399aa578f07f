package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/messages"
)

func TestLargeBodiesShareOneBudget(t *testing.T) {
	read := func(ctx context.Context, size int) error {
		r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
		_, err := ReadBody(httptest.NewRecorder(), r, bodyBudget)
		return err
	}
	const left = 1 << 20
	if !bodies.TryAcquire(bodyBudget - left) {
		t.Fatal("the budget is in use")
	}
	defer bodies.Release(bodyBudget - left)

	first, end := context.WithCancel(t.Context())
	defer end()
	if err := read(first, left+freeBytes); err != nil {
		t.Fatalf("a body that just fits: %v", err)
	}
	if err := read(t.Context(), freeBytes+1); err == nil || messages.AsFault(err).Code != messages.CodeUnavailable {
		t.Errorf("a body past the budget: got %v, want it unavailable", err)
	}
	if err := read(t.Context(), freeBytes); err != nil {
		t.Errorf("a small body: %v", err)
	}
	end()
	if err := bodies.Acquire(t.Context(), left); err != nil { // waits for the first request's share
		t.Fatal(err)
	}
	bodies.Release(left)
}

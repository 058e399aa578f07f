package harness

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Equal ends the test unless got equals want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains ends the test unless text has each of words.
func Contains(t testing.TB, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%s lacks %q:\n%.4000s", what, word, text)
		}
	}
}

// Lacks ends the test if text has any of words.
func Lacks(t testing.TB, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if at := strings.Index(text, word); at >= 0 {
			t.Fatalf("%s has %q:\n%.1000s", what, word, text[max(0, at-500):])
		}
	}
}

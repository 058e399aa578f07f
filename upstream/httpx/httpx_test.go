package httpx

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the request reached another origin")
	}))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/near", http.RedirectHandler("/here", http.StatusTemporaryRedirect))
	mux.Handle("/far", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusTemporaryRedirect))
	mux.HandleFunc("/here", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(mux)
	defer server.Close()

	for path, want := range map[string]string{"/near": "200 OK", "/far": "another origin", "/loop": "too many redirects"} {
		var got string
		if resp, err := NewClient(UsualBuffer).Get(server.URL + path); err != nil {
			got = err.Error()
		} else {
			got = resp.Status
			_ = resp.Body.Close()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestCause(t *testing.T) {
	for text, want := range map[string]string{
		`Post "https://me:***@a.example/v1?key=s3": EOF`: `Post "https://a.example/v1": EOF`,
		`dial wss://s3@a.example?k=a@b failed`:           `dial wss://a.example failed`,
		`is it me@a.example? no`:                         `is it me@a.example? no`,
	} {
		if got := Cause(errors.New(text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

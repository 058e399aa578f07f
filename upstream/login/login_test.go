package login

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// backend answers every request alike, or drops it if status is 0, and reports each.
func backend(t *testing.T, status int, answer string) (*Client, <-chan string) {
	requests := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- fmt.Sprintf("%s %s key=%s by=%s", r.Method, body, r.Header.Get("X-Key"), r.Header.Get("X-Vocero-Vouched-By"))
		if status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return New(config.Login{URL: server.URL + "?k=hunter2", Headers: map[string]messages.Secret{"X-Key": "k"}}), requests
}

func TestLogin(t *testing.T) {
	client, requests := backend(t, http.StatusOK,
		`{"sessionToken":"t","user":{"id":9007199254740993,"name":"Ann","tenant_id":"other","roles":["admin"]}}`)
	got, err := client.Login(t.Context(), []byte(`{"a":1}`), &messages.Caller{ID: "app", Tenant: "acme"})
	want := messages.Caller{
		Source: messages.SourceLogin, Tenant: "acme", ID: "9007199254740993",
		Name: "Ann", Roles: []messages.Role{messages.RoleUser}, Token: "t",
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; (-want +got):\n%s", err, diff)
	}
	if request := <-requests; request != `POST {"a":1} key=k by=app` {
		t.Errorf("the backend got %s", request)
	}
}

func TestFailuresPostOnceAndShowNoSecret(t *testing.T) {
	for _, test := range []struct {
		status int
		answer string
		code   messages.Code
		cause  string
	}{
		{401, "hunter2", messages.CodeUnauthorized, "does not know"},
		{403, "hunter2", messages.CodeForbidden, "refused"},
		{503, "hunter2", messages.CodeLogin, "503"},
		{307, "", messages.CodeLogin, "307"},
		{0, "", messages.CodeLogin, "cannot be reached"},
		{200, "<html>hunter2", messages.CodeLogin, "JSON"},
		{200, `{"user":{"id":"a"}}`, messages.CodeLogin, "sessionToken"},
		{200, `{"sessionToken":"hunter2","user":{"id":null}}`, messages.CodeLogin, "user.id"},
		{200, strings.Repeat(" ", maxAnswerBytes+1), messages.CodeLogin, "more than"},
	} {
		client, requests := backend(t, test.status, test.answer)
		_, err := client.Login(t.Context(), []byte(`{"a":1}`), nil)
		fault := messages.AsFault(err)
		if fault.Code != test.code || !strings.Contains(fault.Message, test.cause) || strings.Contains(fault.Message, "hunter2") || len(requests) != 1 {
			t.Errorf("status %d: got %+v after %d requests; want %s with %q after one", test.status, *fault, len(requests), test.code, test.cause)
		}
	}
}

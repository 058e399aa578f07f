//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/harness"
)

var asApp, asAdmin = harness.Bearer(harness.AppKey), harness.Bearer(harness.AdminKey)

// do sends a request, with headers like "Name: value", and returns a successful answer.
func (t *target) do(ctx context.Context, method, path, body string, headers ...string) ([]byte, http.Header, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://"+t.address+path, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	req.Header = harness.Headers(append(append(headers, "Content-Type: application/json"), t.headers...)...)
	resp, err := t.client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %.500s", method, path, resp.Status, answer)
	}
	return answer, resp.Header, err
}

func (t *target) post(ctx context.Context, path, body string, headers ...string) ([]byte, error) {
	answer, _, err := t.do(ctx, http.MethodPost, path, body, headers...)
	return answer, err
}

func (t *target) getAsAdmin(ctx context.Context, path string) ([]byte, error) {
	answer, _, err := t.do(ctx, http.MethodGet, path, "", asAdmin)
	return answer, err
}

// events returns the JSON of each event of a stream, or else of a plain answer.
func events(body []byte) (values []gjson.Result) {
	if bytes.HasPrefix(body, []byte("{")) {
		return []gjson.Result{gjson.ParseBytes(body)}
	}
	for line := range strings.Lines(string(body)) {
		if data, ok := strings.CutPrefix(line, "data: {"); ok {
			values = append(values, gjson.Parse(line[len(line)-len(data)-1:]))
		}
	}
	return values
}

func expect(got, want string, answer []byte) error {
	if got != want {
		return fmt.Errorf("got %.300q, want %.300q, in an answer that ends %s", got, want, tail(answer))
	}
	return nil
}

// profile saves vocerod's profiles of the present load, if they were asked for.
func (t *target) profile(ctx context.Context) error {
	if *profileDir == "" || t.peer != vocerod || t.stdio {
		return nil
	}
	for kind, query := range map[string]string{"cpu": "profile?seconds=10", "allocs": "allocs"} {
		data, err := t.getAsAdmin(ctx, "/debug/pprof/"+query)
		if err == nil {
			err = os.WriteFile(filepath.Join(*profileDir, t.name+"."+kind+".pprof"), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

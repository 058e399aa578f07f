// Package login asks the operator's backend who a caller is.
package login

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/shape"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/httpx"
)

const (
	timeout        = 15 * time.Second
	maxAnswerBytes = 1 << 20
)

// A Client is safe for concurrent use.
type Client struct {
	cfg  config.Login
	http *http.Client
}

// New returns a client of the backend in cfg.
func New(cfg config.Login) *Client {
	client := httpx.NewClient(httpx.UsualBuffer)
	client.Timeout = timeout
	// Following a redirect would post twice, or lose the body.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{cfg: cfg, http: client}
}

// Login posts body, once, and returns the caller whom the backend names, in the
// voucher's tenant. The voucher is nil for a public login. Errors are faults.
func (c *Client) Login(ctx context.Context, body []byte, voucher *messages.Caller) (messages.Caller, error) {
	resp, err := c.send(ctx, http.MethodPost, body, voucher)
	if err != nil {
		return messages.Caller{}, err
	}
	defer resp.Body.Close()

	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes+1))
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return messages.Caller{}, messages.Faultf(messages.CodeUnauthorized, "the login backend does not know this caller")
	case resp.StatusCode == http.StatusForbidden:
		return messages.Caller{}, messages.Faultf(messages.CodeForbidden, "the login backend refused this caller")
	case resp.StatusCode/100 != 2:
		return messages.Caller{}, failure("answered %d", resp.StatusCode)
	case err != nil:
		return messages.Caller{}, failure("broke off its answer: %s", httpx.Cause(err))
	case len(answer) > maxAnswerBytes:
		return messages.Caller{}, failure("answered with more than %d bytes", maxAnswerBytes)
	}
	caller, err := parse(answer)
	if err == nil && voucher != nil {
		caller.Tenant = voucher.Tenant
	}
	return caller, err
}

// Check reports whether the backend answers at all. It logs nobody in.
func (c *Client) Check(ctx context.Context) error {
	resp, err := c.send(ctx, http.MethodOptions, nil, nil)
	if err != nil {
		return err
	}
	// 501 only says that the backend has no use for OPTIONS.
	if resp.StatusCode >= 500 && resp.StatusCode != http.StatusNotImplemented {
		err = failure("answered %d", resp.StatusCode)
	}
	return errors.Join(err, resp.Body.Close())
}

func (c *Client) send(ctx context.Context, method string, body []byte, voucher *messages.Caller) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.cfg.URL, bytes.NewReader(body))
	if err != nil {
		return nil, failure("has a bad URL")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	for name, value := range c.cfg.Headers {
		req.Header.Set(name, value.Reveal())
	}
	if voucher != nil {
		req.Header.Set("X-Vocero-Vouched-By", voucher.ID)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, failure("cannot be reached: %s", httpx.Cause(err))
	}
	return resp, nil
}

func parse(answer []byte) (messages.Caller, error) {
	if err := shape.Check(answer); err != nil {
		return messages.Caller{}, failure("gave an answer that is %v", err)
	}
	if !gjson.ValidBytes(answer) {
		return messages.Caller{}, failure("did not answer with JSON")
	}
	fields := gjson.GetManyBytes(answer, "sessionToken", "user.id", "user.name")
	token, id, name := fields[0].Str, fields[1].Str, fields[2].Str
	if fields[1].Type == gjson.Number {
		id = fields[1].Raw // a float would merge the ids of different users
	}
	switch {
	case token == "" || strings.ContainsFunc(token, unicode.IsControl):
		return messages.Caller{}, failure("answered with no usable sessionToken")
	case id == "":
		return messages.Caller{}, failure("answered with no user.id")
	}
	return messages.Caller{
		Source: messages.SourceLogin,
		ID:     id,
		Name:   name,
		Roles:  []messages.Role{messages.RoleUser},
		Token:  messages.Secret(token),
	}, nil
}

func failure(format string, args ...any) error {
	return messages.Faultf(messages.CodeLogin, "the login backend "+format, args...)
}

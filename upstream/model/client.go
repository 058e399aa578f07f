package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/httpx"
)

const (
	maxEventBytes = 16 << 20 // one event, or a reply that is not streamed
	maxErrorBytes = 64 << 10
	maxCauseRunes = 300
	// lingering is how long a finished stream gets to end, so that its connection is reused.
	lingering = 100 * time.Millisecond
)

// All providers share the pool. Its buffers take a usual request, or a burst of
// events, in one system call.
var pool = httpx.NewClient(16 << 10)

// A dialect is one provider's wire format.
type dialect interface {
	// encode returns the body of a request for a streamed reply, less its tools.
	encode(req Request) any
	// tool returns an element of the body's member "tools".
	tool(messages.ToolSpec) any
	// decoder returns what reads one reply into d.
	decoder(d *draft) decoder
}

// A decoder reads one reply. Its errors are the provider's own words.
type decoder interface {
	// event takes one event of a stream.
	event(data gjson.Result) error
	// whole takes the answer of a server that does not stream.
	whole(body gjson.Result) error
	// opaque returns what the provider wants back with this reply.
	opaque() messages.Opaque
}

// A client is a [Provider] that speaks a dialect over HTTP.
type client struct {
	dialect
	base     *url.URL
	endpoint string
	header   http.Header
	key      messages.Secret

	toolLists toolLists

	vendor, model string // for traces
}

// New returns the provider that cfg describes. It makes no request.
func New(cfg config.Model) (Provider, error) {
	c, err := newClient(cfg)
	if err != nil {
		return nil, err
	}
	if cfg.ToolCalling == config.Marker {
		return markers{c}, nil
	}
	return c, nil
}

func newClient(cfg config.Model) (*client, error) {
	base, err := url.Parse(cfg.BaseURL)
	if err != nil || base.Host == "" {
		return nil, errors.New("base_url is not an absolute URL")
	}
	c := &client{base: base, key: cfg.APIKey, toolLists: newToolLists(), header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"vocerod"}}}
	c.vendor, c.model = strings.TrimSuffix(cfg.Provider, "-responses"), cfg.Model
	keyHeader, keyPrefix := "Authorization", "Bearer "
	switch cfg.Provider {
	case config.OpenAI:
		c.dialect, c.endpoint = newChat(cfg.Model, base), base.JoinPath("chat/completions").String()
	case config.OpenAIResponses:
		c.dialect, c.endpoint = responses{cfg.Model}, base.JoinPath("responses").String()
	case config.Anthropic:
		if path.Base(base.Path) != "v1" { // Anthropic's own clients leave it out
			c.base = base.JoinPath("v1")
		}
		c.dialect, c.endpoint = anthropic{cfg.Model}, c.base.JoinPath("messages").String()
		c.header.Set("Anthropic-Version", anthropicVersion)
		keyHeader, keyPrefix = "X-Api-Key", ""
	default:
		return nil, fmt.Errorf("unknown provider %q", cfg.Provider)
	}
	if key := cfg.APIKey.Reveal(); key != "" {
		c.header.Set(keyHeader, keyPrefix+key)
	}
	return c, nil
}

// Check reports whether the model's server answers and takes the key. It spends
// tokens only on a server that cannot list its models.
func Check(ctx context.Context, cfg config.Model) error {
	c, err := newClient(cfg)
	if err != nil {
		return err
	}
	resp, err := c.send(ctx, http.MethodGet, c.base.JoinPath("models").String(), nil)
	if err != nil {
		return err
	}
	_ = resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	_, err = c.Reply(ctx, Request{
		History: []*messages.Message{{Author: messages.User, Text: "Say OK."}},
		Options: messages.ModelOptions{MaxOutputTokens: 16},
	}, nil)
	return err
}

func (c *client) Reply(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	telemetry.NoteModel(ctx, c.vendor, c.model)
	body, err := c.body(req)
	if err != nil {
		return Reply{}, fmt.Errorf("encode the model's request: %w", err)
	}
	return retry(ctx, func() (Reply, error) { return c.attempt(ctx, body, &draft{onText: onText, history: req.History}) })
}

// marshal leaves it to providers to judge what users and tools wrote.
func marshal(v any) ([]byte, error) {
	return json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (c *client) attempt(ctx context.Context, body []byte, d *draft) (Reply, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	resp, err := c.send(ctx, http.MethodPost, c.endpoint, body)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return Reply{}, c.refusal(resp)
	}

	dec, read := c.decoder(d), readStream
	if strings.Contains(resp.Header.Get("Content-Type"), "json") {
		read = readWhole
	}
	if err := read(resp.Body, dec, d); err != nil {
		fault := c.faultf("the model failed: %s", httpx.Cause(err))
		if _, ok := errors.AsType[overloaded](err); ok && d.text.Len() == 0 {
			return Reply{}, &transient{fault: fault}
		}
		return Reply{}, fault
	}
	defer time.AfterFunc(lingering, hangUp).Stop()
	_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBytes)
	return d.reply(dec.opaque()), nil
}

func (c *client) send(ctx context.Context, method, address string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, c.faultf("the model's address is not valid: %s", httpx.Cause(err))
	}
	req.Header = c.header.Clone()
	telemetry.Propagate(ctx, req.Header)
	// This sends no header. It lets net/http try again when a pooled connection
	// turns out to be closed, which is safe because asking a model changes nothing.
	req.Header["Idempotency-Key"] = nil
	resp, err := pool.Do(req)
	if err != nil {
		return nil, c.faultf("the model could not be reached: %s", httpx.Cause(err))
	}
	return resp, nil
}

func (c *client) refusal(resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	cause := explain(gjson.ParseBytes(body))
	if resp.StatusCode == http.StatusUnauthorized {
		cause = "check its api_key" // providers quote part of the key
	}
	fault := c.faultf("the model answered %d: %s", resp.StatusCode, cmp.Or(cause, http.StatusText(resp.StatusCode)))
	if retryable(resp.StatusCode) {
		return &transient{fault, retryAfter(resp.Header)}
	}
	return fault
}

func (c *client) faultf(format string, args ...any) *messages.Fault {
	return messages.Faultf(messages.CodeModel, "%.*s", maxCauseRunes, c.key.StrikeFrom(fmt.Sprintf(format, args...)))
}

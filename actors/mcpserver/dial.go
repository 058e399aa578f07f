package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/vocerod/vocerod/actors/child"
	"github.com/vocerod/vocerod/upstream/mcp"
)

const (
	maxAttempts  = 4
	firstPause   = 80 * time.Millisecond
	longestPause = time.Second
)

// dial makes one attempt to open a session. A failed attempt leaves no process.
func (p *pool) dial(s *session) {
	s.phase = dialing
	s.attempts++
	options := mcp.Options{
		Version: p.box.version,
		// A process that died may have died of the probe, so attempts take turns.
		SkipProbe: isLocal(p.settings) && p.skipProbe == (s.attempts%2 == 1),
		Changed:   func(notice string) { p.node.Send(noticed{s, notice}) },
	}
	var connect func(context.Context) (*mcp.Session, error)
	if isLocal(p.settings) {
		connect = p.viaChild(s, options)
	} else {
		connect = p.viaHTTP(s, options)
	}
	limit := p.settings.ConnectTimeout.Duration()
	p.node.Go(func() any {
		ctx, cancel := context.WithTimeoutCause(s.life, limit, tooSlow(limit))
		defer cancel()
		conn, err := connect(ctx)
		return dialed{s, conn, err}
	})
}

func (p *pool) viaHTTP(s *session, options mcp.Options) func(context.Context) (*mcp.Session, error) {
	header, endpoint := http.Header{}, p.settings.Endpoint
	for name, value := range p.settings.Headers {
		header.Set(name, value.Reveal())
	}
	maps.Copy(header, s.header)
	for name, values := range header {
		for _, value := range values {
			options.Secrets = options.Secrets.With(name, value)
		}
	}
	return func(ctx context.Context) (*mcp.Session, error) {
		conn, err := mcp.Dial(ctx, p.box.client, endpoint, header, options)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return conn, err
	}
}

func (p *pool) viaChild(s *session, options mcp.Options) func(context.Context) (*mcp.Session, error) {
	env := map[string]string{}
	for name, value := range p.settings.Env {
		env[name] = value.Reveal()
		options.Secrets = options.Secrets.With(name, value.Reveal())
	}
	process := child.Spawn(p.box.tree, p.spawner, child.Spec{
		Server: p.name, Command: p.settings.Command, Dir: p.settings.Dir, Env: env, Redact: options.Secrets.Strike, Log: p.log,
	})
	s.child = process
	return func(ctx context.Context) (*mcp.Session, error) {
		stdin, stdout, err := process.Pipes()
		if err != nil {
			process.Stop()
			return nil, err
		}
		conn, err := mcp.Attach(ctx, mcp.Pipes{
			Stdin: stdin, Stdout: stdout, Stray: process.LogStray, Broken: func() { p.node.Send(broke{s}) },
		}, options)
		if err == nil {
			return conn, nil
		}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		process.Stop()
		return nil, fmt.Errorf("%w (%s)", err, process.Exit())
	}
}

func (p *pool) dialed(msg dialed) {
	s := msg.session
	s.conn = msg.conn
	switch {
	case s.phase == closing:
		p.hangUp(s)
	case msg.err == nil:
		s.phase, s.lastUsed = open, time.Now()
		p.skipProbe = msg.conn.SkipProbe
		p.list(s)
		p.expire(s)
	case s.attempts < maxAttempts && !p.failed && !mcp.Denied(msg.err) && !errors.Is(msg.err, child.ErrCannotStart):
		if s.pauses == nil {
			s.pauses = &backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: longestPause}
		}
		s.phase, p.cause = pausing, msg.err
		s.timer = p.node.After(s.pauses.NextBackOff(), redial{s})
	default:
		s.phase = pausing
		p.fail(s, msg.err)
		p.retire(s, msg.err)
	}
}

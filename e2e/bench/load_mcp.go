//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const (
	mcpRevision = "2025-06-18"
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpRevision +
		`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	listTools   = `{"jsonrpc":"2.0","id":0,"method":"tools/list"}`
)

// An exchange sends a JSON-RPC request and returns its answer.
type exchange func(ctx context.Context, request string) (gjson.Result, error)

// callEcho is a worker that calls the echo tool with so many bytes. Its ids end in its own.
func (t *target) callEcho(ctx context.Context, send exchange, id, bytes int, done func()) error {
	padding := prose(bytes)
	for n := 1; ; n++ {
		text := fmt.Sprint(id, ".", n, padding)
		answer, err := send(ctx, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d%02d,"method":"tools/call","params":`+t.echoCall+`}`, n, id, text))
		if err != nil {
			return err
		}
		if got := answer.Get(t.echoAnswer).Str; got != text {
			return expect(got, text, []byte(answer.Raw))
		}
		done()
	}
}

// httpCalls has clients call a stdio server through /mcp.
func httpCalls(clients, bytes int) load {
	return inSessions(clients, func(ctx context.Context, t *target, send exchange, id int, done func()) error {
		return t.callEcho(ctx, send, id, bytes, done)
	})
}

// listAndCall has clients list the tools of a remote server, and then call one.
func listAndCall(clients int) load {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"topic":%q,"offered":%d}}}`
	return inSessions(clients, func(ctx context.Context, t *target, send exchange, id int, done func()) error {
		for n := 0; ; n++ {
			list, err := send(ctx, listTools)
			if err != nil {
				return err
			}
			topic := fmt.Sprint(id, ".", n)
			answer, err := send(ctx, fmt.Sprintf(call, reportTool, topic, list.Get("result.tools.#").Int()))
			_, report, _ := strings.Cut(answer.Get("result.content.0.text").Str, "\n")
			if err := cmp.Or(err, expect(report, t.toolset.report(topic, ""), []byte(answer.Raw))); err != nil {
				return err
			}
			done()
		}
	})
}

// inSessions gives each client a session of its own on /mcp.
func inSessions(clients int, work func(ctx context.Context, t *target, send exchange, id int, done func()) error) load {
	return func(ctx context.Context, t *target) ([]figure, error) {
		return t.steady(ctx, clients, func(ctx context.Context, id int, done func()) error {
			send, err := t.openSession(ctx)
			if err != nil {
				return err
			}
			return work(ctx, t, send, id, done)
		})
	}
}

func (t *target) openSession(ctx context.Context) (exchange, error) {
	headers := []string{asApp, "Accept: application/json, text/event-stream"}
	_, header, err := t.do(ctx, http.MethodPost, "/mcp", initialize, headers...)
	if err != nil {
		return nil, err
	}
	headers = append(headers, "Mcp-Protocol-Version: "+mcpRevision)
	if session := header.Get("Mcp-Session-Id"); session != "" {
		headers = append(headers, "Mcp-Session-Id: "+session)
	}
	send := func(ctx context.Context, request string) (last gjson.Result, err error) {
		body, err := t.post(ctx, "/mcp", request, headers...)
		for _, last = range events(body) {
		}
		return last, err
	}
	_, err = send(ctx, initialized)
	return send, err
}

// stdioCalls keeps some calls under way on the target's standard streams.
func stdioCalls(atOnce, bytes int) load {
	return func(ctx context.Context, t *target) ([]figure, error) {
		answers := make([]chan gjson.Result, atOnce)
		for i := range answers {
			answers[i] = make(chan gjson.Result, 1)
		}
		go route(t.stdout, answers)
		var writing sync.Mutex
		sender := func(id int) exchange {
			return func(ctx context.Context, request string) (gjson.Result, error) {
				writing.Lock()
				_, err := io.WriteString(t.stdin, request+"\n")
				writing.Unlock()
				if err != nil {
					return gjson.Result{}, err
				}
				select {
				case answer := <-answers[id]:
					return answer, nil
				case <-t.exited:
					return gjson.Result{}, io.ErrUnexpectedEOF
				case <-ctx.Done():
					return gjson.Result{}, ctx.Err()
				}
			}
		}
		// The tool may be listed only once its server has started.
		answer, err := sender(0)(ctx, initialize)
		for request := initialized + "\n" + listTools; err == nil && !answer.Get(`result.tools.#(name=="echo")`).Exists(); request = listTools {
			answer, err = sender(0)(ctx, request)
		}
		if err != nil {
			return nil, err
		}
		return t.steady(ctx, atOnce, func(ctx context.Context, id int, done func()) error {
			return t.callEcho(ctx, sender(id), id, bytes, done)
		})
	}
}

// route hands each answer to the worker that its id ends in.
func route(stdout io.Reader, answers []chan gjson.Result) {
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		answer := gjson.Parse(lines.Text())
		if id := answer.Get("id"); id.Exists() {
			answers[id.Int()%100] <- answer
		}
	}
}

// prose returns so many bytes of text.
func prose(bytes int) string {
	const sentence = " Sales rose by 4% in the north, and held in the south."
	return strings.Repeat(sentence, bytes/len(sentence)+1)[:bytes]
}

// Package httpx holds what every outgoing HTTP connection has in common.
package httpx

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/vocerod/vocerod/internal/tcp"
)

const (
	maxIdleConns = 1024 // nearly all traffic goes to one or two hosts
	maxRedirects = 10
)

// UsualBuffer is the size of buffer that net/http would choose.
const UsualBuffer = 4 << 10

// NewClient returns a client with a connection pool of its own, in which each
// connection has two buffers of the given size. It has no overall deadline,
// because replies stream: give each request a context.
func NewClient(bufferBytes int) *http.Client {
	dialer := &tcp.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}
	return &http.Client{
		CheckRedirect: sameOrigin,
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            dialer.DialContext,
			ForceAttemptHTTP2:      true,
			TLSHandshakeTimeout:    10 * time.Second,
			MaxIdleConns:           maxIdleConns,
			MaxIdleConnsPerHost:    maxIdleConns,
			IdleConnTimeout:        90 * time.Second,
			MaxResponseHeaderBytes: 1 << 20,
			ReadBufferSize:         bufferBytes,
			WriteBufferSize:        bufferBytes,
			// Pings find a dead connection that would otherwise stall every stream on it.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
}

// sameOrigin keeps credentials, in any header or the body, with the server
// that they were meant for.
func sameOrigin(req *http.Request, via []*http.Request) error {
	switch first := via[0].URL; {
	case req.URL.Scheme != first.Scheme || !strings.EqualFold(req.URL.Host, first.Host):
		return errors.New("refused to follow a redirect to another origin")
	case len(via) >= maxRedirects:
		return errors.New("too many redirects")
	}
	return nil
}

// Libraries often flatten a url.Error into text, so URLs are found in the text.
var (
	userinfo = regexp.MustCompile(`(://)[^/?#\s"]*@`)
	query    = regexp.MustCompile(`(://[^?#\s"]*)[?#][^\s"]*`)
)

// Cause returns err's text without the query or userinfo of any URL in it,
// either of which may hold a secret.
func Cause(err error) string {
	return query.ReplaceAllString(userinfo.ReplaceAllString(err.Error(), "$1"), "$1")
}

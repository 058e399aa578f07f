package mcpserver

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// fault words a server's failure for the caller who ran into it.
func (s *server) fault(err error, access messages.Access) *messages.Fault {
	if fault, ok := errors.AsType[*messages.Fault](err); ok {
		return fault
	}
	settings := s.config.Load()
	own := settings.Credential == config.CallerCredential || len(forwarded(settings, access.Servers[s.name])) > 0
	switch {
	case own && errors.Is(err, mcp.StatusError(http.StatusUnauthorized)):
		return messages.Faultf(messages.CodeUnauthorized, "tool server %q rejected the caller's credential", s.name)
	case own && errors.Is(err, mcp.StatusError(http.StatusForbidden)):
		return messages.Faultf(messages.CodeForbidden, "tool server %q forbids this to the caller", s.name)
	}
	return messages.Faultf(messages.CodeToolServer, "tool server %q: %s", s.name, cause(err))
}

// cause is err's text, cut short: part of it may be the server's own.
func cause(err error) string {
	const limit = 500
	text := err.Error()
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func tooSlow(limit time.Duration) error {
	return fmt.Errorf("not ready within %s (connect_timeout_s)", limit)
}

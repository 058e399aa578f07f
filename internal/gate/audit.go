package gate

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
)

// An Attempt is one try at a tool, whether or not it ran. It holds neither
// arguments nor results.
type Attempt struct {
	Principal    messages.Principal
	Conversation string // empty on the front door
	Server       string // empty for an unknown tool
	Tool         string
	Verdict      Verdict
	Status       messages.Status
	Took         time.Duration
}

// An unknown tool's name is whatever a model or client wrote.
const maxLoggedName = 128

// Audit writes the attempt's one log line, and counts it.
func (a Attempt) Audit(ctx context.Context, log *zerolog.Logger) {
	telemetry.CountToolCall(a.Server, string(a.Verdict), string(a.Status), a.Took)
	log.Info().Ctx(ctx).
		Str("source", string(a.Principal.Source)).
		Str("tenant", a.Principal.Tenant).
		Str("principal", a.Principal.ID).
		Str("conversation", a.Conversation).
		Str("server", a.Server).
		Str("tool", a.Tool[:min(len(a.Tool), maxLoggedName)]).
		Str("verdict", string(a.Verdict)).
		Str("outcome", string(a.Status)).
		Dur("took_ms", a.Took).
		Msg("tool_call")
}

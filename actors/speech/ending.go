package speech

import (
	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/messages"
)

// An ending is why a call is over: what the client's socket is closed with, and
// the error event that goes first, if any.
type ending struct {
	code   websocket.StatusCode
	reason string
	fault  *messages.Fault
}

var (
	hungUp       = ending{websocket.StatusNormalClosure, "hung_up", nil}
	frameTooBig  = ending{websocket.StatusMessageTooBig, "frame_too_large", nil}
	clientStuck  = ending{websocket.StatusPolicyViolation, "client_not_reading", nil}
	clientSilent = ending{websocket.StatusGoingAway, "ping_timeout", nil}
	tooLong      = ending{websocket.StatusNormalClosure, "max_call_duration", nil}
	shuttingDown = dismissed(messages.Faultf(messages.CodeUnavailable, "the server is shutting down; call again"))
	crashed      = ending{websocket.StatusInternalError, "internal_error", messages.ErrInternal}
)

func noUpstream(cause string) ending {
	fault := messages.Faultf(messages.CodeSpeech, "no speech upstream can be reached: %s", cause)
	return ending{websocket.StatusTryAgainLater, "speech_unavailable", fault}
}

func dismissed(fault *messages.Fault) ending {
	switch fault.Code {
	case messages.CodeUnauthorized:
		return ending{websocket.StatusPolicyViolation, "unauthorized", fault}
	case messages.CodeInterrupted:
		return ending{websocket.StatusNormalClosure, "replaced", nil}
	case messages.CodeTooLarge:
		return ending{websocket.StatusPolicyViolation, "conversation_full", fault}
	default:
		return ending{websocket.StatusServiceRestart, "restarting", fault}
	}
}

package web

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// Status returns the HTTP status that goes with a code.
func Status(code messages.Code) int {
	switch code {
	case messages.CodeBadRequest:
		return http.StatusBadRequest
	case messages.CodeUnauthorized:
		return http.StatusUnauthorized
	case messages.CodeForbidden:
		return http.StatusForbidden
	case messages.CodeNotFound:
		return http.StatusNotFound
	case messages.CodeBadMethod:
		return http.StatusMethodNotAllowed
	case messages.CodeStaleTurn, messages.CodeInterrupted, messages.CodeApprovalVoid, messages.CodeUseTools:
		return http.StatusConflict
	case messages.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case messages.CodeRateLimited:
		return http.StatusTooManyRequests
	case messages.CodeModel, messages.CodeToolServer, messages.CodeLogin, messages.CodeSpeech,
		messages.CodeToolLoop, messages.CodeMalformedMarker:
		return http.StatusBadGateway
	case messages.CodeUnavailable:
		return http.StatusServiceUnavailable
	case messages.CodeTurnTimeout:
		return http.StatusGatewayTimeout
	default:
		return http.StatusInternalServerError
	}
}

// An ErrorBody is how a fault goes over the wire.
type ErrorBody struct {
	Error *messages.Fault `json:"error"`
}

// WriteError answers with the fault in err.
func WriteError(w http.ResponseWriter, err error) {
	fault := messages.AsFault(err)
	SetErrorHeaders(w, err)
	WriteJSON(w, Status(fault.Code), ErrorBody{fault})
}

// SetErrorHeaders sets the headers that tell a client what to do about err.
func SetErrorHeaders(w http.ResponseWriter, err error) {
	if later, ok := errors.AsType[retryLater](err); ok {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(later.after.Seconds()))))
	}
	if messages.AsFault(err).Code == messages.CodeUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
}

// retryLater is an error that will pass.
type retryLater struct {
	error
	after time.Duration
}

func (r retryLater) Unwrap() error { return r.error }

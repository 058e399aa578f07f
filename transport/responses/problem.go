package responses

import (
	"errors"
	"net/http"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

// A problem is a fault that lies with one parameter.
type problem struct {
	fault *messages.Fault
	param string
	code  string // OpenAI's, which its clients look for
}

func (p *problem) Error() string { return p.fault.Message }
func (p *problem) Unwrap() error { return p.fault }

func refuse(code, param, format string, args ...any) error {
	return &problem{messages.Faultf(messages.CodeBadRequest, "%s "+format, append([]any{param}, args...)...), param, code}
}

func invalid(param, format string, args ...any) error {
	return refuse("invalid_value", param, format, args...)
}

func missing(param string) error { return refuse("missing_required_parameter", param, "is required") }

func unsupported(param, reason string) error {
	return refuse("unsupported_parameter", param, "is not supported: %s", reason)
}

// writeProblem answers with an error in OpenAI's shape.
func writeProblem(w http.ResponseWriter, err error) {
	fault := messages.AsFault(err)
	status := web.Status(fault.Code)
	body := object{"type": errorType(status), "code": fault.Code, "param": nil, "message": fault.Message}
	if p, ok := errors.AsType[*problem](err); ok {
		body["code"], body["param"] = p.code, p.param
	}
	if status == http.StatusConflict {
		forbidRetry(w) // it would only conflict again
	}
	web.SetErrorHeaders(w, err)
	web.WriteJSON(w, status, object{"error": body})
}

// failure is the error of a failed response. Typed clients know only OpenAI's
// few codes there, so ours leads the message.
func failure(fault *messages.Fault) object {
	code := "server_error"
	switch web.Status(fault.Code) {
	case http.StatusTooManyRequests:
		code = "rate_limit_exceeded"
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		code = "invalid_prompt"
	}
	return object{"code": code, "message": string(fault.Code) + ": " + fault.Message}
}

// forbidRetry stops OpenAI's clients from sending a request again by themselves.
func forbidRetry(w http.ResponseWriter) { w.Header().Set("X-Should-Retry", "false") }

func errorType(status int) string {
	switch {
	case status == http.StatusUnauthorized:
		return "authentication_error"
	case status == http.StatusForbidden:
		return "permission_error"
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status >= http.StatusInternalServerError:
		return "server_error"
	}
	return "invalid_request_error"
}

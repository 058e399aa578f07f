package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/vocerod/vocerod/internal/shape"
	"github.com/vocerod/vocerod/messages"
)

// writeTimeout is how long a client may leave a write unread.
const writeTimeout = 30 * time.Second

// ReadBody returns a request's body, refusing one of more than limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength <= limit {
		body, err := io.ReadAll(&metered{ctx: r.Context(), body: http.MaxBytesReader(w, r.Body, limit)})
		if err == nil || errors.Is(err, errNoRoom) {
			return body, err
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge {
			return nil, messages.Faultf(messages.CodeBadRequest, "the body was cut short")
		}
	}
	return nil, messages.Faultf(messages.CodeTooLarge, "the body is larger than %d bytes", limit)
}

// ReadJSON decodes a request's body into the struct that into points to.
func ReadJSON(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	body, err := ReadBody(w, r, limit)
	if err != nil {
		return err
	}
	return DecodeJSON(body, into)
}

// CheckShape refuses a body that is not safe to parse.
func CheckShape(body []byte) error {
	if err := shape.Check(body); err != nil {
		return messages.Faultf(messages.CodeBadRequest, "the body is %v", err)
	}
	return nil
}

// DecodeJSON decodes a JSON object. Its faults name the field that is wrong.
func DecodeJSON(body []byte, into any) error {
	if err := CheckShape(body); err != nil {
		return err
	}
	err := json.Unmarshal(body, into)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case !isMismatch:
		return messages.Faultf(messages.CodeBadRequest, "the body is not valid JSON: %v", err)
	case mismatch.Field == "":
		return messages.Faultf(messages.CodeBadRequest, "the body must be a JSON object")
	default:
		return messages.Faultf(messages.CodeBadRequest, "%s must be %s", mismatch.Field, Describe(mismatch.Type))
	}
}

// Describe says what JSON a Go type takes.
func Describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "an integer"
	}
}

// WriteJSON answers with a value.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	setBodyHeaders(w, "application/json")
	AllowWrite(w)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

// WriteRawJSON answers with JSON that is already encoded.
func WriteRawJSON(w http.ResponseWriter, status int, body []byte) {
	setBodyHeaders(w, "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	AllowWrite(w)
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}

func setBodyHeaders(w http.ResponseWriter, contentType string) {
	h := w.Header()
	h.Set("Content-Type", contentType)
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
}

// AllowWrite gives the client a while to read what is written next.
func AllowWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // the write will say
}

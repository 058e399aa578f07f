package web

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"

	"github.com/vocerod/vocerod/internal/telemetry"
)

// RequestIDHeader names a request, in its answer and in logs, timelines and traces.
const RequestIDHeader = "X-Request-Id"

// wellFormedID is what a client's or a proxy's own id must be like to be kept.
var wellFormedID = regexp.MustCompile(`^[\w.:-]{1,64}$`)

// Identify gives each request an id and, if tracing is on, a span.
func Identify(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := &telemetry.Origin{RequestID: r.Header.Get(RequestIDHeader)}
		if origin.RequestID == "" || !wellFormedID.MatchString(origin.RequestID) {
			origin.RequestID = newRequestID()
		}
		w.Header().Set(RequestIDHeader, origin.RequestID)
		ctx := telemetry.WithOrigin(r.Context(), origin)
		if !telemetry.Tracing() || isPoll(r) {
			next.ServeHTTP(w, r.WithContext(ctx))
			return
		}
		ctx, end := telemetry.StartRequest(ctx, r.Header)
		r = r.WithContext(ctx)
		answer := &statusWriter{w, http.StatusOK}
		defer func() { end(r.Pattern, answer.status) }()
		next.ServeHTTP(answer, r)
	})
}

func newRequestID() string {
	var id [8]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64())
	return hex.EncodeToString(id[:])
}

// isPoll reports whether a request is one of those that would drown the traces.
func isPoll(r *http.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodGet &&
		(path == "/healthz" || path == "/readyz" || path == "/metrics" || strings.HasPrefix(path, "/api/operator/"))
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets streams flush and websockets take the connection.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

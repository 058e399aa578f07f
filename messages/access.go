package messages

import "net/http"

// An Access is on whose behalf tools are listed and called.
type Access struct {
	Caller Caller
	// Servers narrows the servers to these, each with the headers that the
	// caller supplied for it. Nil means every server that the caller may reach.
	Servers map[string]http.Header
}

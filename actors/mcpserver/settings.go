package mcpserver

import (
	"iter"
	"net/http"

	"github.com/vocerod/vocerod/internal/config"
)

// Settings yields each server's name and current settings, in name order.
func (b *Toolbox) Settings() iter.Seq2[string, *config.Server] {
	return func(yield func(string, *config.Server) bool) {
		for _, s := range *b.servers.Load() {
			if !yield(s.name, s.config.Load()) {
				return
			}
		}
	}
}

// Withheld returns the names of the supplied headers that a server will not be sent.
func Withheld(settings *config.Server, supplied http.Header) (names []string) {
	sent := forwarded(settings, supplied)
	for name := range supplied {
		if isLocal(settings) || sent[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

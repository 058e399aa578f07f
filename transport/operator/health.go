// Package operator serves the endpoints for those who run vocerod.
package operator

import (
	"context"
	"net/http"
	"time"

	"github.com/vocerod/vocerod/actors/cluster"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/store"
)

const pingTimeout = 2 * time.Second

// Health answers probes, which need no authentication.
type Health struct {
	Store   store.Store
	Drain   *web.Drain
	Cluster *cluster.Cluster // nil on a single node
}

// Register adds the routes.
func (h Health) Register(r *web.Router) {
	r.Handle("GET /healthz", alive)
	r.Handle("GET /readyz", h.ready)
}

func alive(w http.ResponseWriter, _ *http.Request) error {
	web.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	return nil
}

func (h Health) ready(w http.ResponseWriter, r *http.Request) error {
	if h.Drain.Draining() {
		return web.ErrDraining
	}
	if h.Cluster != nil {
		if err := h.Cluster.Ready(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), pingTimeout)
	defer cancel()
	if h.Store.Ping(ctx) != nil {
		return messages.ErrStore
	}
	return alive(w, r)
}

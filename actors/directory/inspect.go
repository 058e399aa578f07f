package directory

import (
	"context"
	"errors"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// ErrUnknown says to an operator that no conversation has an id.
var ErrUnknown = messages.Faultf(messages.CodeNotFound, "no such conversation")

// Inspect begins an operator's visit, which needs no proof.
func (d *Directory) Inspect(ctx context.Context, id string) (visit *Visit, err error) {
	if d.peers != nil {
		visit, err = d.route(ctx, id, func([]messages.Proof) bool { return true }, true)
	} else {
		visit, err = d.open(ctx, id, func(*resident, time.Time) bool { return true })
	}
	if errors.Is(err, messages.ErrNoAccess) {
		return nil, ErrUnknown
	}
	return visit, err
}

package mcpserver

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// An Offer is one server's prompts, resources or resource templates.
type Offer struct {
	Server string
	Items  []jsontext.Value
}

// Browse returns a list from each server that has one, that the caller reaches
// and that is up, in name order.
func (b *Toolbox) Browse(ctx context.Context, access messages.Access, list mcp.List) []Offer {
	offers, lost := b.browse(ctx, access, list)
	if lost {
		offers, _ = b.browse(ctx, access, list)
	}
	return offers
}

func (b *Toolbox) browse(ctx context.Context, access messages.Access, list mcp.List) (offers []Offer, sessionLost bool) {
	leases, _ := b.leaseAll(ctx, access, true)
	defer releaseAll(leases)
	offering := slices.DeleteFunc(slices.Clone(leases), func(l *lease) bool { return !l.conn.Offers(list) })
	offers = make([]Offer, len(offering))
	var wg sync.WaitGroup
	for i, l := range offering {
		wg.Go(func() { offers[i] = Offer{l.server.name, l.browse(ctx, list)} })
	}
	wg.Wait()
	return offers, slices.ContainsFunc(offering, func(l *lease) bool { return errors.Is(l.failure, mcp.ErrSessionLost) })
}

func (l *lease) browse(ctx context.Context, list mcp.List) (items []jsontext.Value) {
	listCtx, cancel := context.WithTimeout(ctx, l.server.config.Load().ConnectTimeout.Duration())
	defer cancel()
	if items, l.failure = l.conn.List(listCtx, list); l.failure != nil && ctx.Err() == nil {
		l.server.log.Warn().Str("method", list.Method).Str("cause", cause(l.failure)).Msg("list_failed")
	}
	return items
}

// Fetch gets a prompt or reads a resource. Its error is the server's own
// *jsonrpc.Error, or a *messages.Fault.
func (b *Toolbox) Fetch(ctx context.Context, access messages.Access, server string, request mcp.Request) (jsontext.Value, error) {
	s := b.find(server)
	if s == nil {
		return nil, errWithdrawn
	}
	result, err := s.do(ctx, access, func(*gate.Shelf) (mcp.Request, error) { return request, nil })
	if _, own := errors.AsType[*jsonrpc.Error](err); err != nil && !own {
		return nil, s.fault(err, access)
	}
	return result, err
}

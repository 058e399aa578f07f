package mcpserver

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

// A server that can be done without, and is known to be down, gets this long to
// show that it is back.
const downPatience = 200 * time.Millisecond

// Catalog returns the tools that a caller sees. It fails, with a
// *messages.Fault, if a server that is not optional cannot be listed. Callers
// with equal lists get the same catalog.
func (b *Toolbox) Catalog(ctx context.Context, access messages.Access) (*gate.Catalog, error) {
	return b.catalog(ctx, access, false)
}

// Available is [Toolbox.Catalog] as if every server were optional.
func (b *Toolbox) Available(ctx context.Context, access messages.Access) (*gate.Catalog, error) {
	return b.catalog(ctx, access, true)
}

func (b *Toolbox) catalog(ctx context.Context, access messages.Access, allOptional bool) (*gate.Catalog, error) {
	leases, err := b.leaseAll(ctx, access, allOptional)
	defer releaseAll(leases)
	if err != nil {
		return nil, err
	}
	var key []byte
	for _, l := range leases {
		key = binary.AppendUvarint(key, l.listing.id)
	}
	catalog := b.catalogs.get(string(key), func() *gate.Catalog {
		shelves := make([]*gate.Shelf, len(leases))
		for i, l := range leases {
			shelves[i] = l.listing.shelf
		}
		return gate.NewCatalog(shelves...)
	})
	for _, l := range leases {
		l.session.catalog.Store(catalog)
	}
	return catalog, nil
}

// leaseAll leases a session from each server that the caller reaches and that is up.
func (b *Toolbox) leaseAll(ctx context.Context, access messages.Access, allOptional bool) ([]*lease, error) {
	servers := b.reachable(access)
	leases := make([]*lease, len(servers))
	group, groupCtx := errgroup.WithContext(ctx)
	for i, s := range servers {
		group.Go(func() (err error) {
			leases[i], err = s.leaseIfUp(groupCtx, access, allOptional || s.config.Load().Optional)
			return err
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		err = errInterrupted
	}
	held := leases[:0]
	for _, l := range leases {
		if l != nil {
			held = append(held, l)
		}
	}
	return held, err
}

// leaseIfUp returns no lease and no error for a server that is to be left out.
func (s *server) leaseIfUp(ctx context.Context, access messages.Access, optional bool) (*lease, error) {
	if status := s.status.Load(); optional && (status.State == Failed || s.config.Load().Optional && status.Cause != "") {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, downPatience)
		defer cancel()
	}
	l, fault := s.lease(ctx, access)
	switch {
	case fault == nil:
		return l, nil
	case errors.Is(fault, errWithdrawn), optional && fault.Code != messages.CodeUnauthorized:
		return nil, nil
	}
	return nil, fault
}

func (b *Toolbox) reachable(access messages.Access) []*server {
	var servers []*server
	for _, s := range *b.servers.Load() {
		_, named := access.Servers[s.name]
		if (named || access.Servers == nil) && gate.Reaches(access.Caller, *s.config.Load()) {
			servers = append(servers, s)
		}
	}
	return servers
}

func releaseAll(leases []*lease) {
	for _, l := range leases {
		l.release()
	}
}

package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A listing is a shelf, shared by all the sessions that list the same tools.
type listing struct {
	id    uint64
	shelf *gate.Shelf
}

var lastListing atomic.Uint64

// A shelver makes the listings of one server under one policy.
type shelver struct {
	*server
	policy   *config.Server
	listings interner[[sha256.Size]byte, listing]
}

func (s *shelver) shelve(definitions []jsontext.Value, cutOff bool) *listing {
	hash := sha256.New()
	for _, definition := range definitions {
		hash.Write(definition)
	}
	return s.listings.get([sha256.Size]byte(hash.Sum(nil)), func() *listing {
		shelf := gate.NewShelf(s.name, *s.policy, definitions)
		if cutOff {
			s.log.Warn().Err(mcp.ErrEndless).Int("tools", len(shelf.Tools)).Msg("tool_list_cut_off")
		}
		const mostLogged = 20
		for _, reason := range shelf.Skipped[:min(len(shelf.Skipped), mostLogged)] {
			s.log.Warn().Str("reason", cause(reason)).Msg("tool_skipped")
		}
		if shelf.Unmatched != nil {
			s.log.Info().Strs("entries", shelf.Unmatched).Msg("policy_matches_no_tool")
		}
		for _, tool := range shelf.Tools {
			if tool.Drifted {
				event := s.log.Warn
				if s.policy.Projection.Enforcement == "audit" {
					event = s.log.Info
				}
				event().Str("tool", tool.Name).Str("digest", tool.Digest()).Bool("blocked", tool.Blocked).Msg("digest_mismatch")
			}
		}
		return &listing{lastListing.Add(1), shelf}
	})
}

// list asks an open session for its tools, unless it is being asked already.
func (p *pool) list(s *session) {
	if s.phase != open || s.relisting {
		return
	}
	s.relisting = true
	conn, upTo, shelves, limit := s.conn, s.changes, p.shelves, p.settings.ConnectTimeout.Duration()
	p.node.Go(func() any {
		ctx, cancel := context.WithTimeout(s.life, limit)
		defer cancel()
		definitions, err := conn.List(ctx, mcp.Tools)
		if err == nil || errors.Is(err, mcp.ErrEndless) {
			return listed{s, shelves.shelve(definitions, err != nil), upTo, nil}
		}
		if ctx.Err() != nil {
			err = tooSlow(limit)
		}
		return listed{s, nil, upTo, fmt.Errorf("listing tools: %w", err)}
	})
}

func (p *pool) listed(msg listed) {
	s, before := msg.session, msg.session.listing
	s.relisting = false
	switch {
	case s.retired:
		return
	case errors.Is(msg.err, mcp.ErrSessionLost) && before != nil:
		p.retire(s, errReplaced)
		return
	case msg.err != nil:
		p.fail(s, msg.err)
		// A session that cannot list may be what is wrong, so the next one is new.
		p.retire(s, msg.err)
		return
	}
	if p.failed {
		p.box.announce(Change{})
	} else if before != nil && before != msg.listing && s.listedUpTo == msg.upTo { // with no notice
		p.box.announce(Change{Notice: mcp.Tools.Notice, Principal: s.key.principal})
	}
	p.heal()
	p.listing = msg.listing
	s.listing, s.listedAt, s.listedUpTo = msg.listing, time.Now(), msg.upTo
	// Whoever came after a change notice may not have the list from before it.
	s.waiting = slices.DeleteFunc(s.waiting, func(l *lease) bool {
		if l.changes <= msg.upTo {
			l.grant()
		}
		return l.changes <= msg.upTo
	})
	if len(s.waiting) > 0 {
		p.list(s)
	}
}

// noticed leaves the new list to whoever next wants it, so that a server cannot
// keep vocerod listing.
func (p *pool) noticed(s *session, notice string) {
	if notice == mcp.Tools.Notice {
		s.changes++
	}
	if !s.retired && (s.key != key{} || p.settings.Shared) {
		p.box.announce(Change{Notice: notice, Principal: s.key.principal})
	}
}

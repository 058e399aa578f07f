package directory

import (
	"context"
	"maps"
	"slices"
	"time"
)

// expireBatch bounds one deletion, so that turns get the store in between.
const expireBatch = 500

const stopTimeout = time.Second

// Sweep passivates idle conversations and deletes expired ones until ctx ends.
func (d *Directory) Sweep(ctx context.Context) {
	limits := d.runtime.Limits
	every := min(limits.PassivateAfter, limits.Retention).Duration() / 4
	ticker := time.NewTicker(min(max(every, 10*time.Millisecond), 15*time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			d.passivate(now.Add(-limits.PassivateAfter.Duration()))
			if err := d.expire(ctx, now); err != nil && ctx.Err() == nil {
				d.runtime.Log.Error().Err(err).Msg("retention_failed")
			}
		}
	}
}

func (d *Directory) passivate(idleSince time.Time) {
	// One at a time, so that requests get the lock in between.
	for d.evictOldest(idleSince) {
	}
}

func (d *Directory) evictOldest(idleSince time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.idle.Len() == 0 || d.oldest().usedAt.After(idleSince) {
		return false
	}
	d.evict(d.oldest(), "passivated")
	return true
}

func (d *Directory) oldest() *resident { return d.idle.Front().Value.(*resident) }

// evict stops an idle resident. It has no work and no unsaved change, so its
// successor can start at once.
func (d *Directory) evict(r *resident, reason string) {
	d.idle.Remove(r.idle)
	delete(d.residents, r.node.ID)
	d.store.Touch(r.node.ID, r.usedAt) // reading is a use that the store has not seen
	r.node.Closing(reason)
	r.node.Stop()
}

func (d *Directory) expired(r *resident, now time.Time) bool {
	return r.visits == 0 && now.Sub(r.usedAt) > d.runtime.Limits.Retention.Duration()
}

func (d *Directory) expire(ctx context.Context, now time.Time) error {
	if err := d.store.ExpireResponses(ctx, now.Add(-d.runtime.Limits.Retention.Duration())); err != nil {
		return err
	}
	for {
		ids, err := d.store.UnusedSince(ctx, now.Add(-d.runtime.Limits.Retention.Duration()), expireBatch)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return d.heldElsewhere(ctx, id) || d.stillUsed(id, now) })
		if len(ids) == 0 {
			return nil
		}
		if err := d.store.Delete(ctx, ids...); err != nil {
			return err
		}
	}
}

// stillUsed reports whether memory knows of a later use than the store does.
func (d *Directory) stillUsed(id string, now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch r := d.residents[id]; {
	case r == nil:
		return false
	case d.expired(r, now):
		d.evict(r, "expired")
		return false
	case r.visits > 0:
		d.store.Touch(id, now)
	default:
		d.store.Touch(id, r.usedAt)
	}
	return true
}

// Close waits for every conversation to be idle, or for ctx to end, and then
// stops them all.
func (d *Directory) Close(ctx context.Context) {
	quiet := make(chan struct{})
	d.mu.Lock()
	d.quiet = quiet
	d.signalQuiet()
	d.mu.Unlock()
	select {
	case <-quiet:
	case <-ctx.Done():
	}

	d.passivate(time.Now())
	d.mu.Lock()
	cutOff := slices.Collect(maps.Values(d.residents))
	d.mu.Unlock()
	for _, r := range cutOff {
		r.node.Stop()
	}
	// What is in their mailboxes may still have to reach the store.
	giveUp := time.After(stopTimeout)
	for _, r := range cutOff {
		select {
		case <-r.node.Stopped():
		case <-giveUp:
			return
		}
	}
}

func (d *Directory) signalQuiet() {
	if d.quiet != nil && d.idle.Len() == len(d.residents) {
		close(d.quiet)
		d.quiet = nil
	}
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
)

const (
	maxQueued = 1 << 15
	maxBatch  = 512
)

var (
	errClosed = errors.New("the store is closed")
	errBusy   = errors.New("the store has too many writes waiting")
)

// A write is one all-or-nothing change.
type write struct {
	// apply may be run again after a rollback. If it returns ErrNotFound or
	// ErrFenced, it must have changed nothing.
	apply func(*batch) error
	done  func(error)
	// erases says that the change must leave no trace of what it removed.
	erases bool
}

// A writer applies writes in order. All those that arrive during one commit
// share the next, and so its fsync.
type writer struct {
	db         *sql.DB
	statements map[string]*sql.Stmt
	scrub      func() error // runs after a commit that erases

	mu      sync.RWMutex // keeps senders off a closed queue
	closed  bool
	queue   chan *write
	stopped chan struct{}
}

// startWriter prepares the statements that writes may use.
func startWriter(ctx context.Context, db *sql.DB, scrub func() error, queries ...string) (*writer, error) {
	w := &writer{
		db: db, scrub: scrub, statements: map[string]*sql.Stmt{},
		queue: make(chan *write, maxQueued), stopped: make(chan struct{}),
	}
	for _, query := range queries {
		var err error
		if w.statements[query], err = db.PrepareContext(ctx, query); err != nil {
			return nil, fmt.Errorf("prepare %q: %w", query, err)
		}
	}
	go w.run()
	return w, nil
}

// submit queues a write, or calls its done with the reason that it cannot.
func (w *writer) submit(wr *write) {
	if err := w.enqueue(wr); err != nil {
		wr.done(err)
	}
}

func (w *writer) enqueue(wr *write) error {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.closed {
		return errClosed
	}
	select {
	case w.queue <- wr:
		return nil
	default:
		return errBusy
	}
}

// await submits a write and waits for it. One that outlasts ctx still takes effect.
func (w *writer) await(ctx context.Context, wr *write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	result := make(chan error, 1)
	wr.done = func(err error) { result <- err }
	w.submit(wr)
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// close finishes the queued writes.
func (w *writer) close() {
	w.mu.Lock()
	if !w.closed {
		w.closed = true
		close(w.queue)
	}
	w.mu.Unlock()
	<-w.stopped
}

func (w *writer) run() {
	defer close(w.stopped)
	for first := range w.queue {
		writes := []*write{first}
		for range min(len(w.queue), maxBatch-1) {
			writes = append(writes, <-w.queue)
		}
		w.flush(writes)
	}
}

// flush commits writes together or, if that fails, each alone, so that none
// fails for another's fault.
func (w *writer) flush(writes []*write) {
	refusals, err := w.commit(writes)
	if err != nil && len(writes) > 1 {
		for alone := range slices.Chunk(writes, 1) {
			w.flush(alone)
		}
		return
	}
	if err != nil {
		writes[0].done(err)
		return
	}
	for i, wr := range writes {
		if !wr.erases {
			wr.done(refusals[i])
		}
	}
	scrub := sync.OnceValue(w.scrub)
	for i, wr := range writes {
		if wr.erases {
			wr.done(errors.Join(refusals[i], scrub()))
		}
	}
}

// commit runs one transaction and returns each write's refusal, if any. Only a
// transaction that is known to be undone gives an error.
func (w *writer) commit(writes []*write) ([]error, error) {
	tx, err := w.db.BeginTx(context.Background(), nil)
	if err != nil {
		return nil, err
	}
	b := &batch{tx: tx, prepared: w.statements, bound: map[string]*sql.Stmt{}}
	refusals := make([]error, len(writes))
	for i, wr := range writes {
		err := wr.apply(b)
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrFenced) {
			_ = tx.Rollback() // the database may have done so already
			return nil, err
		}
		refusals[i] = err
	}
	if err := tx.Commit(); err != nil {
		// It may have taken effect, so it must not be tried again.
		return slices.Repeat([]error{fmt.Errorf("commit: %w", err)}, len(writes)), nil
	}
	return refusals, nil
}

// A batch is an open transaction.
type batch struct {
	tx              *sql.Tx
	prepared, bound map[string]*sql.Stmt
}

func (b *batch) statement(query string) *sql.Stmt {
	if b.bound[query] == nil {
		b.bound[query] = b.tx.Stmt(b.prepared[query])
	}
	return b.bound[query]
}

func (b *batch) exec(query string, args ...any) error {
	_, err := b.statement(query).Exec(args...)
	return err
}

// change is exec for a statement that must change a row, or else gives refusal.
func (b *batch) change(refusal error, query string, args ...any) error {
	result, err := b.statement(query).Exec(args...)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return refusal
}

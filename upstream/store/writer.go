package store

import (
	"cmp"
	"context"
	"errors"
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

// A write is one all-or-nothing change. It is plain data, so that a backend can
// send a whole batch in one round trip.
type write struct {
	// key names the row that it locks. Writes with one key keep their order.
	key        string
	statements []statement
	// refusal is the outcome if the first statement matches no row. The others
	// must then match none either.
	refusal error
	// erases says that the change must leave no trace of what it removed.
	erases bool
	done   func(error)
}

type statement struct {
	query   string
	args    []any
	into    []any // for the row that it returns, if it returns one
	matched bool  // set by the commit
}

func one(query string, args ...any) []statement { return []statement{{query: query, args: args}} }

// A committer is a database's way to write.
type committer interface {
	// commit runs statements in one transaction. Its error is a [rejection] only if
	// that is known to be undone, and for the fault of one statement.
	commit(statements []*statement) error
	// scrub removes the traces of deleted rows.
	scrub() error
}

type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }

// A writer applies writes in order. All those that arrive during one commit
// share the next, and so its fsync.
type writer struct {
	db committer

	mu      sync.RWMutex // keeps senders off a closed queue
	closed  bool
	queue   chan *write
	stopped chan struct{}
}

func startWriter(db committer) *writer {
	w := &writer{db: db, queue: make(chan *write, maxQueued), stopped: make(chan struct{})}
	go w.run()
	return w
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
		// Nodes that lock rows in the same order cannot deadlock.
		slices.SortStableFunc(writes, func(a, b *write) int { return cmp.Compare(a.key, b.key) })
		w.flush(writes)
	}
}

// flush commits writes together or, if one is rejected, each alone, so that none
// fails for another's fault. Any other failure may have taken effect, and so is
// never tried again.
func (w *writer) flush(writes []*write) {
	var statements []*statement
	for _, wr := range writes {
		for i := range wr.statements {
			statements = append(statements, &wr.statements[i])
		}
	}
	err := w.db.commit(statements)
	if _, rejected := errors.AsType[rejection](err); rejected && len(writes) > 1 {
		for alone := range slices.Chunk(writes, 1) {
			w.flush(alone)
		}
		return
	}
	if errors.Is(err, context.DeadlineExceeded) {
		// Behind a hung database, each batch in the queue would wait as long again.
		for range len(w.queue) {
			(<-w.queue).done(err)
		}
	}
	var erasures []*write
	for _, wr := range writes {
		switch {
		case err != nil:
			wr.done(err)
		case wr.refusal != nil && !wr.statements[0].matched:
			wr.done(wr.refusal)
		case wr.erases:
			erasures = append(erasures, wr)
		default:
			wr.done(nil)
		}
	}
	if erasures != nil {
		err := w.db.scrub()
		for _, wr := range erasures {
			wr.done(err)
		}
	}
}

package store

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

type hungDatabase struct{ committer }

func (hungDatabase) commit([]*statement) error {
	time.Sleep(postgresPatience)
	return context.DeadlineExceeded
}

func TestAQueueBehindAHungDatabaseWaitsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := startWriter(hungDatabase{}), time.Now()
		defer w.close()
		for range 4 * maxBatch {
			w.submit(&write{done: func(error) {}})
		}
		wantErr(t, w.await(t.Context(), &write{}), context.DeadlineExceeded)
		equal(t, time.Since(start), postgresPatience)
	})
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, refused := startWriter(hungDatabase{}), 0
		defer w.close()
		w.submit(&write{done: func(error) {}})
		synctest.Wait() // for it to hang
		for range 4 * maxQueued {
			if w.enqueue(&write{done: func(error) {}}) != nil {
				refused++
			}
		}
		equal(t, refused, 3*maxQueued)
		wantErr(t, w.await(t.Context(), &write{}), errBusy)
	})
}

package tree

import "time"

const (
	// A worker that gets no task for this long ends.
	maxRest = time.Second
	// throughput is how many messages an actor handles before it lets others run.
	throughput = 300
)

// workers run actors and their slow work on goroutines that have run before. A
// new goroutine has to grow its stack, which costs more than most messages do.
type workers chan func()

var crew = make(workers)

// Schedule implements [actor.Dispatcher]. A task never waits for another.
func (w workers) Schedule(task func()) {
	select {
	case w <- task:
	default:
		go w.work(task)
	}
}

// Throughput implements [actor.Dispatcher].
func (workers) Throughput() int { return throughput }

func (w workers) work(task func()) {
	rest := time.NewTimer(maxRest)
	for {
		task()
		rest.Reset(maxRest)
		select {
		case task = <-w:
		case <-rest.C:
			return
		}
	}
}

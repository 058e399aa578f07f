//go:build cluster

package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A cost is what the turns on one path have taken.
type cost struct {
	name     string
	callers  []*harness.Conversation
	turns    int
	cpu      time.Duration
	postgres time.Duration
	waits    []time.Duration // of a caller who is alone
}

// BenchmarkTurn compares the three paths that a turn with one tool call can take.
// They alternate, so that other load on the machine weighs on each alike.
func BenchmarkTurn(b *testing.B) {
	const callers, turnsPerRound = 16, 20
	f := newFleet(b, 3, newAuthority(b).config())
	url, err := database.NewDatabase(b.Context())
	must(b, err)
	alone := harness.Serve(b, append(f.config, "cluster: null", fmt.Sprintf("store: {url: %q}", url))...)
	pids := []int{alone.PID()}
	for _, n := range f.nodes {
		pids = append(pids, n.PID())
	}
	costs := []*cost{{name: "alone"}, {name: "host"}, {name: "relayed"}}
	for range callers {
		near, far := f.login(), f.login()
		host, _ := f.around(near)
		_, others := f.around(far)
		for i, c := range []*harness.Conversation{alone.Login(fake.Alice.Phone), near.Via(host.Server), far.Via(others[0].Server)} {
			c.Say("Warm up").Is(http.StatusOK)
			costs[i].callers = append(costs[i].callers, c)
		}
	}
	db, err := pgx.Connect(b.Context(), f.storeURL)
	must(b, err)
	defer db.Close(b.Context())
	postgresCPU := func() time.Duration {
		rows, _ := db.Query(b.Context(), `SELECT pid FROM pg_stat_activity`)
		pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
		must(b, err)
		return cpuTime(pids)
	}

	for b.Loop() {
		for _, path := range costs {
			cpu, postgres := cpuTime(pids), postgresCPU()
			var wg sync.WaitGroup
			for _, c := range path.callers {
				wg.Go(func() {
					for range turnsPerRound {
						c.Say("A table for two").Is(http.StatusOK)
					}
				})
			}
			wg.Wait()
			path.turns += callers * turnsPerRound
			path.cpu += cpuTime(pids) - cpu
			path.postgres += postgresCPU() - postgres
			for _, c := range path.callers {
				start := time.Now()
				c.Say("A table for two").Is(http.StatusOK)
				path.waits = append(path.waits, time.Since(start))
			}
		}
	}

	for _, path := range costs {
		slices.Sort(path.waits)
		b.ReportMetric(path.cpu.Seconds()*1000/float64(path.turns), path.name+"-cpu-ms")
		b.ReportMetric(path.postgres.Seconds()*1000/float64(path.turns), path.name+"-postgres-ms")
		b.ReportMetric(path.waits[len(path.waits)/2].Seconds()*1000, path.name+"-p50-ms")
	}
	var size float64
	must(b, db.QueryRow(b.Context(), `SELECT pg_total_relation_size('journal')`).Scan(&size))
	b.ReportMetric(size/float64(2*(callers+costs[1].turns+len(costs[1].waits))), "stored-B/turn")
}

// cpuTime sums the time that the processes' threads have run for.
func cpuTime(pids []int) (total time.Duration) {
	for _, pid := range pids {
		threads, _ := procfs.AllThreads(pid) // one of PostgreSQL's may have ended
		for _, thread := range threads {
			stat, _ := thread.Schedstat()
			total += time.Duration(stat.RunningNanoseconds)
		}
	}
	return total
}

//go:build linux

package chaos

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A footprint is what a server holds. Connections that it keeps for reuse count,
// so the test closes them first.
type footprint struct{ goroutines, descriptors, children, actors, heap int }

const (
	sampleRate = 16 << 10 // bytes allocated for each sample of the heap
	heapSlack  = 1 << 20
)

var (
	heapRecord = regexp.MustCompile(`(?m)^([1-9]\d*): (\d+) .*\n((?:#.*\n)*)`)
	// These are bounded, but fill only over tens of thousands of conversations: the
	// timelines, and the shards of Proto.Actor's registry. An actor that stayed
	// registered would show by all else that it holds.
	slowToFill = regexp.MustCompile(`vocerod/internal/telemetry\.\(\*(Turn|Timelines)\)|ProcessRegistryValue`)
)

// heapInUse estimates the bytes that a profile's samples stand for.
func heapInUse(profile string) (total int) {
	for _, record := range heapRecord.FindAllStringSubmatch(profile, -1) {
		objects, _ := strconv.ParseFloat(record[1], 64) // the pattern takes only digits
		bytes, _ := strconv.ParseFloat(record[2], 64)
		if !slowToFill.MatchString(record[3]) {
			total += int(bytes / -math.Expm1(-bytes/objects/sampleRate))
		}
	}
	return total
}

func (f footprint) within(base footprint) bool {
	return f.goroutines <= base.goroutines && f.descriptors <= base.descriptors &&
		f.children <= base.children && f.actors <= base.actors && f.heap <= base.heap+heapSlack
}

func measure(t *testing.T, s *harness.Server) (f footprint) {
	t.Helper()
	read := func(profile string) string {
		return s.Do("GET /debug/pprof/"+profile, "", harness.Bearer(harness.AdminKey), "Connection: close").Is(http.StatusOK).Body
	}
	f.heap = heapInUse(read("heap?gc=1&debug=1"))
	_, err := fmt.Sscanf(read("goroutine?debug=1"), "goroutine profile: total %d", &f.goroutines)
	harness.Equal(t, "error", err, nil)
	for _, count := range s.Do("GET /api/operator/actors", "", harness.Bearer(harness.AdminKey), "Connection: close").JSON().Get("counts").Map() {
		f.actors += int(count.Int())
	}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.PID()))
	for _, path := range descriptors {
		// The store opens up to four readers as it needs them.
		if target, _ := os.Readlink(path); !strings.HasPrefix(target, s.DataDir) {
			f.descriptors++
		}
	}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.PID()))
	for _, path := range threads {
		pids, _ := os.ReadFile(path) // a thread may have ended
		f.children += len(strings.Fields(string(pids)))
	}
	return f
}

// cycle opens a conversation, does a job, and leaves in one of several ways.
func cycle(ctx context.Context, url string, n int) error {
	c := &caller{name: fmt.Sprint("cycle", n), surface: surfaces[n%len(surfaces)], url: url}
	defer c.hangUp()
	if n%7 == 0 { // it hangs up somewhere on the way
		ctx, cancel := context.WithTimeout(ctx, time.Duration(n%20)*time.Millisecond)
		defer cancel()
		_ = c.work(ctx)
		return nil
	}
	err := c.work(ctx)
	if err == nil && c.conversation != "" && n%11 != 0 { // the others are abandoned
		_, err = c.do(ctx, "DELETE /api/conversations/current", "")
	}
	return err
}

func TestCyclesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := harness.ServeWith(t, []string{fmt.Sprint("GODEBUG=memprofilerate=", sampleRate)}, w.config(
		fake.ChildConfig("child", "access: {roles: [developer]}", "idle_ttl_s: 0.1"),
		"mcp_servers: {jobs: {idle_ttl_s: 0.5}}", "limits: {passivate_after_s: 0.1}")...)
	var started atomic.Int64
	run := func(cycles int) {
		group, ctx := errgroup.WithContext(t.Context())
		group.SetLimit(16)
		for i := 0; i < cycles && ctx.Err() == nil; i++ {
			group.Go(func() error { return cycle(ctx, s.URL, int(started.Add(1))) })
			if i%100 == 0 { // a child starts, and crashes or is left to idle
				body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"order","arguments":{"fault":%q}}}`, []string{"", "reset"}[i/100%2])
				s.Do("POST /mcp", body, harness.Bearer(harness.DeveloperKey), "Connection: close").Is(http.StatusOK)
			}
		}
		harness.Equal(t, "error", group.Wait(), nil)
	}
	rest := func() footprint {
		client.CloseIdleConnections()
		w.model.DropConnections()
		w.tools.DropConnections()
		w.login.DropConnections()
		return measure(t, s)
	}

	run(50) // what starts on first use belongs to the baseline
	var base, now footprint
	await.Until(t, "the server to rest", func() bool {
		base, now = now, rest()
		return base.actors == 2 && base.heap > 0 && now.within(base) && base.within(now) // the actors are its two servers
	})
	defer func() {
		if t.Logf("before %d cycles: %+v; after: %+v", *cycles, base, now); t.Failed() {
			t.Log(s.Do("GET /debug/pprof/goroutine?debug=1", "", harness.Bearer(harness.AdminKey)).Body)
		}
	}()
	run(*cycles)
	await.Until(t, "the baseline", func() bool {
		now = rest()
		return now.within(base)
	})
	w.ran()
}

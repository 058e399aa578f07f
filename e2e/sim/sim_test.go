// Package sim drives the real rules of text, voice and Responses turns through
// seeded random orders of events, and checks vocerod's promises after every step.
package sim

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"
)

var (
	seeds   = flag.Int("seeds", 600, "how many seeds to run")
	oneSeed = flag.Int("seed", 0, "replay this seed and print its transcript")
)

func TestPromisesHoldInEveryOrder(t *testing.T) {
	if *oneSeed != 0 {
		w, broken := run(*oneSeed, true)
		t.Log("\n" + w.transcript.String())
		if broken != "" {
			t.Fatal(broken)
		}
		return
	}
	shards := runtime.GOMAXPROCS(0)
	for shard := range shards {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			seen := map[string]int{}
			failures := 0
			for seed := 1 + shard; seed <= *seeds && failures < 5; seed += shards {
				w, broken := run(seed, false)
				if broken != "" {
					w, _ = run(seed, true)
					failures++
					t.Errorf("%s\n%s\nreplay with: go test ./e2e/sim -v -seed %d", w.transcript.String(), broken, seed)
				}
				for situation := range w.reached {
					seen[situation]++
				}
			}
			for _, situation := range situations {
				if seen[situation] == 0 && *seeds/shards >= 200 {
					t.Errorf("no seed reached the situation %q", situation)
				}
			}
		})
	}
}

// situations must each come up, or the promises would hold for want of a chance
// to break them.
var situations = []string{
	"answered", "late text", "late result", "late result of a must-finish call", "approved", "crash during a write",
	"voice answered", "voice call", "marker", "stale audio", "refused as busy", "call replayed",
	"response answered", "response approved", "response delegated", "response hung up", "response cut short",
}

// A world is one conversation and all that surrounds it.
type world struct {
	*rand.Rand
	now        time.Time
	transcript *strings.Builder // nil unless it is wanted
	reached    map[string]bool
	serial     int

	actor   actor
	disk    disk
	text    textCallers
	voice   *voiceCall // nil without a call
	program *program   // nil until the Responses API has its turn
	oracle
}

// A move is something that could happen next.
type move struct {
	weight int
	make   func()
}

type brokenPromise string

func run(seed int, trace bool) (w *world, broken string) {
	w = &world{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), now: time.Unix(0, 0), reached: map[string]bool{}, oracle: newOracle()}
	if trace {
		w.transcript = &strings.Builder{}
	}
	defer func() {
		if cause := recover(); cause != nil {
			broken = fmt.Sprintf("seed %d: %v", seed, cause)
			if _, expected := cause.(brokenPromise); !expected {
				stack := make([]byte, 4096)
				broken += "\n" + string(stack[:runtime.Stack(stack, false)])
			}
		}
	}()
	w.restart()
	speaks := w.chance(60)
	w.play(4, func() []move { return w.disturbances(speaks) })
	w.askAndExpectAnswer()

	w.startProgram()
	w.play(2, w.programMoves)
	w.respondAndExpectAnswer()
	return w, ""
}

// play lets the work be disturbed for a while and then settle, several times over.
func (w *world) play(rounds int, disturbances func() []move) {
	for range rounds {
		for range 10 + w.IntN(60) {
			w.pick(append(w.progress(), disturbances()...))
		}
		w.settle()
	}
}

// progress is the work under way, any of which could be the next to move.
func (w *world) progress() []move { return append(w.actorMoves(), w.voiceMoves()...) }

func (w *world) disturbances(speaks bool) []move {
	moves := append(w.textMoves(speaks), move{1, w.crash})
	if speaks {
		moves = append(moves, w.callerMoves()...)
	}
	return moves
}

// settle lets all work finish undisturbed.
func (w *world) settle() {
	for steps := 0; ; steps++ {
		w.require(steps < 5000, "the work never ends")
		if moves := w.progress(); len(moves) > 0 {
			w.pick(moves)
		} else if !w.wakeRelay() {
			break
		}
	}
	w.log("-- settled")
	w.checkSettled()
}

func (w *world) pick(moves []move) {
	total := 0
	for _, m := range moves {
		total += m.weight
	}
	n := w.IntN(total)
	for _, m := range moves {
		if n -= m.weight; n < 0 {
			w.now = w.now.Add(time.Millisecond)
			m.make()
			return
		}
	}
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

// token returns a word that is used nowhere else, so it can be traced.
func (w *world) token(kind string) string {
	w.serial++
	return fmt.Sprintf("%s%dq", kind, w.serial)
}

func (w *world) log(format string, args ...any) {
	if w.transcript != nil {
		fmt.Fprintf(w.transcript, format+"\n", args...)
	}
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		panic(brokenPromise(fmt.Sprintf(format, args...)))
	}
}

// shift removes and returns the head of a queue.
func shift[T any](queue *[]T) T {
	head := (*queue)[0]
	*queue = (*queue)[1:]
	return head
}

//go:build linux

package chaos

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestKillsLoseNoAnswerAndRepeatNoWrite(t *testing.T) {
	t.Parallel()
	w, crowd := newWorld(t), newCrowd(2)
	s := w.serve()
	for round := range *kills {
		shift := crowd.start(t, s)
		if round%4 != 3 { // the others die while they recover from the last
			shift.goesOn()
		}
		time.Sleep(rand.N(20 * time.Millisecond)) // to spread the kills over the steps of a turn
		shift.stopping.Store(true)
		s.Kill()
		for _, err := range shift.stop() {
			if _, answered := errors.AsType[refusal](err); answered {
				t.Errorf("round %d: %v", round, err)
			}
		}
		s.Restart()
	}
	crowd.start(t, s).endsWell()
	w.audit(s, crowd)

	var answered int
	for _, c := range crowd {
		answered += len(c.answered)
	}
	t.Logf("%d kills; %d jobs were answered, and %d more were written and cut off", *kills, answered, len(w.ran())-answered)
}

func TestAFullDiskIsNamedAndHeals(t *testing.T) {
	t.Parallel()
	w, crowd := newWorld(t), newCrowd(1)
	crowd = crowd[:len(crowd)-1] // the front door stores nothing
	door := newCrowd(1)[len(crowd):]
	s := w.serve()
	bystanders := door.start(t, s)
	for range 3 {
		shift := crowd.start(t, s)
		shift.goesOn()
		log, err := filepath.Glob(filepath.Join(s.DataDir, "*-wal"))
		harness.Equal(t, "error", err, nil)
		info, err := os.Stat(log[0])
		harness.Equal(t, "error", err, nil)
		// A write that crosses the limit is torn, as on a real disk. The log
		// starts over at 4 MB, and so would not reach a limit past that.
		s.Limit(unix.RLIMIT_FSIZE, uint64(min(info.Size(), 3<<20)+rand.Int64N(100_000)))
		await.Until(t, "the disk to fill", func() bool { return len(shift.errors) > 0 })
		s.Limit(unix.RLIMIT_FSIZE, 0)
		await.Until(t, "every caller to be refused", func() bool { return len(shift.errors) == len(crowd) })
		for _, err := range shift.stop() {
			if !strings.Contains(err.Error(), "the store is unavailable") {
				t.Errorf("the cause is not named: %v", err)
			}
		}
		bystanders.goesOn()
		s.Limit(unix.RLIMIT_FSIZE, unix.RLIM_INFINITY)
	}
	crowd.start(t, s).endsWell()
	bystanders.endsWell()
	s.Kill()
	s.Restart()
	w.audit(s, append(crowd, door...))
}

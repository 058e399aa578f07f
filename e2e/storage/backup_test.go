package storage

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestABackupUnderLoadIsAStoreAsOfOneMoment(t *testing.T) {
	t.Parallel()
	d := newDesk(t).serve() // with a generated key, which the backup must bring along
	var conversations []*harness.Conversation
	for range 8 {
		conversations = append(conversations, d.Converse(harness.AppKey))
	}
	var history []string // of each of them
	round := func() {
		text := fmt.Sprint("turn ", len(history)/2+1)
		var turns []*harness.Pending
		for _, c := range conversations {
			turns = append(turns, c.Begin(text))
		}
		d.Converse(harness.AppKey).Do("DELETE /api/conversations/current", "").Is(204)
		for _, turn := range turns {
			turn.Wait().Answers(text)
		}
		history = append(history, "user: "+text, "assistant: "+text)
	}
	round()
	round()

	before, dir := len(history), filepath.Join(t.TempDir(), "monday")
	backup := harness.Start(t, harness.Command(t, "store", "backup", dir, "--config", d.ConfigPath))
	for len(history) < 2000 && !backup.Exited() {
		round()
	}
	harness.Equal(t, "the exit code", backup.Wait(), 0)
	round()

	d.Stop()
	must(t, os.RemoveAll(d.DataDir))
	must(t, os.Rename(dir, d.DataDir))
	d.Restart()
	var lengths []int
	for _, c := range conversations {
		restored := c.History()
		harness.Equal(t, "the restored history", restored, history[:len(restored)])
		lengths = append(lengths, len(restored))
		c.Say("On").Answers("On")
	}
	if least, most := slices.Min(lengths), slices.Max(lengths); least < before || most-least > 2 || most == len(history) {
		t.Errorf("histories of %v lines are not of one moment between lines %d and %d", lengths, before, len(history)-2)
	}
}

func TestABackupAfterACrashHasEverything(t *testing.T) {
	t.Parallel()
	d := newDesk(t).serve()
	r, dir := d.fill(), filepath.Join(t.TempDir(), "monday")
	d.store(0, []string{dataIn(d.DataDir)}, "backup", dir+"/")
	for _, name := range []string{"", "vocero.db", "secret_key"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		harness.Equal(t, "others' permissions on "+info.Name(), info.Mode().Perm()&0o077, 0)
	}
	d.serve(dataIn(dir)).goOn(r)
}

// A large store takes long to copy. A reader that stays stands in for that.
func TestALongBackupFailsNoDeletion(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "limits: {passivate_after_s: 0.1}").serve()
	kept, deleted := d.Converse(harness.AppKey), d.Converse(harness.AppKey)
	deleted.Say("Hello").Answers("Hello")
	db, err := sql.Open("sqlite", filepath.Join(d.DataDir, "vocero.db"))
	must(t, err)
	defer db.Close()
	reader, err := db.Query(`SELECT id FROM conversations`)
	must(t, err)
	harness.Equal(t, "the reader has begun", reader.Next(), true)

	deleted.Do("DELETE /api/conversations/current", "").Is(204)
	kept.Say("Hello").Answers("Hello")
	d.Restart()
	deleted.Do(current, "").Is(401)

	must(t, reader.Err())
	must(t, reader.Close())
	must(t, db.Close())
	await.Until(t, "the deleted conversation to leave the files", func() bool {
		log, _ := os.ReadFile(filepath.Join(d.DataDir, "vocero.db-wal"))
		database, err := os.ReadFile(filepath.Join(d.DataDir, "vocero.db"))
		must(t, err)
		return !strings.Contains(string(log)+string(database), deleted.ID)
	})
}

func TestABackupThatFailsSaysWhyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	d, data, backups := newDesk(t, secretKey), t.TempDir(), t.TempDir()
	refused := func(config, to, cause string) {
		t.Helper()
		harness.Contains(t, "the error", d.store(1, []string{config}, "backup", to), cause)
		left, err := os.ReadDir(backups)
		must(t, err)
		harness.Equal(t, "what was left", len(left), 0)
	}
	monday := filepath.Join(backups, "monday")
	refused(dataIn(data), monday, "data_dir has no store")
	refused("store: {url: 'postgres://127.0.0.1/vocero'}", monday, "pg_dump")
	must(t, os.WriteFile(filepath.Join(data, "vocero.db"), []byte(strings.Repeat("damaged ", 1000)), 0o600))
	refused(dataIn(data), monday, "not a database")
	refused(dataIn(data), backups, "exists")
}

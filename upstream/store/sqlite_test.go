package store

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

const testKey = "0123456789abcdef0123456789abcdef"

func openIn(t testing.TB, dir string) *sqlStore {
	t.Helper()
	s, err := OpenSQLite(t.Context(), dir, testKey)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s.(*sqlStore)
}

func wantMention(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	testContract(t, func(t *testing.T) func() Store {
		dir := filepath.Join(t.TempDir(), "odd #%41 name")
		return func() Store { return openIn(t, dir) }
	})
}

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := openIn(t, dir)
	_, err := OpenSQLite(t.Context(), dir, testKey)
	wantMention(t, err, dir+" is in use")
	must(t, s.Close())

	_, err = OpenSQLite(t.Context(), dir, "another key")
	wantMention(t, err, "another secret_key")

	s = openIn(t, dir)
	_, err = s.writer.db.(*sqlite).writes.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	must(t, err)
	must(t, s.Close())
	_, err = OpenSQLite(t.Context(), dir, testKey)
	wantMention(t, err, "a newer vocerod")
}

func TestTokenOpensOnlyForItsConversation(t *testing.T) {
	t.Parallel()
	s := openIn(t, t.TempDir())
	begin(t, s, "a")
	begin(t, s, "b")
	_, err := s.writer.db.(*sqlite).writes.Exec(`UPDATE conversations SET token = (SELECT token FROM conversations WHERE id = 'a')`)
	must(t, err)
	_, err = s.Find(t.Context(), "b")
	wantMention(t, err, "open the caller's token")
}

// contents returns all the bytes in dir's files.
func contents(t *testing.T, dir string) []byte {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var all []byte
	for _, entry := range entries {
		if name := entry.Name(); name == lockFile || strings.HasSuffix(name, "-shm") { // Windows locks these
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		all = append(all, data...)
	}
	return all
}

func TestFilesHoldNothingReadable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := openIn(t, dir)
	must(t, <-appending(s, "a", begin(t, s, "a"), said("my diagnosis")))
	for _, text := range []string{"my diagnosis", "Alice", "token-of-alice"} {
		if bytes.Contains(contents(t, dir), []byte(text)) {
			t.Errorf("the files hold %q", text)
		}
	}

	erases := func(query string, erase func() error) {
		t.Helper()
		sealed, err := s.column[[]byte](t.Context(), query)
		must(t, err)
		equal(t, bytes.Contains(contents(t, dir), sealed[0]), true)
		must(t, erase())
		equal(t, bytes.Contains(contents(t, dir), sealed[0]), false)
	}
	erases(`SELECT token FROM conversations`, func() error { return s.Revoke(t.Context(), "a") })
	erases(`SELECT records FROM journal`, func() error { return s.Delete(t.Context(), "a") })
}

func TestSecretKeyAndModes(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	first, err := SecretKey(dir)
	must(t, err)
	again, err := SecretKey(dir)
	must(t, err)
	equal(t, again, first)

	s := openIn(t, dir)
	begin(t, s, "a")
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range append(paths, dir) {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	must(t, s.Close())

	must(t, os.WriteFile(filepath.Join(dir, keyFile), nil, 0o600))
	_, err = SecretKey(dir)
	wantMention(t, err, "fewer than 32")
}

func BenchmarkAppend(b *testing.B) {
	s := openIn(b, b.TempDir())
	records := said(strings.Repeat("x", 300))
	const writersPerCPU = 16
	for i := range writersPerCPU * runtime.GOMAXPROCS(0) {
		begin(b, s, strconv.Itoa(i+1))
	}
	var next atomic.Int64
	b.SetParallelism(writersPerCPU)
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		id := strconv.FormatInt(next.Add(1), 10)
		for pb.Next() {
			if err := <-appending(s, id, 1, records); err != nil {
				b.Error(err)
			}
		}
	})
}

package store

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vocerod/vocerod/messages"
)

// testContract holds a backend to the [Store] interface. newStore makes an empty
// store and returns a function that opens it, again after each Close.
func testContract(t *testing.T, newStore func(*testing.T) func() Store) {
	for name, test := range map[string]func(*testing.T, func() Store){
		"survives reopening":            testReopen,
		"fences earlier owners":         testFencing,
		"assigns one host at a time":    testAssign,
		"keeps each journal in order":   testOrder,
		"fails only the write at fault": testFailureIsAlone,
		"does not find odd ids":         testOddIDs,
		"revokes and deletes":           testErasing,
		"finds the unused":              testUnused,
		"finishes writes on close":      testClose,
		"chains responses":              testResponses,
		"reads the end of a long chain": testLongChain,
		"expires a chain from its end":  testResponseExpiry,
		"spends an approval once":       testApprovals,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newStore(t))
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func conversation(id string) messages.Conversation {
	return messages.Conversation{
		ID: id,
		Caller: messages.Caller{
			Principal: messages.Principal{Source: messages.SourceLogin, Tenant: "acme", ID: "alice"},
			Name:      "Alice", Roles: []messages.Role{messages.RoleUser}, Token: "token-of-alice",
		},
		Proofs: []messages.Proof{{1}, {2}},
		UsedAt: time.UnixMilli(1000),
	}
}

func said(texts ...string) []messages.Record {
	var records []messages.Record
	for _, text := range texts {
		records = append(records, messages.Record{Append: &messages.Message{Author: messages.User, Text: text}})
	}
	return records
}

// begin creates and claims a conversation.
func begin(t testing.TB, s Store, id string) Epoch {
	t.Helper()
	must(t, s.Create(t.Context(), conversation(id)))
	epoch, _ := claim(t, s, id)
	return epoch
}

func claim(t testing.TB, s Store, id string) (Epoch, []messages.Record) {
	t.Helper()
	epoch, records, err := s.Claim(t.Context(), id)
	must(t, err)
	return epoch, records
}

func appending(s Store, id string, owner Epoch, records []messages.Record) <-chan error {
	result := make(chan error, 1)
	s.Append(id, owner, records, func(err error) { result <- err })
	return result
}

func testReopen(t *testing.T, open func() Store) {
	s := open()
	must(t, s.Create(t.Context(), conversation("a")))
	first := begin(t, s, "b")
	records := append(said("nul \x00 and é"), messages.Record{Rewind: new(0)})
	must(t, <-appending(s, "b", first, records))
	must(t, s.Close())

	s = open()
	must(t, s.Ping(t.Context()))
	found, err := s.Find(t.Context(), "a")
	must(t, err)
	equal(t, found, conversation("a"))
	second, journal := claim(t, s, "b")
	equal(t, journal, records)
	equal(t, second > first, true)
}

func testFencing(t *testing.T, open func() Store) {
	s := open()
	old := begin(t, s, "a")
	early := appending(s, "a", old, said("early"))
	owner, journal := claim(t, s, "a")
	must(t, <-early)
	equal(t, journal, said("early"))

	wantErr(t, <-appending(s, "a", old, said("late")), ErrFenced)
	wantErr(t, <-appending(s, "unknown", owner, said("lost")), ErrFenced)
	must(t, <-appending(s, "a", owner, said("new")))
	_, journal = claim(t, s, "a")
	equal(t, journal, said("early", "new"))
}

func testOrder(t *testing.T, open func() Store) {
	s := open()
	var wg sync.WaitGroup
	var texts []string
	for i := range 100 {
		texts = append(texts, strconv.Itoa(i))
	}
	for i := range 8 {
		id := strconv.Itoa(i)
		owner := begin(t, s, id)
		wg.Go(func() {
			for _, text := range texts {
				appending(s, id, owner, said(text))
			}
		})
	}
	wg.Wait()
	for i := range 8 {
		_, journal := claim(t, s, strconv.Itoa(i))
		equal(t, journal, said(texts...))
	}
}

func testFailureIsAlone(t *testing.T, open func() Store) {
	s := open()
	owner := begin(t, s, "a")
	var want []string
	for round := range 10 {
		for i := range 20 { // enough to share a commit with what follows
			want = append(want, fmt.Sprint(round, i))
			appending(s, "a", owner, said(fmt.Sprint(round, i)))
		}
		if s.Create(t.Context(), conversation("a")) == nil {
			t.Fatal("an id was taken twice")
		}
	}
	_, journal := claim(t, s, "a")
	equal(t, journal, said(want...))
}

func testOddIDs(t *testing.T, open func() Store) {
	s := open()
	for _, id := range []string{"nul\x00", "broken\xff", "' OR ''='"} {
		_, err := s.Find(t.Context(), id)
		wantErr(t, err, ErrNotFound)
		_, _, err = s.Chain(t.Context(), messages.Principal{}, id)
		wantErr(t, err, ErrNotFound)
		wantErr(t, s.DeleteResponse(t.Context(), messages.Principal{}, id), ErrNotFound)
	}
}

func testErasing(t *testing.T, open func() Store) {
	s, ctx := open(), t.Context()
	owner := begin(t, s, "a")
	begin(t, s, "kept")
	must(t, <-appending(s, "a", owner, said("hello")))

	must(t, s.Revoke(ctx, "a"))
	found, err := s.Find(ctx, "a")
	must(t, err)
	equal(t, found.Caller.Token, "")
	equal(t, found.Proofs, nil)

	must(t, s.Delete(ctx, "a", "unknown"))
	_, err = s.Find(ctx, "a")
	wantErr(t, err, ErrNotFound)
	_, _, err = s.Claim(ctx, "a")
	wantErr(t, err, ErrNotFound)
	wantErr(t, <-appending(s, "a", owner, said("late")), ErrFenced)
	found, err = s.Find(ctx, "kept")
	must(t, err)
	equal(t, found.Caller, conversation("kept").Caller)
}

func testUnused(t *testing.T, open func() Store) {
	s, ctx := open(), t.Context()
	begin(t, s, "claimed")
	for _, id := range []string{"old", "older", "touched"} {
		must(t, s.Create(ctx, conversation(id)))
	}
	s.Touch("old", time.UnixMilli(2000))
	s.Touch("touched", time.UnixMilli(9000))
	s.Touch("touched", time.UnixMilli(3000))
	for limit, want := range map[int][]string{1: {"older"}, 10: {"older", "old"}} {
		ids, err := s.UnusedSince(ctx, time.UnixMilli(5000), limit)
		must(t, err)
		equal(t, ids, want)
	}
}

func testClose(t *testing.T, open func() Store) {
	s := open()
	owner := begin(t, s, "a")
	accepted := appending(s, "a", owner, said("accepted"))
	must(t, s.Close())
	must(t, <-accepted)
	equal(t, <-appending(s, "a", owner, said("refused")) != nil, true)
	equal(t, s.Ping(t.Context()) != nil, true)

	_, journal := claim(t, open(), "a")
	equal(t, journal, said("accepted"))
}

func testAssign(t *testing.T, open func() Store) {
	s, ctx := open(), t.Context()
	must(t, s.Create(ctx, conversation("c")))
	owner, _, err := s.Claim(ctx, "c")
	must(t, err)
	before, err := s.Find(ctx, "c")
	must(t, err)

	must(t, s.Assign(ctx, "c", owner, "first"))
	wantErr(t, s.Assign(ctx, "c", owner, "second"), ErrFenced)
	appended := make(chan error, 1)
	s.Append("c", owner, []messages.Record{{Rewind: new(0)}}, func(err error) { appended <- err })
	wantErr(t, <-appended, ErrFenced)

	after, err := s.Find(ctx, "c")
	must(t, err)
	before.Host, before.Epoch = "first", int64(owner)+1
	equal(t, after, before)
}

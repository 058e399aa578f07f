package store

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vocerod/vocerod/messages"
)

var (
	alice = messages.Principal{Source: messages.SourceKey, Tenant: "acme", ID: "alice"}
	other = messages.Principal{Source: messages.SourceJWT, Tenant: "acme", ID: "alice"}
)

// put stores a response that says its own id.
func put(t *testing.T, s Store, id, previous string) {
	t.Helper()
	stored := make(chan error, 1)
	link := Link{Messages: []*messages.Message{{Text: id}}}
	s.PutResponse(alice, Response{id, previous, link, []byte("body"), []byte("input")}, func(err error) { stored <- err })
	must(t, <-stored)
}

func chainOf(t *testing.T, s Store, id string) (ids string) {
	t.Helper()
	links, whole, err := s.Chain(t.Context(), alice, id)
	must(t, err)
	equal(t, whole, true)
	for _, link := range links {
		ids += link.Messages[0].Text
	}
	return ids
}

func testResponses(t *testing.T, open func() Store) {
	s := open()
	put(t, s, "a", "")
	put(t, s, "b", "a")
	put(t, s, "c", "b")
	put(t, s, "d", "a")
	equal(t, chainOf(t, s, "c")+" "+chainOf(t, s, "d"), "abc ad")
	found, err := s.FindResponse(t.Context(), alice, "b")
	must(t, err)
	equal(t, found, Response{ID: "b", Previous: "a", Body: []byte("body"), Input: []byte("input")})

	_, _, err = s.Chain(t.Context(), other, "b")
	wantErr(t, err, ErrNotFound)
	wantErr(t, s.DeleteResponse(t.Context(), other, "b"), ErrNotFound)

	must(t, s.DeleteResponse(t.Context(), alice, "b"))
	put(t, s, "b", "a") // as a call that ends late does
	_, err = s.FindResponse(t.Context(), alice, "b")
	wantErr(t, err, ErrNotFound)
	equal(t, chainOf(t, s, "c"), "ac")
}

func testLongChain(t *testing.T, open func() Store) {
	s := open()
	previous := ""
	for i := range MaxChainLinks {
		s.PutResponse(alice, Response{ID: strconv.Itoa(i), Previous: previous}, func(error) {})
		previous = strconv.Itoa(i)
	}
	put(t, s, "last", previous)
	links, whole, err := s.Chain(t.Context(), alice, "last")
	must(t, err)
	equal(t, []any{len(links), links[len(links)-1].Messages[0].Text, whole}, []any{MaxChainLinks, "last", false})
}

func testResponseExpiry(t *testing.T, open func() Store) {
	s := open()
	put(t, s, "a", "")
	put(t, s, "x", "")
	put(t, s, "y", "x")
	cutoff := time.Now().Add(time.Millisecond)
	time.Sleep(time.Until(cutoff)) // the store counts in milliseconds
	put(t, s, "b", "a")

	must(t, s.ExpireResponses(t.Context(), cutoff))
	equal(t, chainOf(t, s, "b"), "ab")
	_, err := s.FindResponse(t.Context(), alice, "x")
	wantErr(t, err, ErrNotFound)
}

func testApprovals(t *testing.T, open func() Store) {
	s := open()
	live := Approval{messages.Proof{1}, "reports", "pay", time.Now().Add(time.Hour).Truncate(time.Millisecond)}
	expired := Approval{Digest: messages.Proof{2}, Expires: time.Now()}
	must(t, s.Grant(t.Context(), live, expired))
	_, err := s.Spend(t.Context(), expired.Digest)
	wantErr(t, err, ErrNotFound)

	var spent atomic.Int32
	var spenders sync.WaitGroup
	for range 16 {
		spenders.Go(func() {
			if got, err := s.Spend(t.Context(), live.Digest); err == nil {
				equal(t, got, live)
				spent.Add(1)
			}
		})
	}
	spenders.Wait()
	equal(t, spent.Load(), 1)
}

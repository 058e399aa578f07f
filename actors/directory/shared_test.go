package directory

import (
	"context"
	"errors"
	"testing"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// A silentHost is a cluster whose store is sound and whose host never answers.
// The request's time runs out during the second reading of the store.
type silentHost struct {
	store.Store
	Peers
	readings int
	timeOut  func()
}

func (s *silentHost) Find(ctx context.Context, id string) (messages.Conversation, error) {
	if s.readings++; s.readings == 2 {
		s.timeOut()
	}
	return messages.Conversation{ID: id, Host: "silent"}, ctx.Err()
}

func (*silentHost) Self() string    { return "self" }
func (*silentHost) Has(string) bool { return true }

func (*silentHost) Enter(context.Context, string, Ticket) (Remote, error) {
	return nil, ErrUnreachable
}

func TestASilentHostIsNotTakenForAFailedStore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cluster := &silentHost{timeOut: cancel}
	d := New(&conversation.Runtime{}, cluster)
	d.Share(cluster)
	if _, err := d.Inspect(ctx, "a"); !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v, want %v", err, ErrUnreachable)
	}
}

// As in a rolling restart, when the others have yet to hear that it has left.
func TestAMemberWithoutItsStoreLeavesAConversationToAnother(t *testing.T) {
	s, err := store.OpenSQLite(t.Context(), t.TempDir(), "key")
	if err == nil {
		err = s.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := New(&conversation.Runtime{}, s).Adopt(t.Context(), Ticket{ID: "a"}, "self"); !errors.Is(err, ErrAbsent) {
		t.Errorf("got %v, want %v", err, ErrAbsent)
	}
}

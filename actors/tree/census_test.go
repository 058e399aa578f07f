package tree

import (
	"fmt"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"
)

// spawn starts an actor that runs each func that it is sent.
func spawn(t *Tree, id string) *Node {
	return t.Spawn(Spec{Kind: Conversation, ID: id}, func(*Node) actor.Actor {
		return actor.ReceiveFunc(func(ctx actor.Context) {
			if run, ok := ctx.Message().(func()); ok {
				run()
			}
		})
	})
}

func TestTheRecordIsReadWhileAnActorIsStuck(t *testing.T) {
	tree := New(zerolog.Nop())
	spawn(tree, "idle")
	node := spawn(tree, "stuck")
	entered, release := make(chan struct{}), make(chan struct{})
	node.Send(func() { panic("on purpose") })
	node.Send(func() {
		node.Publish(Status{State: "saving", Busy: true})
		close(entered)
		<-release
	})
	<-entered
	node.Send("one")
	node.Send("two")

	rows, _, err := tree.List(Query{View: Busy, Limit: 10})
	if err != nil || len(rows) != 1 || rows[0].ID != "stuck" || rows[0].Mailbox != 2 || rows[0].Restarts != 1 {
		t.Errorf("got %+v, %v; want the stuck actor, with 2 messages and 1 restart", rows, err)
	}

	close(release)
	node.Closing("finished")
	node.Stop()
	<-node.Stopped()
	if counts, busy := tree.Counts(); counts[Conversation] != 1 || busy != 0 {
		t.Errorf("got %v and %d busy, want 1 conversation and none busy", counts, busy)
	}
	if rows, _, _ = tree.List(Query{View: Ended, Limit: 10}); len(rows) != 1 || rows[0].CloseReason != "finished" {
		t.Errorf("got %+v, want one actor that finished", rows)
	}
}

func BenchmarkPage(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			tree := New(zerolog.Nop())
			for i := range size {
				spawn(tree, fmt.Sprint(i))
			}
			_, middle, _ := tree.List(Query{Limit: size / 2})
			for b.Loop() {
				tree.Counts()
				if rows, _, _ := tree.List(Query{Limit: 100, Cursor: middle}); len(rows) != 100 {
					b.Fatalf("got %d rows", len(rows))
				}
			}
		})
	}
}

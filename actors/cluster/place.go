package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/vocerod/vocerod/actors/directory"
)

const (
	kind = "conversation"
	// placeTimeout is short, because the member that was drawn may be dead and
	// another draw is always safe.
	placeTimeout = time.Second
	adoptTimeout = 5 * time.Second
)

// Place implements [directory.Peers]. It activates the conversation's virtual
// actor, whose member becomes the host.
func (c *Cluster) Place(ctx context.Context, t directory.Ticket, draw int) error {
	if err := c.Ready(); err != nil {
		return err // who is alive is unknown, and the host that seems gone may not be
	}
	ctx, cancel := context.WithTimeout(ctx, placeTimeout)
	defer cancel()
	placed := make(reply[verdict], 1)
	go func() { // a lookup takes no context
		defer placed.lost()
		pid := c.proto.Get(fmt.Sprint(draw, "-", t.ID), kind)
		if pid == nil || ctx.Err() != nil {
			return
		}
		var v verdict
		if result, _ := c.system.Root.RequestFuture(pid, pack(t), placeTimeout).Result(); unpack(result, &v) {
			placed <- v
		}
	}()
	v, err := placed.await(ctx)
	if err != nil {
		return err
	}
	return v.err()
}

// activation is a conversation's virtual actor. It has its member adopt the
// conversation, and ends. Proto.Actor stops an activation whenever a change of
// members moves its identity, so nothing that must last may depend on one.
func (c *Cluster) activation(ctx actor.Context) {
	if _, started := ctx.Message().(*actor.Started); started {
		self := ctx.Self() // whoever looked it up may give up, or die
		time.AfterFunc(placeTimeout, func() { c.system.Root.Poison(self) })
	}
	var t directory.Ticket
	if !unpack(ctx.Message(), &t) {
		return
	}
	err := directory.ErrAbsent
	if c.Ready() == nil {
		adopting, cancel := context.WithTimeout(context.Background(), adoptTimeout)
		defer cancel()
		err = c.directory.Adopt(adopting, t, c.Self())
	}
	ctx.Respond(pack(verdictOf(err)))
	ctx.Poison(ctx.Self())
}

// pack puts a value in the one protobuf type that members send each other: a
// process crashes on a type that it does not know.
func pack(value any) *wrapperspb.BytesValue {
	data, _ := json.Marshal(value) // tickets and verdicts always encode
	return wrapperspb.Bytes(data)
}

func unpack(message, into any) bool {
	packed, is := message.(*wrapperspb.BytesValue)
	return is && json.Unmarshal(packed.Value, into) == nil
}

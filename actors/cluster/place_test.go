package cluster

import (
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/vocerod/vocerod/e2e/await"
)

func TestAnActivationThatGetsNoTicketEnds(t *testing.T) {
	t.Parallel()
	c := &Cluster{system: actor.NewActorSystem()}
	pid := c.system.Root.Spawn(actor.PropsFromFunc(c.activation))
	await.Until(t, "the activation to end", func() bool {
		_, alive := c.system.ProcessRegistry.GetLocal(pid.Id)
		return !alive
	})
}

package cluster

import (
	"context"
	"slices"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/messages"
)

// Self returns this member's address.
func (c *Cluster) Self() string { return c.system.Address() }

// Members returns the address of every member, sorted.
func (c *Cluster) Members() []string { return *c.members.Load() }

// Has implements [directory.Peers].
func (c *Cluster) Has(member string) bool { return slices.Contains(c.Members(), member) }

// Enter implements [directory.Peers].
func (c *Cluster) Enter(ctx context.Context, member string, t directory.Ticket) (directory.Remote, error) {
	return visit(ctx, c.mesh.dial(member), t)
}

// An Answerer answers the questions that members ask each other. The types of
// both must be registered; see [Register].
type Answerer func(ctx context.Context, question any) (any, error)

// Ask has a member's [Answerer] answer a question. The member may be this one.
func (c *Cluster) Ask(ctx context.Context, member string, q any) (any, error) {
	if member == c.Self() {
		return c.answerer(ctx, q)
	}
	s, answered := c.mesh.dial(member), make(reply[answer], 1)
	if !s.attach(answered) {
		return nil, directory.ErrUnreachable
	}
	defer s.detach()
	s.send(question{q})
	a, err := answered.await(ctx)
	if a.Fault != nil {
		return nil, a.Fault
	}
	return a.Body, err
}

// accept takes the first frame of a stream that a peer has opened.
func (c *Cluster) accept(s stream, body any) {
	switch b := body.(type) {
	case enter:
		admit(c.directory, s, b)
	case question:
		go func() {
			body, err := c.answerer(c.belonging, b.Body)
			if err != nil {
				s.send(answer{Fault: messages.AsFault(err)})
				return
			}
			s.send(answer{Body: body})
		}()
	}
}

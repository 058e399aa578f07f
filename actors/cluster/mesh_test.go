package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/messages"
)

// A recorder is an end that keeps what it is told.
type recorder struct {
	texts  []string
	isLost bool
}

func (r *recorder) receive(body any) { r.texts = append(r.texts, body.(messages.Delta).Text) }
func (r *recorder) lost()            { r.isLost = true }

type parcel struct {
	from, to string
	envelope []byte
}

// A pair is two meshes and the envelopes between them.
type pair struct {
	meshes   map[string]*mesh
	inFlight []parcel
	near     stream
	nearEnd  recorder
	farEnd   *recorder // nil until the stream has been accepted
}

func newPair() *pair {
	p := &pair{meshes: map[string]*mesh{}}
	for _, name := range []string{"near", "far"} {
		post := func(to string, envelope []byte) { p.inFlight = append(p.inFlight, parcel{name, to, envelope}) }
		p.meshes[name] = newMesh(post, func(s stream, body any) {
			p.farEnd = &recorder{}
			s.attach(p.farEnd)
			p.farEnd.receive(body)
		}, zerolog.Nop())
	}
	p.near = p.meshes["near"].dial("far")
	p.near.attach(&p.nearEnd)
	return p
}

// beat lets n heartbeats pass, delivering all that is in flight unless cut.
func (p *pair) beat(n int, cut bool) {
	for range n {
		p.meshes["near"].beat()
		p.meshes["far"].beat()
		for ; len(p.inFlight) > 0; p.inFlight = p.inFlight[1:] {
			if next := p.inFlight[0]; !cut {
				p.meshes[next.to].deliver(next.from, next.envelope)
			}
		}
	}
}

func TestALinkDeliversInOrderOrTellsBothEnds(t *testing.T) {
	for seed := range uint64(200) {
		random, p := rand.New(rand.NewPCG(seed, 0)), newPair()
		var sent []string
		for i := range 2 + random.IntN(6) {
			sent = append(sent, fmt.Sprint(i, "\xff", strings.Repeat("x", random.IntN(4)/3*random.IntN(3*maxChunk))))
			p.near.send(messages.Delta{Text: sent[i]})
		}
		harm, i := seed%3, random.IntN(len(p.inFlight)-1)
		switch harm {
		case 1:
			p.inFlight = slices.Delete(p.inFlight, i+random.IntN(2), i+2) // perhaps the last, which only a heartbeat shows
		case 2:
			p.inFlight[i], p.inFlight[i+1] = p.inFlight[i+1], p.inFlight[i]
		}
		p.beat(2*maxSilence, false)

		var got []string
		if p.farEnd != nil {
			got = p.farEnd.texts
		}
		switch {
		case len(got) > len(sent) || !slices.Equal(got, sent[:len(got)]):
			t.Fatalf("seed %d: what arrived is not the start of what was sent", seed)
		case harm == 0 && (len(got) < len(sent) || p.nearEnd.isLost || p.farEnd.isLost):
			t.Fatalf("seed %d: a sound link failed", seed)
		case harm != 0 && (!p.nearEnd.isLost || (p.farEnd != nil && !p.farEnd.isLost)):
			t.Fatalf("seed %d: an end has not heard of the loss", seed)
		}
	}
}

func TestASilentLinkClosesAndAnotherIsDialed(t *testing.T) {
	p := newPair()
	p.near.send(messages.Delta{Text: "first"})
	p.beat(1, false)
	p.beat(maxSilence+1, true)
	if !p.nearEnd.isLost || !p.farEnd.isLost || p.near.attach(&recorder{}) {
		t.Fatal("the link outlived the silence")
	}
	p.meshes["near"].dial("far").send(messages.Delta{Text: "second"})
	p.beat(1, false)
	if !slices.Equal(p.farEnd.texts, []string{"second"}) {
		t.Errorf("the new link delivered %q", p.farEnd.texts)
	}
}

package node

import (
	"context"
	"math/rand/v2"
	"time"

	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
)

const (
	answered = "probe.answered"
	silent   = "probe.silent"
	// travelTime is allowed for a question and its answer between two nodes.
	travelTime = time.Second
)

// Probe has the node that question names ping a connection, and reports whether
// the peer answered. A node that says nothing has no peer that could (RLY-19).
func (n *Node) Probe(ctx context.Context, question store.Note) (alive bool, err error) {
	answer := make(chan bool, 1)
	question.N = rand.Int64()
	n.probes.Store(question.N, answer)
	defer n.probes.Delete(question.N)
	if err := n.DB.Notify(ctx, question); err != nil {
		return false, err
	}
	select {
	case alive = <-answer:
	case <-time.After(n.Config.Terminal.HostDuplicateProbeTimeout + travelTime):
	case <-ctx.Done():
	}
	return alive, ctx.Err()
}

func (n *Node) onAnswer(note store.Note) {
	if note.Kind == answered || note.Kind == silent {
		if answer, ok := n.probes.LoadAndDelete(note.N); ok {
			answer.(chan bool) <- note.Kind == answered
		}
	}
}

// AnswerProbes serves the questions of one kind. find returns nil for a
// connection that is not here.
func (n *Node) AnswerProbes(kind string, find func(store.Note) *relay.Conn) {
	n.DB.Subscribe(func(question store.Note) {
		if question.Kind != kind || question.Node != n.ID {
			return
		}
		go func() {
			answer := store.Note{Kind: silent, N: question.N}
			if c := find(question); c != nil && !c.Closing() && c.Probe(n.Config.Terminal.HostDuplicateProbeTimeout) {
				answer.Kind = answered
			}
			n.Warn("answer a probe", n.DB.Notify(n.life, answer))
		}()
	})
}

package node

import (
	"context"
	"math/rand/v2"
	"time"

	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/relay"
)

// travelTime is allowed for a question and its answer between two nodes.
const travelTime = time.Second

// Probe has the node that question names ping a connection, and reports whether
// the peer answered. A node that says nothing has no peer that could (RLY-19).
func (n *Node) Probe(ctx context.Context, question bus.Note) (alive bool, err error) {
	answer := make(chan bool, 1)
	question.N = rand.Int64()
	n.probes.Store(question.N, answer)
	defer n.probes.Delete(question.N)
	if err := n.bus.PublishNow(ctx, n.db, question); err != nil {
		return false, err
	}
	select {
	case alive = <-answer:
	case <-time.After(n.cfg.Terminal.HostDuplicateProbeTimeout + travelTime):
	case <-ctx.Done():
	}
	return alive, ctx.Err()
}

func (n *Node) onAnswer(note bus.Note) {
	if answer, ok := n.probes.LoadAndDelete(note.N); ok {
		answer.(chan bool) <- note.Topic == bus.ProbeAnswered
	}
}

// AnswerProbes serves the questions of one topic. find returns nil for a
// connection that is not here.
func (n *Node) AnswerProbes(topic bus.Topic, find func(bus.Note) *relay.Conn) {
	n.bus.Subscribe(topic, func(question bus.Note) {
		if question.Node != n.ID {
			return
		}
		go func() {
			answer := bus.Note{Topic: bus.ProbeSilent, N: question.N}
			if c := find(question); c != nil && !c.Closing() && c.Probe(n.cfg.Terminal.HostDuplicateProbeTimeout) {
				answer.Topic = bus.ProbeAnswered
			}
			n.LogFailure("answer a probe", n.bus.PublishNow(n.ctx, n.db, answer))
		}()
	})
}

// Package bus carries notes between the parts of a node and, through
// PostgreSQL's NOTIFY, between nodes. A note says which rows to read again. It
// holds IDs only, and may be lost: a sweep makes up for that.
package bus

import (
	"context"
	"sync"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// A Topic is what a note is about. Nodes of different releases share these words.
type Topic string

// The topics.
const (
	Resync          Topic = "resync"       // other notes may have been lost
	HostChanged     Topic = "host"         // Host
	SessionChanged  Topic = "session"      // Session on Host, now at version N
	GrantExpires    Topic = "expiry"       // at N, in microseconds
	KeysChanged     Topic = "keys"         // the signing keys
	LockChanged     Topic = "lock"         // the log of the lock
	ApprovalDecided Topic = "approval"     // any one
	ProbeHost       Topic = "probe.host"   // Node is to ping Host, and to answer with the same N
	ProbeStream     Topic = "probe.stream" // likewise, the device of Session
	ProbeAnswered   Topic = "probe.answered"
	ProbeSilent     Topic = "probe.silent"
)

// A Note is one message. Its Topic says which members count.
type Note struct {
	Topic   Topic       `json:"kind"`
	Node    protocol.ID `json:"node,omitzero"`
	Host    protocol.ID `json:"host,omitzero"`
	Session protocol.ID `json:"session,omitzero"`
	N       int64       `json:"n,omitzero"`
}

type envelope struct {
	Sender string `json:"node"`
	Note   Note   `json:"note"`
}

// A Bus is one node's end.
type Bus struct {
	// Close stops listening to the other nodes.
	Close func()

	sender      string // tells this node's notes from the others'; empty if there can be none
	mu          sync.RWMutex
	subscribers map[Topic][]func(Note)
}

// Subscribe has receive called for a topic's notes from any node, this one
// included. It may be called from several goroutines, and must not block.
func (b *Bus) Subscribe(topic Topic, receive func(Note)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers[topic] = append(b.subscribers[topic], receive)
}

// Publish sends n to every node if tx commits.
func (b *Bus) Publish(tx *store.Tx, n Note) {
	tx.BeforeCommit(func(ctx context.Context) error { return b.notify(ctx, tx, n) })
	tx.AfterCommit(func() { b.deliver(n) })
}

// PublishNow sends n to every node, outside a transaction.
func (b *Bus) PublishNow(ctx context.Context, db *store.DB, n Note) error {
	b.deliver(n)
	return b.notify(ctx, db, n)
}

func (b *Bus) notify(ctx context.Context, q store.Querier, n Note) (err error) {
	if b.sender != "" {
		_, err = q.Exec(ctx, `SELECT pg_notify('`+channel+`', $1)`, store.JSON(envelope{b.sender, n}))
	}
	return err
}

func (b *Bus) deliver(n Note) {
	b.mu.RLock()
	subscribers := b.subscribers[n.Topic]
	b.mu.RUnlock()
	for _, receive := range subscribers {
		receive(n)
	}
}

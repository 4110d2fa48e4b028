package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"bothy.example/terminal/reference/internal/server/store"
)

const (
	channel       = "bothy"
	relistenDelay = 250 * time.Millisecond
	quietLimit    = 10 * time.Second // after which the connection is checked
	echoLimit     = 4 * time.Second
)

// Open returns once no note can be missed, and then listens until Close.
func Open(ctx context.Context, o store.Options) (*Bus, error) {
	b := &Bus{Close: func() {}, subscribers: map[Topic][]func(Note){}}
	if o.URL == "" { // an SQLite file has one node
		return b, nil
	}
	conn, err := store.Dial(ctx, o, `LISTEN `+channel)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	if err := echo(ctx, o, conn); err != nil {
		conn.Close(ctx)
		return nil, fmt.Errorf("the database's notifications do not arrive; a connection pooler has to run in session mode: %w", err)
	}
	var listener sync.WaitGroup
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	b.sender, b.Close = rand.Text(), func() { stop(); listener.Wait() }
	listener.Go(func() {
		for conn != nil {
			if err := b.receive(ctx, conn); ctx.Err() == nil {
				o.Log.Warn("lost the database's notifications; reconnecting", "error", err)
			}
			if conn = relisten(ctx, o); conn != nil {
				o.Log.Info("receiving the database's notifications again")
				b.deliver(Note{Topic: Resync})
			}
		}
	})
	return b, nil
}

// echo fails behind a pooler that lends a connection for one transaction only.
func echo(ctx context.Context, o store.Options, listener *pgx.Conn) error {
	sender, err := store.Dial(ctx, o, `NOTIFY `+channel)
	if err != nil {
		return err
	}
	sender.Close(ctx)
	ctx, cancel := context.WithTimeout(ctx, echoLimit)
	defer cancel()
	_, err = listener.WaitForNotification(ctx)
	return err
}

// relisten returns nil only when ctx has ended.
func relisten(ctx context.Context, o store.Options) *pgx.Conn {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(relistenDelay):
		}
		if conn, err := store.Dial(ctx, o, `LISTEN `+channel); err == nil {
			return conn
		}
	}
}

func (b *Bus) receive(ctx context.Context, conn *pgx.Conn) error {
	defer conn.Close(ctx)
	for {
		wait, cancel := context.WithTimeout(ctx, quietLimit)
		n, err := conn.WaitForNotification(wait)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) { // a dead connection is silent too, and so is a former primary
			wait, cancel = context.WithTimeout(ctx, quietLimit)
			err = pgconn.ValidateConnectTargetSessionAttrsReadWrite(wait, conn.PgConn())
			cancel()
		}
		if err != nil {
			return err
		}
		var e envelope
		if n != nil && json.Unmarshal([]byte(n.Payload), &e) == nil && e.Sender != b.sender {
			b.deliver(e.Note)
		}
	}
}

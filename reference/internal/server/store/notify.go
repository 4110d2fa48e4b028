package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"bothy.example/terminal/reference/protocol"
)

const (
	channel       = "bothy"
	relistenDelay = 250 * time.Millisecond
	listenerProbe = 10 * time.Second
)

// Resync is the Kind of a note which says that others may have been lost.
const Resync = "resync"

// A Note tells the nodes to look at the database. It holds IDs only, and may be lost.
type Note struct {
	Kind    string      `json:"kind"`
	Node    protocol.ID `json:"node,omitzero"` // the one that is to act, if only one is
	Host    protocol.ID `json:"host,omitzero"`
	Session protocol.ID `json:"session,omitzero"`
	N       int64       `json:"n,omitzero"`
}

type envelope struct {
	Node string `json:"node"`
	Note Note   `json:"note"`
}

// Subscribe has receive called for each note from any node, this one included.
// It may be called from several goroutines, and must not block.
func (db *DB) Subscribe(receive func(Note)) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.subscribers = append(db.subscribers, receive)
}

// Notify sends n to every node's subscribers now.
func (db *DB) Notify(ctx context.Context, n Note) error {
	db.deliver(n)
	return db.publish(ctx, db, n)
}

func (db *DB) deliver(n Note) {
	db.mu.RLock()
	subscribers := db.subscribers
	db.mu.RUnlock()
	for _, receive := range subscribers {
		receive(n)
	}
}

func (db *DB) publish(ctx context.Context, q Querier, notes ...Note) error {
	if db.dialect.notify == "" {
		return nil
	}
	for _, n := range notes {
		if _, err := q.Exec(ctx, db.dialect.notify, JSON(envelope{db.node, n})); err != nil {
			return err
		}
	}
	return nil
}

// startListening returns once no note can be missed, and then listens until Close.
func (db *DB) startListening(ctx context.Context, o Options) error {
	if db.dialect.notify == "" || o.onlyReads {
		return nil
	}
	config, err := postgresConfig(o)
	if err != nil {
		return err
	}
	conn, err := listen(ctx, config)
	if err != nil {
		return classify(err)
	}
	if err := db.hearItself(ctx, conn); err != nil {
		conn.Close(ctx)
		return err
	}
	ctx, db.stop = context.WithCancel(context.WithoutCancel(ctx))
	db.listener.Go(func() {
		for conn != nil {
			if err := db.receive(ctx, conn); ctx.Err() == nil {
				o.Log.Warn("lost the database's notifications; reconnecting", "error", err)
			}
			if conn = relisten(ctx, config); conn != nil {
				o.Log.Info("receiving the database's notifications again")
				db.deliver(Note{Kind: Resync})
			}
		}
	})
	return nil
}

// hearItself fails behind a pooler that lends a connection for one transaction only.
func (db *DB) hearItself(ctx context.Context, conn *pgx.Conn) error {
	if _, err := db.writer.ExecContext(ctx, db.dialect.notify, ""); err != nil {
		return classify(err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if _, err := conn.WaitForNotification(ctx); err != nil {
		return fmt.Errorf("its notifications do not arrive; a connection pooler has to run in session mode: %w", err)
	}
	return nil
}

func listen(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// relisten returns nil only when ctx has ended.
func relisten(ctx context.Context, config *pgx.ConnConfig) *pgx.Conn {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(relistenDelay):
		}
		if conn, err := listen(ctx, config); err == nil {
			return conn
		}
	}
}

func (db *DB) receive(ctx context.Context, conn *pgx.Conn) error {
	defer conn.Close(ctx)
	for {
		wait, cancel := context.WithTimeout(ctx, listenerProbe)
		n, err := conn.WaitForNotification(wait)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) { // a dead connection is silent too, and so is a former primary
			wait, cancel = context.WithTimeout(ctx, listenerProbe)
			err = pgconn.ValidateConnectTargetSessionAttrsReadWrite(wait, conn.PgConn())
			cancel()
		}
		if err != nil {
			return err
		}
		var e envelope
		if n != nil && json.Unmarshal([]byte(n.Payload), &e) == nil && e.Node != db.node {
			db.deliver(e.Note)
		}
	}
}

package manager

import (
	"context"
	"fmt"
	"io"
	"time"
)

// A Presence is what the service manager knows of the service.
type Presence string

// The answers to [OpPresence].
const (
	Present Presence = "present"
	Awaited Presence = "awaited" // it went without ending its sessions, and the time for its successor runs
	Absent  Presence = "absent"
)

// Pulse is how often a service speaks while it attends. An open connection would not show that it lives:
// a killed process keeps its descriptors while a thread waits for a pipe's lock, which a session can hold.
const Pulse = 2 * time.Second

// What it says.
const (
	Starting = "starting"
	Started  = "started"  // it has logged in, or found the server out of reach
	Farewell = "farewell" // it has ended all its sessions
)

// Presence asks whether a service is in charge of the sessions. A manager that does not say has none.
func (Client) Presence(ctx context.Context) Presence {
	if answer, err := ask(ctx, OpPresence, ""); err == nil {
		return Presence(answer)
	}
	return Absent
}

// Attend shows the service manager that this process is in charge of the sessions,
// by speaking on a connection (SUR-8). It passes on that started is closed. After leave the manager expects no successor.
func (Client) Attend(started <-chan struct{}) (leave func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			attend(ctx, started)
			select { // the manager may have been replaced
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}()
	return func() { cancel(); <-done }
}

func attend(ctx context.Context, started <-chan struct{}) {
	conn, err := request(ctx, OpAttend, "")
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { fmt.Fprintln(conn, Farewell); conn.Close() })()
	over := make(chan struct{})
	defer close(over)
	go func() {
		for word := Starting; ; fmt.Fprintln(conn, word) {
			select {
			case <-started:
				word, started = Started, nil
			case <-time.After(Pulse):
			case <-over:
				return
			}
		}
	}()
	_, _ = io.Copy(io.Discard, conn)
}

package bus_test

import (
	"errors"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/bus"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/internal/server/store/storetest"
	"bothy.example/terminal/reference/protocol"
)

func TestNotesReachEachNodeOnceAndAnOutageIsMadeUpFor(t *testing.T) {
	t.Parallel()
	o := storetest.Postgres(t)
	db := storetest.Open(t, o)
	join := func() (b *bus.Bus, expect func(bus.Note)) {
		b, received := must.Get(bus.Open(t.Context(), o)), make(chan bus.Note, 100)
		t.Cleanup(b.Close)
		for _, topic := range []bus.Topic{bus.SessionChanged, bus.KeysChanged, bus.Resync} {
			b.Subscribe(topic, func(n bus.Note) { received <- n })
		}
		return b, func(want bus.Note) {
			t.Helper()
			select {
			case got := <-received:
				Equal(t, "the note", got, want)
			case <-time.After(testkit.Patience):
				t.Fatalf("no note %+v", want)
			}
		}
	}
	here, local := join()
	there, remote := join()
	publish := func(n bus.Note, outcome error) error {
		return db.Write(t.Context(), func(tx *store.Tx) error { here.Publish(tx, n); return outcome })
	}
	first, second := bus.Note{Topic: bus.SessionChanged, Host: protocol.NewID(), Session: protocol.NewID(), N: 3}, bus.Note{Topic: bus.KeysChanged}
	Equal(t, "a rollback, which sends nothing", publish(second, errors.ErrUnsupported), errors.ErrUnsupported)
	OK(t, publish(first, nil))
	remote(first)
	OK(t, there.PublishNow(t.Context(), db, second))
	local(first)
	local(second) // and not the first again
	remote(second)

	testkit.PostgresOutage(t, o.URL)()
	remote(bus.Note{Topic: bus.Resync})
	testkit.Eventually(t, "a write", func() bool { return publish(first, nil) == nil })
	remote(first)
}

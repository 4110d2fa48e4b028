package tty

import (
	"bytes"
	"context"
	"io"
	"sync"
)

// A direct takes input on the goroutine that has read it, or reports that it takes no more. Nil takes none.
type direct func(keys []byte) (taken bool)

// Keys returns the next input, or [io.EOF]. It serves one caller at a time. A
// read of the input cannot be cancelled, so one goroutine does it for good.
func (t *Terminal) Keys(ctx context.Context) ([]byte, error) {
	if keys := t.unread; len(keys) > 0 {
		t.unread = nil
		return keys, nil
	}
	keys, err := t.next(ctx)
	if err == nil {
		t.direct <- nil
	}
	return keys, err
}

// Forward passes the input to take, which must not keep it, until ctx or the
// input ends. Unlike [Terminal.Keys], it wakes no second thread for each key.
func (t *Terminal) Forward(ctx context.Context, take func(keys []byte)) {
	if keys := t.unread; len(keys) > 0 {
		t.unread = nil
		take(keys)
	}
	var taking sync.Mutex
	for ctx.Err() == nil {
		keys, err := t.next(ctx)
		if err != nil {
			break
		}
		take(keys)
		t.direct <- func(keys []byte) bool {
			taking.Lock()
			defer taking.Unlock()
			if ctx.Err() != nil {
				return false
			}
			take(keys)
			return true
		}
		select {
		case <-ctx.Done():
		case <-t.ended:
		}
	}
	taking.Lock() // waits for a take that is under way
	defer taking.Unlock()
}

// next returns input, which the caller must answer on t.direct.
func (t *Terminal) next(ctx context.Context) ([]byte, error) {
	t.reading.Do(func() {
		t.keys, t.direct, t.ended = make(chan []byte), make(chan direct, 1), make(chan struct{})
		go t.pump()
	})
	select {
	case keys := <-t.keys:
		return keys, nil
	case <-t.ended:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *Terminal) pump() {
	defer close(t.ended)
	buffer := make([]byte, 32<<10)
	var take direct
	for {
		n, err := t.In.Read(buffer)
		if n > 0 && (take == nil || !take(buffer[:n])) {
			t.keys <- bytes.Clone(buffer[:n])
			take = <-t.direct
		}
		if err != nil {
			return
		}
	}
}

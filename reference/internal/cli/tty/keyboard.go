package tty

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// CtrlC is the key that a terminal in its usual mode turns into SIGINT.
	CtrlC = 0x03
	// MaxWaiting bounds the input that waits in memory. The rest waits in the terminal.
	MaxWaiting = 16 << 20
	// PasteSize is more than fingers give in one read.
	PasteSize = 256
	// PasteGap is longer than the usual pause within a paste.
	PasteGap = 200 * time.Millisecond
	// typingGap is a pause after which a person has stopped typing.
	typingGap    = 2 * time.Second
	longestDrain = 30 * time.Second
	readSize     = 32 << 10
)

// A Keyboard is the one reader of a terminal, which it keeps in raw mode from
// [Terminal.Hold] to [Terminal.Release]. What it has read goes to a prompt that
// was already showing, to the session, or nowhere.
type Keyboard struct {
	// Interrupt ends the command as SIGINT does.
	Interrupt func()

	terminal *Terminal
	restore  func()

	taking sync.Mutex // held across a take, which keeps the keys in order

	mu      sync.Mutex
	changed sync.Cond
	take    func(keys []byte) // nil until the first attachment
	asking  bool
	waiting bytes.Buffer // for the prompt, or else for the first attachment
	busy    bool         // a take is under way, so more input may be queued
	last    time.Time    // of the latest key that answered no prompt
	pasted  time.Time
	ended   bool
}

// Hold takes over the keyboard, if a person types the input.
func (t *Terminal) Hold(interrupt func()) error {
	if !t.Interactive() {
		return nil
	}
	restoreInput, err := makeRaw(t.In)
	if err != nil {
		return err
	}
	restoreOutput := rawOutput(t.Out)
	k := &Keyboard{Interrupt: interrupt, terminal: t, restore: sync.OnceFunc(func() {
		discardInput(t.In)
		restoreInput()
		restoreOutput()
	})}
	k.changed.L = &k.mu
	t.keyboard.Store(k)
	go k.read(t.In)
	return nil
}

// Keyboard returns nil unless the keyboard is held.
func (t *Terminal) Keyboard() *Keyboard { return t.keyboard.Load() }

// Release gives the terminal back once the keyboard is still, so that the
// person's own shell gets no part of a paste or of a half-typed line. After an
// end that the person expected, a short pause will do.
func (t *Terminal) Release(expected bool) {
	k := t.Keyboard()
	if k == nil {
		return
	}
	k.Route(func([]byte) {})
	gap := typingGap
	if expected {
		gap = PasteGap
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestDrain)
	defer cancel()
	k.settle(ctx, gap, "bothy: There is no session, so what you type is dropped. Stop typing to get your own shell back.")
	t.ReleaseNow()
}

// ReleaseNow is for a process that has to end at once. Any goroutine may call it.
func (t *Terminal) ReleaseNow() {
	if k := t.Keyboard(); k != nil {
		k.restore()
		t.keyboard.Store(nil)
	}
}

// Route passes the input to take, beginning with what was typed ahead. Take
// runs on the reading goroutine, which spares each key the waking of a second
// thread, and must not keep the keys.
func (k *Keyboard) Route(take func(keys []byte)) {
	k.taking.Lock()
	defer k.taking.Unlock()
	k.mu.Lock()
	ahead := k.waiting.Bytes()
	k.take, k.waiting = take, bytes.Buffer{}
	k.changed.Broadcast()
	k.mu.Unlock()
	for keys := range slices.Chunk(ahead, readSize) { // all of it may be more than can wait
		take(keys)
	}
}

// read runs for good, since a read of the input cannot be cancelled.
func (k *Keyboard) read(in *os.File) {
	keys, buffer := keysOf(in), make([]byte, readSize)
	for {
		n, err := keys.Read(buffer)
		if n > 0 {
			k.deliver(buffer[:n])
		}
		k.mu.Lock()
		for k.waiting.Len() >= MaxWaiting {
			k.changed.Wait()
		}
		k.ended = err != nil
		k.changed.Broadcast()
		k.mu.Unlock()
		if err != nil {
			return
		}
	}
}

func (k *Keyboard) deliver(keys []byte) {
	k.taking.Lock()
	defer k.taking.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	switch take := k.take; {
	case k.asking:
		k.waiting.Write(keys)
		return
	case take != nil:
		k.busy = true
		k.mu.Unlock()
		take(keys)
		k.mu.Lock()
		k.busy = false
	case bytes.IndexByte(keys, CtrlC) >= 0:
		k.Interrupt()
	default:
		k.waiting.Write(keys)
	}
	if k.last = time.Now(); len(keys) >= PasteSize {
		k.pasted = k.last
	}
}

// settle drops what waits, and returns when no key has come for the gap. Keys
// that come meanwhile show a person who is not looking, and who is given advice.
func (k *Keyboard) settle(ctx context.Context, gap time.Duration, advice string) {
	began, advise := time.Now(), sync.OnceFunc(func() { k.terminal.Say("\n%s", advice) })
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		queued := hasInput(k.terminal.In)
		k.mu.Lock()
		k.waiting.Reset()
		k.changed.Broadcast()
		last, busy, ended := k.last, k.busy || time.Since(k.pasted) < typingGap, k.ended
		k.mu.Unlock()
		if last.After(began) {
			gap = typingGap
			advise()
		}
		if queued { // the reading goroutine has yet to note it
			k.mu.Lock()
			k.last = time.Now()
			k.mu.Unlock()
		}
		if ended || !queued && !busy && time.Since(last) >= gap {
			return
		}
	}
}

// answer returns the keys that are typed from when the keyboard is still until done is called.
func (k *Keyboard) answer(ctx context.Context) (keys io.Reader, done func()) {
	advice := "bothy: A question is due, so what you type is dropped. Stop typing to see it."
	if k.terminal.Shared() {
		advice = "bothy: A question is due, and what you type waits for the session. Stop typing to see it."
	}
	k.settle(ctx, typingGap, advice)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.asking = true
	stop := context.AfterFunc(ctx, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.changed.Broadcast()
	})
	return answerReader{ctx, k}, func() {
		stop()
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.asking = false; k.take != nil {
			k.waiting.Reset()
			k.changed.Broadcast()
		}
	}
}

// An answerReader gives the line editor one byte at a time, so that what is
// typed after the answer is left for the first attachment.
type answerReader struct {
	ctx context.Context
	k   *Keyboard
}

func (r answerReader) Read(p []byte) (int, error) {
	r.k.mu.Lock()
	defer r.k.mu.Unlock()
	for r.k.waiting.Len() == 0 && !r.k.ended && r.ctx.Err() == nil {
		r.k.changed.Wait()
	}
	return r.k.waiting.Read(p[:1])
}

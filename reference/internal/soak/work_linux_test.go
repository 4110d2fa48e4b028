package soak

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/screen"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/frame"
)

const workCols, workRows = 100, 80

var workOptions = device.TerminalOptions{
	Options: device.Options{Profile: "shell", Cols: workCols, Rows: workRows},
	OnStatus: func(t *device.Terminal, s device.Status) {
		if s.Hold != device.NoHold { // a slow machine can make input wait. Input in doubt comes with a replay, which fails the test
			t.Release()
		}
	},
}

// open runs a command, and gives take all that it prints. If that must be unbroken, a replay or an early end fails the test.
func (w *workshop) open(person, command string, take func([]byte) error, unbroken bool) *device.Terminal {
	terminal, err := w.server.Person(person).OpenTerminal(w.t.Context(), w.id, workOptions)
	check(w.t, err)
	_, err = fmt.Fprintf(terminal, "printf 'GO%%s' ING; %s\n", command)
	check(w.t, err)
	var reading sync.WaitGroup
	w.t.Cleanup(func() { terminal.Detach(); reading.Wait() })
	reading.Go(func() {
		var before []byte
		o, err := terminal.Next()
		for going := false; err == nil; o, err = terminal.Next() {
			if !going {
				before = append(before, o.Data...)
				_, o.Data, going = bytes.Cut(before, []byte("GOING"))
			}
			if err = take(o.Data); o.Type == frame.ReplayBegin {
				err = errors.New("a replay came")
			}
			if err != nil {
				break
			}
		}
		if unbroken && !errors.Is(err, device.ErrDetached) && !errors.Is(err, io.EOF) {
			w.t.Errorf("%.20s: %v", command, err)
		}
	})
	return terminal
}

// work is three sessions: one prints numbered lines, one echoes random bytes, and one is vi.
type work struct {
	*workshop
	lines, sent, echoed atomic.Int64
	flood               atomic.Bool
	numbered, cat, vi   *device.Terminal
	typed               []string

	mu      sync.Mutex
	heardAt time.Time
	pause   time.Duration
	screen  *screen.Screen
}

func (w *workshop) startWork() *work {
	k := &work{workshop: w, screen: screen.New(workCols, workRows, 0), heardAt: time.Now()}
	var f follower
	k.numbered = w.open(instance.OwnerName, `exec perl -e '$|=1; for (;; select undef, undef, undef, .02) { print "a ", $n++, "\n" for 1..50 }'`, func(p []byte) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.pause, k.heardAt = max(k.pause, time.Since(k.heardAt)), time.Now()
		defer func() { k.lines.Store(int64(f.next)) }()
		return f.take(p)
	}, true)
	k.vi = w.open(instance.OwnerName, `printf '\033c'; exec vim.tiny -u NONE -n notes`, func(p []byte) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.screen.Write(p)
		return nil
	}, true)
	k.startEcho()
	k.awaitScreen("notes")
	k.goOn("the start")
	return k
}

func (k *work) startEcho() {
	keys, echo, raw := rand.NewChaCha8([32]byte{}), rand.NewChaCha8([32]byte{}), make(chan struct{})
	isRaw := sync.OnceFunc(func() { close(raw) })
	k.echoed.Store(-1) // for the dot
	k.cat = k.open(instance.OwnerName, "stty raw -echo; printf .; exec cat", func(p []byte) error {
		if len(p) > 0 && k.echoed.CompareAndSwap(-1, 0) {
			p = p[1:]
			isRaw()
		}
		want := make([]byte, len(p))
		if _, _ = echo.Read(want); !bytes.Equal(p, want) {
			return fmt.Errorf("the echo differs within %d bytes after byte %d", len(p), k.echoed.Load())
		}
		k.echoed.Add(int64(len(p)))
		return nil
	}, true)
	go func() {
		<-raw
		for err := error(nil); err == nil; {
			part := k.nextInput(keys)
			k.sent.Add(int64(len(part)))
			_, err = k.cat.Write(part)
		}
	}()
}

func (k *work) view() screen.View {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.screen.View()
}

func (k *work) await(what string, happened func() bool) {
	k.t.Helper()
	testkit.Eventually(k.t, what, func() bool { return k.t.Failed() || happened() })
	if k.t.Failed() {
		k.t.FailNow()
	}
}

func (k *work) awaitScreen(text string) {
	defer func() {
		if k.t.Failed() {
			k.t.Logf("vi shows %q", k.view().Rows)
		}
	}()
	k.await(text+" in vi", func() bool { return strings.Contains(strings.Join(k.view().Rows, "\n"), text) })
}

// goOn types a line into vi, and waits for all three to show life.
func (k *work) goOn(after string) {
	line := "after " + after + "."
	k.typed = append(k.typed, line)
	_, err := fmt.Fprint(k.vi, "o", line, "\x1b")
	check(k.t, err)
	k.awaitScreen(line)
	lines, sent := k.lines.Load(), k.sent.Load()
	k.await("numbers and echo "+line, func() bool { return k.lines.Load() > lines && k.echoed.Load() > sent })
}

// takePause returns the longest silence of the numbered lines since the last call.
func (k *work) takePause() (pause time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	pause, k.pause = k.pause, 0
	return pause
}

// finish attaches anew, which shows the screen that the last service was left, and saves the file.
func (k *work) finish() {
	for _, terminal := range []*device.Terminal{k.numbered, k.cat, k.vi} {
		terminal.Detach()
	}
	left := k.view()
	vi, err := k.server.Owner().AttachTerminal(k.t.Context(), k.vi.Session.ID, workOptions)
	check(k.t, err)
	defer vi.Detach()
	shown := screen.New(workCols, workRows, 0)
	for o := (device.Output{}); o.Type != frame.ReplayEnd; shown.Write(o.Data) {
		o, err = vi.Next()
		check(k.t, err)
	}
	if got := shown.View(); !reflect.DeepEqual(got.Rows, left.Rows) || got.Modes != left.Modes {
		k.t.Errorf("an attach shows\n%#v\nand the screen was\n%#v", got, left)
	}
	fmt.Fprint(vi, ":wq\r")
	_, err = io.Copy(io.Discard, vi)
	check(k.t, err)
	if saved := k.Sh("cat /home/ann/notes"); saved != strings.Join(k.typed, "\n") {
		k.t.Errorf("vi saved %q", saved)
	}
}

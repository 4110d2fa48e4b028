package e2e

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/servertest"
)

type instance struct {
	*demo.Demo
	t *testing.T
}

// start runs an instance whose sessions run script, with rate limits that no test reaches.
func start(t *testing.T, script string, o demo.Options) instance {
	t.Helper()
	server, hostOptions, limits := o.Server, o.Host, servertest.Config(t).Limits
	var log testkit.Buffer
	o.Command = []string{"/bin/sh", "-c", script}
	o.Server = func(c *config.Config) {
		if c.Limits = limits; server != nil {
			server(c)
		}
	}
	o.Host = func(h *host.Options) {
		if h.Log = slog.New(slog.NewTextHandler(&log, nil)); hostOptions != nil {
			hostOptions(h)
		}
	}
	d, err := demo.Start(t.Context(), o)
	check(t, err)
	t.Cleanup(func() {
		if d.Close(); t.Failed() {
			t.Logf("the host's log:\n%s", log.String())
		}
	})
	return instance{d, t}
}

var check = testkit.Check

// A terminal is an attachment, and what has been read of it.
type terminal struct {
	*device.Attachment
	t      *testing.T
	unread []byte
}

func (i instance) open() *terminal {
	i.t.Helper()
	return i.adopt(i.Client.Open(i.t.Context(), i.HostID, device.Options{Profile: demo.Profile, Cols: 132, Rows: 50}))
}

func (i instance) attach(to *terminal, cols, rows uint16) *terminal {
	i.t.Helper()
	return i.adopt(i.Client.Attach(i.t.Context(), to.Session.ID, device.Options{Cols: cols, Rows: rows, StepUp: true}))
}

func (i instance) adopt(a *device.Attachment, err error) *terminal {
	i.t.Helper()
	check(i.t, err)
	i.t.Cleanup(a.Detach)
	return &terminal{Attachment: a, t: i.t}
}

func (term *terminal) send(text string) {
	term.t.Helper()
	_, err := term.Write([]byte(text))
	check(term.t, err)
}

func (term *terminal) more() error {
	defer time.AfterFunc(testkit.Patience, term.Detach).Stop()
	f, err := term.Next()
	term.unread = append(term.unread, f.Data...)
	return err
}

// until reads past marker, and returns what came before it.
func (term *terminal) until(marker string) string {
	term.t.Helper()
	for {
		if before, after, found := bytes.Cut(term.unread, []byte(marker)); found {
			term.unread = after
			return string(before)
		}
		if err := term.more(); err != nil {
			term.t.Fatalf("waiting for %q: %v; the output ends %q", marker, err, tail(term.unread))
		}
	}
}

// outputUntilExit reads to the exit frame, which must carry code, and pauses after each frame.
func (term *terminal) outputUntilExit(code int, pause time.Duration) string {
	term.t.Helper()
	err := term.more()
	for ; err == nil; err = term.more() {
		time.Sleep(pause)
	}
	if got, exited := term.ExitCode(); !errors.Is(err, io.EOF) || !exited || got != code {
		term.t.Fatalf("ended with %v and the code %d, want %d; the output ends %q", err, got, code, tail(term.unread))
	}
	return string(term.unread)
}

func tail(output []byte) []byte { return output[max(0, len(output)-200):] }

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }

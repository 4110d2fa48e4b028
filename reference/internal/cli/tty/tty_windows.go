package tty

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const controllingTerminal, controllingScreen = "CONIN$", "CONOUT$"

// rawOutput makes the console obey sequences, and keep its column on a line feed as full-screen programs expect.
func rawOutput(out *os.File) (restore func()) {
	var before uint32
	handle := windows.Handle(out.Fd())
	if windows.GetConsoleMode(handle, &before) != nil {
		return func() {}
	}
	_ = windows.SetConsoleMode(handle, before|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING|windows.DISABLE_NEWLINE_AUTO_RETURN)
	return func() { _ = windows.SetConsoleMode(handle, before) }
}

func keysOf(in *os.File) io.Reader {
	return &consoleReader{read: func(units []uint16) (int, error) {
		var n uint32
		err := windows.ReadConsole(windows.Handle(in.Fd()), &units[0], uint32(len(units)), &n, nil)
		return int(n), err
	}}
}

// hasInput cannot tell, since a console queues events that are no input too.
func hasInput(*os.File) bool { return false }

// mayRead cannot tell either, so a question waits for the line that is being typed.
func mayRead(*os.File, int) bool { return true }

func discardInput(in *os.File) { _ = windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) }

// OnResize calls f whenever the window may have changed its size, until ctx ends. Windows has no signal for it.
func (t *Terminal) OnResize(ctx context.Context, f func()) {
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ticks:
			f()
		case <-ctx.Done():
			return
		}
	}
}

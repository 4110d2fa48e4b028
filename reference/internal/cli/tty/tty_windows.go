package tty

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const controllingTerminal = "CONIN$"

func obeySequences(out *os.File) {
	var mode uint32
	if handle := windows.Handle(out.Fd()); windows.GetConsoleMode(handle, &mode) == nil {
		_ = windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}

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

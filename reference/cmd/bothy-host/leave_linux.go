package main

import (
	"os"
	"os/signal"
	"syscall"

	"bothy.example/terminal/reference/internal/host/layout"
)

// leaveOnSignal has SIGUSR2 end the service and no session. It tidies nothing up:
// the sessions are parked at every moment, so an upgrade takes the same way as a crash.
func leaveOnSignal() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR2)
	go func() {
		<-asked
		os.Exit(layout.ExitReplaced)
	}()
}

//go:build unix

package pipe

import (
	"errors"
	"os"
	"syscall"

	"bothy.example/terminal/reference/protocol/frame"
)

var passedOn = map[os.Signal]frame.SignalNumber{
	syscall.SIGHUP: frame.SIGHUP, syscall.SIGINT: frame.SIGINT, syscall.SIGQUIT: frame.SIGQUIT,
	syscall.SIGUSR1: frame.SIGUSR1, syscall.SIGUSR2: frame.SIGUSR2, syscall.SIGTERM: frame.SIGTERM,
}

// readerIsGone counts a reset too, since rsync gives its remote shell sockets.
func readerIsGone(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)
}

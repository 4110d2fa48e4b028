package pipe

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"

	"bothy.example/terminal/reference/protocol/frame"
)

var passedOn = map[os.Signal]frame.SignalNumber{syscall.SIGINT: frame.SIGINT, syscall.SIGTERM: frame.SIGTERM}

func readerIsGone(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

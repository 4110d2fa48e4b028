package tty

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardInput(in *os.File) { _ = unix.IoctlSetInt(int(in.Fd()), unix.TCFLSH, unix.TCIFLUSH) }

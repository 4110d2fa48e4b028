//go:build !linux

package wire

import (
	"errors"
	"net"
	"os"

	"bothy.example/terminal/reference/internal/host/machine"
)

var errUnsupported = errors.New("PTY helpers work on Linux only")

// PeerUID fails: no other platform's peer check has been proved.
func PeerUID(*net.UnixConn) (int, error) { return -1, errUnsupported }

// AskForCredentials fails on this platform.
func AskForCredentials(*net.UnixConn) error { return errUnsupported }

// Resize fails on this platform.
func Resize(*os.File, Size) error { return errUnsupported }

func writeWithCredentials(*net.UnixConn, []byte, []*os.File) (int, error) { return 0, errUnsupported }

func readWithCredentials(*net.UnixConn, []byte) (int, machine.Peer, []*os.File, error) {
	return 0, machine.Peer{UID: -1, PID: -1}, nil, errUnsupported
}

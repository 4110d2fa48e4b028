//go:build !linux

package helper

import (
	"errors"
	"net"
	"os"

	"bothy.example/terminal/reference/internal/host/machine"
)

var errUnsupported = errors.New("PTY helpers work on Linux only")

// PeerUID fails: no other platform's peer check has been proved.
func PeerUID(*net.UnixConn) (int, error) { return -1, errUnsupported }

// DelegatedCgroup returns "": only Linux has cgroups.
func DelegatedCgroup() string { return "" }

func askForCredentials(*net.UnixConn) error { return errUnsupported }
func checkMaster(*os.File) error            { return errUnsupported }
func resize(*os.File, Size) error           { return errUnsupported }
func readNow(uintptr, []byte) (int, error)  { return 0, errUnsupported }
func protect() error                        { return errUnsupported }

func writeWithCredentials(*net.UnixConn, []byte, *os.File) (int, error) { return 0, errUnsupported }

func readWithCredentials(*net.UnixConn, []byte) (int, machine.Peer, []*os.File, error) {
	return 0, machine.Peer{UID: -1, PID: -1}, nil, errUnsupported
}

func spawn(program, Size, string) (*os.File, *os.File, tree, error) {
	return nil, nil, nil, errUnsupported
}

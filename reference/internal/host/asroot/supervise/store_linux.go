package supervise

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/layout"
)

const maxName = 255

// A store holds descriptors from one service to the next, as that of systemd does. It never
// reads them. They are bare numbers, since Go would wake for every byte on a file that it knows.
type store struct {
	mu    sync.Mutex
	names []string
	fds   []int
}

// take acts on a notice that came with these descriptors, and keeps or closes each.
func (s *store) take(notice map[string]string, fds []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := notice["FDNAME"]
	if notice["FDSTOREREMOVE"] == "1" {
		for i := slices.Index(s.names, name); i >= 0; i = slices.Index(s.names, name) {
			drop(s.fds[i])
			s.names, s.fds = slices.Delete(s.names, i, i+1), slices.Delete(s.fds, i, i+1)
		}
	}
	valid := name != "" && len(name) <= maxName && !strings.ContainsAny(name, ":\x00")
	for _, fd := range fds {
		if notice["FDSTORE"] == "1" && valid && len(s.fds) < layout.MaxParked {
			s.names, s.fds = append(s.names, name), append(s.fds, fd)
		} else {
			drop(fd)
		}
	}
}

// start starts cmd with all that the store holds.
func (s *store) start(cmd *exec.Cmd) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, fd := range s.fds {
		passed, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return os.NewSyscallError("fcntl", err)
		}
		f := os.NewFile(uintptr(passed), s.names[i])
		defer f.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	}
	cmd.Env = append(cmd.Env, fmt.Sprint("FDSTORE=", layout.MaxParked), fmt.Sprint("LISTEN_FDS=", len(s.fds)), "LISTEN_FDNAMES="+strings.Join(s.names, ":"))
	return cmd.Start()
}

func (s *store) empty() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, fd := range s.fds {
		drop(fd)
	}
	s.names, s.fds = nil, nil
}

// drop does not wait, since the last close of a pipe takes a lock that a session's program can hold.
func drop(fd int) { go unix.Close(fd) }

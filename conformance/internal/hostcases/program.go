package hostcases

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"bothy.example/terminal/conformance/peer"
)

// ProgramCommand is the runner's hidden command that calls [Program].
const ProgramCommand = "program"

// childProfile is the name under which a program's child reports.
const childProfile = "child"

// floodBlock is the period of peer.Pattern, and fits a frame.
const floodBlock = 251 * 256

// An order tells the program what to do.
type order struct {
	Print    []byte `json:"print,omitempty"`
	Flood    int    `json:"flood,omitempty"` // bytes of floodText, a multiple of floodBlock
	Chatter  bool   `json:"chatter,omitempty"`
	Child    bool   `json:"child,omitempty"`
	Stubborn bool   `json:"stubborn,omitempty"` // ignores SIGHUP and SIGTERM, and outlives its terminal
	Kill     bool   `json:"kill,omitempty"`
	Deaf     *bool  `json:"deaf,omitempty"` // true: reads once more at most; false: goes on
	Exit     *int   `json:"exit,omitempty"`
}

// A sighting is what the program sees. The first says that it runs, and each order is answered by one with Done.
type sighting struct {
	Profile, Dir string
	Cols, Rows   int
	Input        []byte
	Printed      int // of a flood, since the last sighting
	Done         bool
	Env          []string `json:",omitempty"` // in the first
}

// Program is what the host runs in its PTYs. It reports to the runner at address
// and obeys it, so that a case sees PTYs start and end without asking the host.
func Program(address, profile string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	var sending, deaf sync.Mutex
	dir, _ := os.Getwd()
	report := func(s sighting) {
		sending.Lock()
		defer sending.Unlock()
		s.Profile, s.Dir = profile, dir
		s.Cols, s.Rows, _ = term.GetSize(int(os.Stdin.Fd()))
		_ = json.NewEncoder(conn).Encode(s) // if the runner is gone, the next read says so
	}
	if profile == childProfile {
		signal.Ignore(syscall.SIGHUP, syscall.SIGTERM)
		report(sighting{})
	} else {
		if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
			return err
		}
		report(sighting{Env: os.Environ()})
		go watchInput(report, &deaf)
	}
	for orders := json.NewDecoder(conn); ; report(sighting{Done: true}) {
		var o order
		if err := orders.Decode(&o); err != nil {
			return err
		}
		for block := peer.Pattern(min(o.Flood, floodBlock)); o.Flood > 0; o.Flood -= floodBlock {
			if _, err := os.Stdout.WriteString(block); err != nil {
				return err
			}
			report(sighting{Printed: floodBlock})
		}
		if err := o.obey(address, &deaf); err != nil {
			return err
		}
	}
}

func watchInput(report func(sighting), deaf *sync.Mutex) {
	for input := make([]byte, 32<<10); ; {
		n, err := os.Stdin.Read(input)
		if err != nil && signal.Ignored(syscall.SIGTERM) {
			return
		} else if err != nil {
			os.Exit(1)
		}
		deaf.Lock()
		report(sighting{Input: input[:n]})
		deaf.Unlock()
	}
}

func (o order) obey(address string, deaf *sync.Mutex) error {
	if len(o.Print) > 0 {
		if _, err := os.Stdout.Write(o.Print); err != nil {
			return err
		}
	}
	if o.Stubborn {
		signal.Ignore(syscall.SIGHUP, syscall.SIGTERM)
	}
	switch {
	case o.Kill:
		self, err := os.FindProcess(os.Getpid())
		if err != nil {
			return err
		}
		return self.Kill()
	case o.Exit != nil:
		os.Exit(*o.Exit)
	case o.Deaf != nil && *o.Deaf:
		deaf.Lock()
	case o.Deaf != nil:
		deaf.Unlock()
	case o.Chatter:
		go func() {
			for range time.Tick(10 * time.Millisecond) {
				os.Stdout.WriteString(".")
			}
		}()
	case o.Child:
		self, err := os.Executable()
		if err != nil {
			return err
		}
		child := exec.Command(self, ProgramCommand, address, childProfile)
		ownSession(child)
		return child.Start()
	}
	return nil
}

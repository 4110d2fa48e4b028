// Package parked keeps sessions where they outlive the service (spec/28). Each has a [Journal] in a
// file that exists in memory only. The service manager holds that file and the session's PTY, by
// the protocol of systemd's file descriptor store, and passes both to the next service.
package parked

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
)

// The names under which a journal's own descriptors are parked.
const (
	fileRole     = "j"
	stageOutRole = "r"
	stageInRole  = "w"
)

// A Store is the service manager's file descriptor store.
type Store struct {
	socket    string
	last      atomic.Uint64 // of the journals' names
	inherited map[string]map[string]*os.File
}

// Inherit takes what the service manager has passed on. It returns nil if that manager keeps nothing.
// It must come before any program is started, which would get the descriptors too.
func Inherit() *Store {
	s := &Store{socket: os.Getenv("NOTIFY_SOCKET"), inherited: map[string]map[string]*os.File{}}
	count, _ := strconv.Atoi(os.Getenv("LISTEN_FDS"))
	names := strings.Split(os.Getenv("LISTEN_FDNAMES"), ":")
	for i, full := range names[:max(0, min(count, len(names)))] {
		name, role, _ := strings.Cut(full, ".")
		if s.inherited[name] == nil {
			s.inherited[name] = map[string]*os.File{}
		}
		s.inherited[name][role] = inherit(3+i, full)
		number, _ := strconv.ParseUint(name, 36, 64)
		s.last.Store(max(s.last.Load(), number))
	}
	if room, _ := strconv.Atoi(os.Getenv("FDSTORE")); room <= 0 || s.socket == "" {
		return nil
	}
	return s
}

// Journals returns those that the last service left, once. It drops the ones that it cannot read, and says why.
func (s *Store) Journals() (journals []*Journal, err error) {
	for name, files := range s.inherited {
		j := newJournal(s, name, files)
		if problem := j.load(); problem != nil {
			j.Close()
			err = errors.Join(err, problem)
		} else {
			journals = append(journals, j)
		}
	}
	s.inherited = nil
	return journals, err
}

// Park begins the journal of a session, and parks it with the session's descriptors, which stay the caller's.
func (s *Store) Park(held map[string]*os.File) (*Journal, error) {
	files, err := newFiles()
	if err != nil {
		return nil, err
	}
	j := newJournal(s, strconv.FormatUint(s.last.Add(1), 36), files) // short, since all names share one environment variable
	for role := range held {
		j.heldRoles = append(j.heldRoles, role)
	}
	for _, group := range []map[string]*os.File{held, files} {
		for role, f := range group {
			// Without FDPOLL=0, systemd would drop a PTY whose program has ended, with its last output.
			if err := notify(s.socket, fmt.Sprintf("FDSTORE=1\nFDPOLL=0\nFDNAME=%s.%s", j.name, role), f); err != nil {
				j.Close()
				return nil, fmt.Errorf("parking a descriptor: %w", err)
			}
		}
	}
	return j, nil
}

// remove has no error to return: the next service finds that the session has ended, and tries again.
func (s *Store) remove(name string, roles ...string) {
	for _, role := range roles {
		_ = notify(s.socket, fmt.Sprintf("FDSTOREREMOVE=1\nFDNAME=%s.%s", name, role), nil)
	}
}

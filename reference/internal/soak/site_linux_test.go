package soak

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/protocol"
)

// A site is a server, a host, and a device with two terminals on it. No timer or limit differs from the default.
type site struct {
	*instance.Instance
	t                    *testing.T
	deviceWire, hostWire wire
	hostID               protocol.ID
	seats                [2]*seat
	resumptions          atomic.Int64 // attaches that have taken effect on the host
	questions            int          // faults after which the person was asked about held input
}

func newSite(t *testing.T) *site {
	deviceDoor, hostDoor := testkit.FreeAddress(t), testkit.FreeAddress(t)
	var o instance.Options
	o.Set("server.log_level", "info")
	o.Set("server.public_url", "http://"+deviceDoor)
	s := &site{Instance: instance.Start(t, o), t: t}
	s.deviceWire.serve(t, deviceDoor, s.Settings["server.listen"])
	s.hostWire.serve(t, hostDoor, s.Settings["server.listen"])
	folder := t.TempDir()
	s.runHost("http://"+hostDoor, folder)

	passphrase := folder + "/passphrase"
	check(t, os.WriteFile(passphrase, []byte("correct horse"), 0o600))
	bothy := func(args ...string) *exec.Cmd {
		cmd := exec.Command(testkit.Binary(t, "reference/cmd/bothy"), args...)
		cmd.Env = append(os.Environ(), "TERM=xterm", "BOTHY_HOME="+folder+"/home", "BOTHY_PASSPHRASE_FILE="+passphrase)
		return cmd
	}
	if out, err := bothy("enrol", s.URL, s.Invite(s.Owner().ID).Code).CombinedOutput(); err != nil {
		t.Fatalf("enrolling: %v\n%s", err, out)
	}
	for n := range s.seats {
		s.seats[n] = takeSeat(t, bothy("open", s.hostID.String(), "--profile", "counting"), folder)
	}
	check(t, os.Remove(passphrase)) // no resumption may need a step-up
	return s
}

// runHost runs the service in this process, since the adapter shortens its pauses.
func (s *site) runHost(server, folder string) {
	t := s.t
	var log testkit.Buffer
	o := host.Options{Config: config.Default(), Log: slog.New(slog.NewTextHandler(&log, nil))}
	o.Config.StateDir, o.Config.SessionUsers = folder+"/host", []string{instance.OwnerName}
	o.Config.Profiles = []config.Profile{{Name: "counting", Kind: protocol.KindCommand, Command: []string{"/usr/bin/perl", "-e", counting, folder}}}
	o.Observe = func(_ protocol.ID, e lifecycle.Event, state lifecycle.State) {
		if e.Kind == lifecycle.Attach && state.Conn == e.Conn {
			s.resumptions.Add(1)
		}
	}
	var err error
	s.hostID, err = addHost(t.Context(), s.Instance, map[protocol.ID]string{s.Owner().ID: instance.OwnerName}, s.Owner().ID, func(code string) (string, error) {
		return host.Pair(t.Context(), host.PairOptions{Config: o.Config, ServerURL: server, Code: code})
	})
	check(t, err)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- solo.Run(ctx, o) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil || t.Failed() {
			text := log.String()
			t.Errorf("the host ended with %v, and logged:\n%s", err, text[max(0, len(text)-4000):])
		}
	})
	awaitHosts(t, s.Instance, 1)
}

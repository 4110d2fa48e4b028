package modeltest

import (
	"errors"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

// systemStep is a step of System.tla.
type systemStep struct{ Do, Device string }

func TestSystemCounterexamples(t *testing.T) {
	eachCounterexample(t, "System", map[string]func(*testing.T, []systemStep){
		"system-late-pty":  latePTYStartsAndEnds, // AUZ-19, WSC-24
		"system-first-use": onlyAPinNotices,      // DEV-22
		"without-pin":      onlyAPinNotices,      // DEV-23
	}, func(t *testing.T, steps []systemStep, run func(*testing.T, []systemStep)) { run(t, steps) })
}

// The host's part, which sees nothing of the revocation until session.close comes.
func latePTYStartsAndEnds(t *testing.T, steps []systemStep) {
	n := newNetwork(t)
	for _, s := range steps {
		switch s.Do {
		case "Grant":
			n.issue(handshakeStep{Jti: 1, Sid: 1, Exp: 1, Aud: "h1", S: "h1", Sub: "alice", Osu: "u1", Att: token.Open})
		case "Shake":
			n.wantAnswer(n.tokens[0], admitted)
			n.take(handshakeStep{Do: "DeviceFinish", Jti: 1, Channel: "f1.1"})
			n.take(handshakeStep{Do: "DeviceSend", Jti: 1})
		case "Start":
			n.take(handshakeStep{Do: "HostReceive", Channel: "f1.1", Frame: frameName{"f1.1", "e1", 0}})
		}
	}
	c := n.channel("f1.1")
	if !c.running {
		t.Fatal("no PTY has started")
	}
	c.host.end(1)
	if _, closed := c.host.read(c.socket); closed == "" {
		t.Error("the PTY is still attached after session.close")
	}
}

// onePin is the store of a device that knows at most one host.
type onePin struct{ kept device.Pin }

func (p *onePin) Pin(protocol.ID) (device.Pin, bool, error) {
	return p.kept, p.kept != device.Pin{}, nil
}

func (p *onePin) SetPin(_ protocol.ID, pin device.Pin) error {
	p.kept = pin
	return nil
}

// A device is offered a key that it has never seen. In the model, d1 has pinned another one, and d2 has no pin.
func onlyAPinNotices(t *testing.T, steps []systemStep) {
	r, pins, pinned := newRecorder(t, limit), &onePin{}, steps[0].Device == "d1"
	if pinned {
		pins.kept.NoisePublicKey = noiseKey("first key").Public()
	}
	r.connected()
	check(t, r.alice.StepUp(t.Context(), r.alice.StepUpKey))
	terminal, err := r.alice.With(func(c *device.Config) { c.Pins = pins }).Open(t.Context(), r.host, device.Options{Profile: "shell", Cols: 80, Rows: 24})
	if _, warned := errors.AsType[*device.KeyChange](err); warned != pinned {
		t.Fatalf("with a pin: %t, the device says %v", pinned, err)
	}
	if !pinned {
		must.Get(terminal, err).Detach()
	}
	if taken := pins.kept.NoisePublicKey == r.fetchHost().NoisePublicKey; taken == pinned {
		t.Errorf("with a pin: %t, the device has pinned the offered key: %t", pinned, taken)
	}
}

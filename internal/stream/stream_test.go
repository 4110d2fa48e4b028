package stream_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

func attached(t *testing.T, window, capacity int) *link {
	l := newLink(t, window, capacity)
	l.reconnect()
	l.exchange()
	return l
}

// RES-3, RES-5, RES-7, RES-9, RES-10, RES-11, RES-12, RES-14, RES-24
func TestEachByteArrivesOnceWhereverTheLinkIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		window := rapid.IntRange(1, 40).Draw(t, "window")
		l := newLink(t, window, rapid.IntRange(1, 60).Draw(t, "capacity"))
		l.reconnect()
		l.hostReceives() // there is no PTY before the first start
		var written []byte
		bytesOf := rapid.SliceOfN(rapid.Byte(), 1, 30)
		t.Repeat(map[string]func(*rapid.T){
			"type": func(t *rapid.T) {
				p := bytesOf.Draw(t, "keys")
				written = append(written, p[:l.device.Write(p, l.now)]...)
			},
			"print":           func(t *rapid.T) { l.print(bytesOf.Draw(t, "output")) },
			"device sends":    func(*rapid.T) { l.deviceSends() },
			"host sends":      func(*rapid.T) { l.hostSends() },
			"device receives": func(*rapid.T) { l.deviceReceives() },
			"host receives":   func(*rapid.T) { l.hostReceives() },
			"exchange":        func(*rapid.T) { l.exchange() },
			"program reads":   func(t *rapid.T) { l.programReads(rapid.IntRange(1, 20).Draw(t, "n")) },
			"reader takes":    func(t *rapid.T) { l.readerTakes(rapid.IntRange(1, 20).Draw(t, "n")) },
			"cut":             func(*rapid.T) { l.reconnect() },
			"wait":            func(*rapid.T) { l.now = l.now.Add(time.Second / 4); l.device.Release(l.now) },
			"": func(t *rapid.T) {
				if !bytes.HasPrefix(written, l.typed) || !bytes.HasPrefix(l.printed, l.shown) || len(l.queued) > window {
					t.Fatalf("typed %x of %x, shown %x of %x, %d queued", l.typed, written, l.shown, l.printed, len(l.queued))
				}
			},
		})
		l.settle()
		l.host.Exit(3)
		l.reconnect()
		l.settle()
		if !bytes.Equal(written, l.typed) || !bytes.Equal(l.printed, l.shown) || l.replays > 0 || l.exit == nil || *l.exit != 3 {
			t.Fatalf("typed %x of %x, shown %x of %x, %d replays, exit %v", l.typed, written, l.shown, l.printed, l.replays, l.exit)
		}
	})
}

// RES-10, RES-11
func TestAProgramWaitsForALostDeviceOnlySoLong(t *testing.T) {
	l := attached(t, 100, 4)
	l.cut()
	if n := l.print([]byte("abcdef")); n != 4 || !l.host.RoomDue(l.now).Equal(l.now.Add(stream.OutputHold)) {
		t.Fatalf("printed %d bytes into a scrollback of 4", n)
	}
	l.now = l.now.Add(stream.OutputHold)
	l.print([]byte("ef"))
	l.reconnect()
	l.settle()
	l.print([]byte("g"))
	l.settle()
	l.reconnect()
	l.settle()
	if l.want("shown", l.shown, "cdefg"); l.replays != 1 {
		t.Errorf("%d replays, want 1", l.replays)
	}
}

// RES-7
func TestAReplayThatIsCutShortIsAskedForAgain(t *testing.T) {
	l := attached(t, 100, 100)
	l.print([]byte("abcdef"))
	l.device = stream.NewDevice(false, 2, stream.InputBound)
	l.reconnect()
	l.exchange()
	l.reconnect()
	l.settle()
	if l.want("shown", l.shown, "abcdef"); l.replays != 2 {
		t.Errorf("%d replays, want 2", l.replays)
	}
}

// RES-8, RES-12, RES-17
func TestInputOfOneDeviceIsNeverCompletedByAnothers(t *testing.T) {
	l := attached(t, 100, 100)
	first, firstID := l.device, l.id
	l.write("rm -rf ")
	l.exchange()
	l.write("build")
	l.deviceSends()
	l.cut()
	l.write("\r")

	l.device, l.id = stream.NewDevice(false, 100, 100), protocol.NewID()
	l.reconnect()
	l.write("ls ")
	l.settle()

	l.cut()
	l.device, l.id = first, firstID
	l.reconnect()
	l.hostReceives() // its resumed is lost, which must not hide the other's turn
	l.reconnect()
	l.settle()
	if l.want("typed", l.typed, "ls "); first.Hold() != stream.InDoubt || first.Waiting() != 1 {
		t.Fatalf("hold %d, with %d bytes waiting", first.Hold(), first.Waiting())
	}
	first.Discard()
	l.write("-l")
	l.settle()
	l.want("typed", l.typed, "ls -l")
}

// RES-8
func TestAnotherDeviceCannotContinueATurn(t *testing.T) {
	l := attached(t, 100, 100)
	resume := frame.Frame{Type: frame.Resume, Turn: 1}
	for _, c := range []struct {
		device protocol.ID
		want   bool
	}{{l.id, true}, {protocol.NewID(), false}} {
		host := l.host
		if continues, err := host.Attach(c.device, resume, 0, l.now); continues != c.want || err != nil {
			t.Errorf("continues is %v (%v), want %v", continues, err, c.want)
		}
	}
	l.host.AttachBase()
	if continues, _ := l.host.Attach(l.id, resume, 0, l.now); continues {
		t.Error("the turn went on after an attachment without the extension")
	}
}

// RES-15, RES-16
func TestInputThatHasWaitedIsHeld(t *testing.T) {
	for outage, want := range map[time.Duration]string{stream.MaxWait: "late", stream.MaxWait + time.Millisecond: ""} {
		l := attached(t, 100, 100)
		l.now = l.now.Add(time.Hour) // only the input's own wait counts
		l.cut()
		l.write("late")
		l.now = l.now.Add(outage)
		l.reconnect()
		l.settle()
		l.want("typed", l.typed, want)
		l.device.Release(l.now)
		l.settle()
		l.want("typed", l.typed, "late")
	}
	if n := stream.NewDevice(true, 1, 3).Write([]byte("12345"), time.Time{}); n != 3 {
		t.Errorf("took %d bytes past a bound of 3", n)
	}
}

// RES-6, RES-16, RES-18
func TestInputThatWaitsForTheProgramIsNotHeld(t *testing.T) {
	l := attached(t, 4, 100)
	l.write("a long paste")
	for range 100 {
		l.exchange()
		if l.now = l.now.Add(time.Second); l.device.Silent(l.now) {
			t.Fatal("a host whose program reads nothing looks dead")
		}
	}
	l.reconnect()
	l.settle()
	l.want("typed", l.typed, "a long paste")
}

// RES-17
func TestInputOnAChannelWithoutTheExtensionIsInDoubt(t *testing.T) {
	for keys, want := range map[string]stream.Hold{"": stream.NoHold, "x": stream.InDoubt} {
		now, d := time.Unix(1e9, 0), stream.NewDevice(true, 100, 100)
		d.ConnectBase(now)
		d.Write([]byte(keys), now)
		d.Next(now)
		d.Lost(now)
		d.Write([]byte("y"), now)
		d.ConnectBase(now)
		if f, sent := d.Next(now); d.Hold() != want || sent != (want == stream.NoHold) || sent && string(f.Data) != "y" {
			t.Errorf("after %q: hold %d, and sent %q", keys, d.Hold(), f.Data)
		}
	}
}

// RES-19
func TestSilenceShowsInTime(t *testing.T) {
	for keys, bounds := range map[string][2]time.Duration{"": {10 * time.Second, 15 * time.Second}, "x": {3 * time.Second, 5 * time.Second}} {
		l := attached(t, 100, 100)
		l.write(keys)
		l.deviceSends()
		if due := l.device.Due(); l.device.Silent(l.now.Add(bounds[0])) || !l.device.Silent(due) || due.After(l.now.Add(bounds[1])) {
			t.Errorf("after %q the link is down in %v", keys, due.Sub(l.now))
		}
	}
}

// RES-19
func TestALinkWhoseRoundTripTakesSecondsCanBeUsed(t *testing.T) {
	const roundTrip = 6 * time.Second
	l := newLink(t, 100, 100)
	for _, want := range []bool{true, false} {
		l.reconnect()
		if l.now = l.now.Add(roundTrip); l.device.Silent(l.now) != want {
			t.Fatalf("silent is %v", !want)
		}
	}
	l.exchange()
	l.write("x")
	if l.deviceSends(); l.device.Silent(l.now.Add(roundTrip)) {
		t.Error("a key is given less time than start took")
	}
}

// RES-21
func TestTheHostGivesUpADeviceThatAcknowledgesNothing(t *testing.T) {
	l := attached(t, 100, 100)
	if l.now = l.now.Add(time.Hour); l.host.Silent(l.now) {
		t.Fatal("a device that has nothing to acknowledge is given up")
	}
	l.print([]byte("x"))
	l.hostSends()
	if l.host.Silent(l.now.Add(stream.OutputHold-1)) || !l.host.Silent(l.now.Add(stream.OutputHold)) {
		t.Error("the device is not given up after 30 s")
	}
}

// RES-23, RES-26
func TestEnds(t *testing.T) {
	l := attached(t, 100, 4)
	if l.check(l.host.Receive(frame.Frame{Type: frame.Detach}, l.now)); l.host.Awaited() || l.print([]byte("abcdef")) != 6 {
		t.Error("the host waits for a device that has detached")
	}
	l = attached(t, 100, 4)
	l.host.Exit(0)
	l.hostSends()
	l.deviceReceives()
	if f, _ := l.device.Next(l.now); f.Type != frame.Close {
		t.Errorf("exit is answered with %s", f.Type)
	}
}

// RES-3, RES-4, RES-10, RES-13
func TestNumbersThatCannotBeTrueAreRefused(t *testing.T) {
	ack := func(received uint64, room uint32) frame.Frame {
		return frame.Frame{Type: frame.Ack, Received: received, Room: room}
	}
	data := func(n int) frame.Frame { return frame.Frame{Type: frame.Data, Data: []byte(strings.Repeat("x", n))} }
	// Each side has sent 4 bytes, of which 2 are acknowledged, within a limit of 12.
	prepare := func() *link {
		l := attached(t, 10, 100)
		l.write("ab")
		l.print([]byte("AB"))
		l.settle()
		l.write("cd")
		l.print([]byte("CD"))
		l.deviceSends()
		l.hostSends()
		return l
	}
	for _, c := range []struct {
		f    frame.Frame
		want error
	}{
		{data(10), nil}, {data(11), stream.ErrLimit},
		{ack(4, 8), nil}, {ack(5, 8), stream.ErrAck}, {ack(1, 11), stream.ErrAck}, {ack(4, 7), stream.ErrAck},
	} {
		l := prepare()
		if host, device := l.host.Receive(c.f, l.now), l.device.Receive(c.f, l.now); !errors.Is(host, c.want) || !errors.Is(device, c.want) {
			t.Errorf("%+v: the host says %v and the device %v, want %v", c.f, host, device, c.want)
		}
	}
	for _, c := range []struct {
		turn          uint32
		input, output uint64
		want          error
	}{
		{1, 2, 2, nil}, {1, 4, 2, nil}, {2, 0, 2, nil},
		{1, 1, 2, stream.ErrPosition}, {1, 5, 2, stream.ErrPosition}, {2, 2, 2, stream.ErrPosition}, {1, 2, 3, stream.ErrPosition},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			l := prepare()
			l.reconnect()
			if err := l.device.Receive(frame.Frame{Type: frame.Resumed, Turn: c.turn, Input: c.input, Output: c.output}, l.now); !errors.Is(err, c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
	l := prepare()
	if _, err := l.host.Attach(l.id, frame.Frame{Type: frame.Resume, Turn: 1, Output: 5}, 0, l.now); !errors.Is(err, stream.ErrPosition) {
		t.Errorf("a device that is ahead of the output: %v", err)
	}
}

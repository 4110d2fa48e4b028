package channel_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

func Example() {
	hostKey := channel.GenerateKey()
	prologue := channel.Prologue(protocol.NewID(), protocol.NewID())
	device := channel.NewInitiator(prologue, hostKey.Public(), channel.GenerateKey())
	host := channel.NewResponder(prologue, hostKey, channel.GenerateKey())

	message1, _ := device.WriteHandshake([]byte("the session token"))
	token, _ := host.ReadHandshake(message1)
	payload, _ := channel.HostInfo{HostVersion: "1.0.0", Profile: "shell"}.Encode()
	message2, _ := host.WriteHandshake(payload)
	payload, _ = device.ReadHandshake(message2)

	sealed, _ := device.SealFrame(nil, frame.Frame{Type: frame.Start, Cols: 80, Rows: 24})
	start, _ := host.OpenFrame(sealed)
	fmt.Printf("%s\n%s\n%s %dx%d\n", token, payload, start.Type, start.Cols, start.Rows)
	// Output:
	// the session token
	// {"v":1,"host_version":"1.0.0","profile":"shell"}
	// start 80x24
}

var static, deviceKey, hostKey = channel.NewKey([32]byte{1: 1}), channel.NewKey([32]byte{1: 2}), channel.NewKey([32]byte{1: 3})

func pair() (device, host *channel.Channel) {
	prologue := channel.Prologue(protocol.ID{1}, protocol.ID{2})
	return channel.NewInitiator(prologue, static.Public(), deviceKey), channel.NewResponder(prologue, static, hostKey)
}

// converse passes four messages through alter, and returns how many arrived.
func converse(device, host *channel.Channel, alter func(step int, message []byte)) int {
	seal := func(c *channel.Channel) func([]byte) ([]byte, error) {
		return func(b []byte) ([]byte, error) { return c.Seal(nil, b) }
	}
	open := func(c *channel.Channel) func([]byte) ([]byte, error) {
		return func(b []byte) ([]byte, error) { return c.Open(nil, b) }
	}
	steps := [][2]func([]byte) ([]byte, error){
		{device.WriteHandshake, host.ReadHandshake}, {host.WriteHandshake, device.ReadHandshake},
		{seal(device), open(host)}, {seal(host), open(device)},
	}
	for i, step := range steps {
		message, _ := step[0]([]byte("text"))
		alter(i, message)
		if text, err := step[1](message); err != nil || string(text) != "text" {
			return i
		}
	}
	return len(steps)
}

func connected(t interface{ Fatal(...any) }) (device, host *channel.Channel) {
	device, host = pair()
	if converse(device, host, func(int, []byte) {}) != 4 || !bytes.Equal(device.HandshakeHash(), host.HandshakeHash()) {
		t.Fatal("an honest conversation failed")
	}
	return device, host
}

// CHN-10, CHN-11
func TestEveryByteIsAuthenticated(t *testing.T) {
	for step, size := range []int{52, 52, 20, 20} {
		for at := range size {
			device, host := pair()
			arrived := converse(device, host, func(i int, message []byte) {
				if i == step {
					message[at] ^= 0x80
				}
			})
			_, err := []*channel.Channel{host, device}[step%2].Seal(nil, nil)
			if arrived != step || !errors.Is(err, channel.ErrFailed) {
				t.Fatalf("byte %d of message %d: %d arrived, then sending gave %v", at, step, arrived, err)
			}
		}
	}
}

// CHN-11: the library would let a handshake be tried again.
func TestAFailedHandshakeStaysFailed(t *testing.T) {
	device, host := pair()
	message, _ := device.WriteHandshake(nil)
	_, first := host.ReadHandshake(message[:len(message)-1])
	if _, second := host.ReadHandshake(message); first == nil || second == nil {
		t.Errorf("got %v, then %v", first, second)
	}
}

// CHN-10, CHN-11
func TestWhatArrivesIsAPrefixOfWhatWasSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		device, host := connected(t)
		var sealed [4][]byte
		for i := range sealed {
			sealed[i], _ = device.Seal(nil, []byte{byte(i)})
		}
		inOrder := true
		for n, i := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "delivery") {
			inOrder = inOrder && i == n
			if text, err := host.Open(nil, sealed[i]); (err == nil) != inOrder || inOrder && text[0] != byte(n) {
				t.Fatalf("delivery %d gave %v, %v", n, text, err)
			}
		}
	})
}

// CHN-6
func TestALowOrderKeyFailsTheHandshake(t *testing.T) {
	for _, key := range []protocol.Bytes32{{}, {1}} {
		if _, err := channel.NewInitiator(nil, key, deviceKey).WriteHandshake(nil); err == nil || protocol.ValidNoiseKey(key) {
			t.Errorf("accepted %x", key[:])
		}
	}
	if !protocol.ValidNoiseKey(static.Public()) {
		t.Error("refused an honest key")
	}
}

// CHN-9
func TestMessageLimit(t *testing.T) {
	for extra, want := range []error{nil, channel.ErrFailed} {
		device, _ := connected(t)
		if _, err := device.Seal(nil, make([]byte, 1+frame.MaxData+extra)); !errors.Is(err, want) {
			t.Errorf("transport, %d over: %v", extra, err)
		}
		device, _ = pair()
		if _, err := device.WriteHandshake(make([]byte, protocol.MaxNoiseMessage-48+extra)); !errors.Is(err, want) {
			t.Errorf("handshake, %d over: %v", extra, err)
		}
	}
}

// CHN-12
func TestNoncesRunOutAndNeverGoBack(t *testing.T) {
	device, host := connected(t)
	if err := device.SetNonces(math.MaxUint64-1, 1); err != nil {
		t.Fatal(err)
	}
	_, last := device.Seal(nil, nil)
	_, beyond := device.Seal(nil, nil)
	if back := host.SetNonces(0, 1); last != nil || beyond == nil || back == nil {
		t.Errorf("last: %v; beyond: %v; back: %v", last, beyond, back)
	}
}

// FRM-5
func TestAFrameBeforeStartFailsTheChannel(t *testing.T) {
	device, host := connected(t)
	early, _ := device.Seal(nil, []byte{byte(frame.Data), 'x'})
	start, _ := device.SealFrame(nil, frame.Frame{Type: frame.Start, Cols: 1, Rows: 1})
	_, first := host.OpenFrame(early)
	if _, second := host.OpenFrame(start); !errors.Is(first, frame.ErrOrder) || !errors.Is(second, channel.ErrFailed) {
		t.Errorf("got %v, then %v", first, second)
	}
}

func TestAKeyDoesNotPrint(t *testing.T) {
	key := channel.NewKey([32]byte(slices.Repeat([]byte{77}, 32)))
	if text := fmt.Sprintf("%v %+v %#v", key, key, key); strings.Contains(text, "77 77") || strings.Contains(text, "0x4d, 0x4d") {
		t.Error(text)
	}
}

func FuzzMessage1(f *testing.F) {
	device, _ := pair()
	honest, _ := device.WriteHandshake([]byte("token"))
	f.Add(honest)
	f.Add(make([]byte, 48))
	f.Fuzz(func(t *testing.T, message []byte) {
		_, host := pair()
		if _, err := host.ReadHandshake(message); (err == nil) != bytes.Equal(message, honest) {
			t.Errorf("got %v", err)
		}
	})
}

// CHN-5
func FuzzParseHostInfo(f *testing.F) {
	f.Add([]byte(`{"v":1,"host_version":"1.0.0","profile":"shell"}`))
	f.Add([]byte(`{"v":2,"host_version":"1.0.0","profile":"shell"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if info, err := channel.ParseHostInfo(payload); err == nil {
			encoded, _ := info.Encode()
			if again, err := channel.ParseHostInfo(encoded); err != nil || again != info || !bytes.Contains(payload, []byte("1")) {
				t.Errorf("%+v came back as %+v, %v", info, again, err)
			}
		}
	})
}

package vectorcheck_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/vectors"
)

var update = flag.Bool("update", false, "write vectors/recordings/go.json anew")

type object = map[string]any

type sent struct {
	from  string
	frame frame.Frame
}

func data(from, text string) sent {
	return sent{from, frame.Frame{Type: frame.Data, Data: []byte(text)}}
}

// record runs a session between the reference's two sides, with keys that follow from its name.
func record(name, session string, traffic ...sent) object {
	sessionID, hostID := must.Get(protocol.ParseID(session)), must.Get(protocol.ParseID("019b7ca9-1000-7a01-8b02-c0ffee000001"))
	s := object{"name": name, "session_id": sessionID, "host_id": hostID}
	key := func(role string) channel.Key {
		k := channel.NewKey(sha256.Sum256([]byte("go recording " + name + " " + role)))
		private, public := k.Private(), k.Public()
		s[role+"_private"], s[role+"_public"] = hex.EncodeToString(private[:]), hex.EncodeToString(public[:])
		return k
	}
	note := func(member string, b []byte) []byte {
		s[member] = hex.EncodeToString(b)
		return b
	}
	prologue, static := channel.Prologue(sessionID, hostID), key("responder_static")
	device := channel.NewInitiator(prologue, static.Public(), key("initiator_ephemeral"))
	host := channel.NewResponder(prologue, static, key("responder_ephemeral"))
	greeting := must.Get(channel.HostInfo{HostVersion: "1.0.0", Profile: "shell"}.Encode())
	note("message1_payload", must.Get(host.ReadHandshake(note("message1", must.Get(device.WriteHandshake([]byte("not.a.token")))))))
	note("message2_payload", must.Get(device.ReadHandshake(note("message2", must.Get(host.WriteHandshake(greeting))))))
	note("handshake_hash", device.HandshakeHash())
	var transport []object
	for _, m := range traffic {
		message := must.Get(map[string]*channel.Channel{"device": device, "host": host}[m.from].SealFrame(nil, m.frame))
		transport = append(transport, object{
			"from": m.from, "frame": hex.EncodeToString(must.Get(frame.Append(nil, m.frame))), "message": hex.EncodeToString(message),
		})
	}
	s["transport"] = transport
	return s
}

func recording(scenarios ...object) []byte {
	top := object{"format": 1, "protocol": nk.ProtocolName, "generator": "go", "scenarios": scenarios}
	return append(must.Get(json.MarshalIndent(top, "", "  ")), '\n')
}

var start = sent{"device", frame.Frame{Type: frame.Start, Cols: 80, Rows: 24}}

func openAndExit() object {
	return record("open and exit", "019b7ca9-1001-7a01-8b02-c0ffee000002",
		start, data("host", "$ "), data("device", "echo €; exit 7\r"), data("host", "\xe2"), data("host", "\x82\xac\r\n"),
		sent{"host", frame.Frame{Type: frame.Exit, ExitCode: 7}})
}

func TestGoRecording(t *testing.T) {
	want := recording(
		openAndExit(),
		record("attach and close", "019b7ca9-1002-7a01-8b02-c0ffee000003",
			start, sent{"host", frame.Frame{Type: frame.ReplayBegin}}, data("host", "\x1b[1mearlier\x1b[m\x00\xff"), sent{"host", frame.Frame{Type: frame.ReplayEnd}},
			sent{"device", frame.Frame{Type: frame.Resize, Cols: 65535, Rows: 258}}, sent{"device", frame.Frame{Type: frame.Close}}),
		record("more than 256 messages", "019b7ca9-1003-7a01-8b02-c0ffee000004", slices.Concat(
			[]sent{start}, slices.Repeat([]sent{data("host", "y")}, 257), []sent{{"host", frame.Frame{Type: frame.Exit, ExitCode: -1}}})...),
	)
	file := filepath.Join(testkit.Root(t), "vectors/recordings/go.json")
	if *update {
		write(t, file, want)
	}
	if got, err := os.ReadFile(file); err != nil || !bytes.Equal(got, want) {
		t.Errorf("go.json is not what the reference records; run \"make vectors\" (read error: %v)", err)
	}
}

// CHN-1, CHN-2, CHN-8, FRM-1: every language's recording, as the device and as the host.
func TestEveryRecordingReplays(t *testing.T) {
	entries := must.Get(fs.ReadDir(vectors.Files, "recordings"))
	if len(entries) == 0 {
		t.Fatal("no recordings")
	}
	for _, entry := range entries {
		expect(t, pass, "ok ", filepath.Join(testkit.Root(t), "vectors/recordings", entry.Name()))
	}
}

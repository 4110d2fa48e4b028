package message_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

type sender struct {
	channel message.Channel
	role    protocol.Role
}

func report() *message.Report {
	r := &message.Report{
		Profiles:     []message.Profile{{Name: "shell", DisplayName: "Shell", Kind: protocol.KindShell}},
		SessionUsers: []message.SessionUser{{OSUser: "a", Workdirs: []string{}}},
	}
	for _, check := range message.Checks() {
		r.Doctor = append(r.Doctor, message.Finding{Check: check, OK: true})
	}
	return r
}

var hello = &message.Hello{ProtocolVersions: []int{1}, JWKS: protocol.JWKS{Keys: []protocol.TokenKey{}}}

var repertoire = map[sender][]message.Message{
	{message.Control, protocol.Server}: {
		hello, &message.Ready{}, &message.HeartbeatAck{ServerTime: time.Unix(7, 0).UTC()},
		&message.SessionOpen{}, &message.SessionClose{}, &message.Error{},
	},
	{message.Control, protocol.Host}: {
		&message.ControlIdentify{LiveSessions: []protocol.ID{{1}}}, report(), &message.Heartbeat{},
		&message.SessionStarted{}, &message.SessionEnded{ExitCode: new(int32(0))}, &message.Reserved{Name: "computer.state"},
	},
	{message.Data, protocol.Server}:   {hello},
	{message.Data, protocol.Host}:     {&message.DataIdentify{}},
	{message.Stream, protocol.Server}: {&message.StreamHello{ProtocolVersions: []int{1}}},
	{message.Stream, protocol.Device}: {&message.StreamIdentify{}},
}

// WSC-2, WSC-3
func TestAMessageDecodesOnlyFromItsSender(t *testing.T) {
	for from, messages := range repertoire {
		for _, sent := range messages {
			text, _ := message.Encode(sent)
			for other := range repertoire {
				got, err := message.Decode(other.channel, other.role, text)
				due := other == from || sent == hello && repertoire[other][0] == hello
				if (err == nil) != due || due && !reflect.DeepEqual(got, sent) {
					t.Errorf("%s read as from %v: %+v, %v", text, other, got, err)
				}
			}
		}
	}
}

// WSC-34
func TestAChallengeHas32To64Bytes(t *testing.T) {
	for size, accepted := range map[int]bool{31: false, 32: true, 34: true, 64: true, 65: false} {
		sent := *hello
		sent.LongChallenge = protocol.EncodeBase64(bytes.Repeat([]byte{7}, size))
		text, _ := message.Encode(sent)
		got, err := message.Decode(message.Data, protocol.Server, text)
		if (err == nil) != accepted || accepted && got.(*message.Hello).ChallengeText() != sent.LongChallenge {
			t.Errorf("%d bytes: %+v, %v", size, got, err)
		}
	}
}

// WSC-13
func TestReportValidation(t *testing.T) {
	if err := report().Validate(); err != nil {
		t.Fatal(err)
	}
	for pointer, spoil := range map[string]func(*message.Report){
		"/doctor":          func(r *message.Report) { r.Doctor = r.Doctor[1:] },
		"/doctor/0":        func(r *message.Report) { r.Doctor[0].Code = "/home/a" },
		"/doctor/1":        func(r *message.Report) { r.Doctor[1].SessionUser = "a b" },
		"/profiles/0":      func(r *message.Report) { r.Profiles[0].Kind = "other" },
		"/profiles/1":      func(r *message.Report) { r.Profiles = append(r.Profiles, r.Profiles[0]) },
		"/session_users/0": func(r *message.Report) { r.SessionUsers[0].OSUser = "-a" },
		"/session_users/1": func(r *message.Report) { r.SessionUsers = append(r.SessionUsers, r.SessionUsers[0]) },
		"/os_version":      func(r *message.Report) { r.OSVersion = strings.Repeat("x", message.MaxLabel+1) },
	} {
		r := report()
		spoil(r)
		if field, ok := errors.AsType[*protocol.FieldError](r.Validate()); !ok || field.Pointer != pointer {
			t.Errorf("%s: got %v", pointer, field)
		}
	}
}

// WSC-20
func TestDataPath(t *testing.T) {
	const prefix = "/api/v1/hosts/sessions/"
	if !message.ValidDataPath(prefix + protocol.NewID().String() + "/stream") {
		t.Error("refused an honest path")
	}
	for _, path := range []string{"", prefix, "//a.example" + prefix + "x", prefix + "../x", prefix + "%2e%2e/x", prefix + "x?y", prefix + "x#y", prefix + `x\y`} {
		if message.ValidDataPath(path) {
			t.Errorf("accepted %q", path)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, messages := range repertoire {
		for _, m := range messages {
			text, _ := message.Encode(m)
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for from := range repertoire {
			m, err := message.Decode(from.channel, from.role, text)
			if err != nil {
				continue
			}
			first, _ := message.Encode(m)
			if m, err = message.Decode(from.channel, from.role, first); err != nil {
				t.Fatalf("%s does not decode again: %v", first, err)
			}
			if second, _ := message.Encode(m); !bytes.Equal(first, second) {
				t.Errorf("%s became %s", first, second)
			}
		}
	})
}

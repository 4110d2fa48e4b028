package nk_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/testkit"
)

// The vectors' bytes come from this package, so it answers to outside vectors itself.
func TestPublicVectors(t *testing.T) {
	dir := os.Getenv("NOISE_VECTORS")
	if dir == "" {
		testkit.Skip(t, "the public Noise vectors are not here", `run "make noise-vectors" and set NOISE_VECTORS as it says`)
	}
	for _, name := range []string{"cacophony.json", "noise-c.json"} {
		v := findNK(t, filepath.Join(dir, name))
		get := func(from any, name string) []byte {
			b, err := hex.DecodeString(from.(map[string]any)[name].(string))
			testkit.Check(t, err)
			return b
		}
		messages := v["messages"].([]any)
		h := nk.Compute(nk.Params{
			Prologue: get(v, "init_prologue"), InitiatorEphemeral: nk.Key{Private: get(v, "init_ephemeral")},
			ResponderStatic: nk.Key{Private: get(v, "resp_static")}, ResponderEphemeral: nk.Key{Private: get(v, "resp_ephemeral")},
			Payload1: get(messages[0], "payload"), Payload2: get(messages[1], "payload"),
		})
		got := [][]byte{h.Message1, h.Message2}
		for i, m := range messages[2:] {
			got = append(got, []nk.Cipher{h.Device, h.Host}[i%2].Seal(uint64(i/2), get(m, "payload")))
		}
		for i, m := range messages {
			if !bytes.Equal(got[i], get(m, "ciphertext")) {
				t.Errorf("%s: message %d differs", name, i)
			}
		}
		if !bytes.Equal(h.Hash, get(v, "handshake_hash")) {
			t.Errorf("%s: the handshake hash differs", name)
		}
	}
}

func findNK(t *testing.T, file string) map[string]any {
	data, err := os.ReadFile(file)
	testkit.Check(t, err)
	var all struct{ Vectors []map[string]any }
	testkit.Check(t, json.Unmarshal(data, &all))
	at := slices.IndexFunc(all.Vectors, func(v map[string]any) bool {
		return v["name"] == nk.ProtocolName || v["protocol_name"] == nk.ProtocolName
	})
	if at < 0 {
		t.Fatalf("%s has no NK vector", file)
	}
	return all.Vectors[at]
}

func params(m nk.Mistake) nk.Params {
	key := func(b byte) nk.Key { return nk.Key{Private: bytes.Repeat([]byte{b}, 32)} }
	return nk.Params{
		SessionID: [16]byte{1, 2}, HostID: [16]byte{3, 4}, Payload1: []byte("a"), Payload2: []byte("b"),
		InitiatorEphemeral: key(1), ResponderStatic: key(2), ResponderEphemeral: key(3), Mistake: m,
	}
}

func TestEachMistakeIsToldFromTheOthers(t *testing.T) {
	seen := func(h *nk.Handshake) []byte {
		return slices.Concat(h.Message1, h.Message2, h.Device.Seal(1, nil), h.Device.Seal(1<<60+1, nil))
	}
	for _, made := range append(nk.Mistakes(), "") {
		theirs := seen(nk.Compute(params(made)))
		if got := nk.Diagnose(params(""), func(h *nk.Handshake) bool { return bytes.Equal(seen(h), theirs) }); got != made {
			t.Errorf("%q was taken for %q", made, got)
		}
	}
}

func TestFirstDifference(t *testing.T) {
	right := nk.Compute(params(""))
	for mistake, want := range map[nk.Mistake]string{"": "", nk.UUIDsAsText: "prologue", nk.HKDFArgumentsSwapped: "message1_ck", nk.KeysSwapped: "device_key"} {
		reported := map[string][]byte{}
		for _, v := range nk.Compute(params(mistake)).Values {
			reported[v.Name] = v.Bytes
		}
		if got, _ := right.FirstDifference(reported); got.Name != want {
			t.Errorf("%q: first difference %q, want %q", mistake, got.Name, want)
		}
	}
}

package vectorcheck_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/unicode"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/vectorcheck"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/vectors"
)

const pass, mismatch, unusable = "pass", "mismatch", "unusable"

func expect(t *testing.T, verdict, text string, paths ...string) {
	t.Helper()
	var out bytes.Buffer
	run := vectorcheck.Run{Out: &out}
	for _, path := range paths {
		run.Path(path)
	}
	got, err := pass, run.Finish()
	if errors.Is(err, vectorcheck.ErrMismatch) {
		got = mismatch
	} else if err != nil {
		got = unusable
		out.WriteString(err.Error())
	}
	if got != verdict || !strings.Contains(out.String(), text) {
		t.Errorf("want %s with %q, got %s:\n%s", verdict, text, got, &out)
	}
}

func write(t *testing.T, file string, content []byte) string {
	t.Helper()
	testkit.Check(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644)))
	return file
}

func temp(t *testing.T, content []byte) string {
	return write(t, filepath.Join(t.TempDir(), "v.json"), content)
}

// change flips a bit in the middle of a hex member, where no clamping hides it.
func change(o object, member string) {
	b := must.Get(hex.DecodeString(o[member].(string)))
	b[len(b)/2] ^= 1
	o[member] = hex.EncodeToString(b)
}

func transport(s object, i int) object { return s["transport"].([]object)[i] }

func wikiEntry() object {
	s := openAndExit()
	prologue := hex.EncodeToString(computed(s, "").Get("prologue"))
	messages := []object{{"payload": s["message1_payload"], "ciphertext": s["message1"]}, {"payload": s["message2_payload"], "ciphertext": s["message2"]}}
	for i := range 4 {
		messages = append(messages, object{"payload": transport(s, i)["frame"], "ciphertext": transport(s, i)["message"]})
	}
	return object{
		"protocol_name": nk.ProtocolName, "init_prologue": prologue, "resp_prologue": prologue, "handshake_hash": s["handshake_hash"],
		"init_ephemeral": s["initiator_ephemeral_private"], "init_remote_static": s["responder_static_public"],
		"resp_static": s["responder_static_private"], "resp_ephemeral": s["responder_ephemeral_private"], "messages": messages,
	}
}

func wiki(entries ...object) []byte { return must.Get(json.Marshal(object{"vectors": entries})) }

var otherProtocol = object{"name": "Noise_XX_448_AESGCM_BLAKE2b", "init_static": "of another length"}

// CHN-1
func TestPublicVectors(t *testing.T) {
	dir := os.Getenv("NOISE_VECTORS")
	if dir == "" {
		testkit.Skip(t, "the public Noise vectors are not here", `run "make noise-vectors" and set NOISE_VECTORS as it says`)
	}
	expect(t, pass, "total: 2 passed", dir)
	for _, name := range []string{"cacophony.json", "noise-c.json"} {
		changed := bytes.ReplaceAll(must.Get(os.ReadFile(filepath.Join(dir, name))), []byte("174a35f1"), []byte("174a35f0"))
		expect(t, mismatch, "messages[3]", temp(t, changed))
	}
}

func TestEveryMemberOfARecordingCounts(t *testing.T) {
	for member, step := range map[string]string{
		"responder_static_private": "responder_static_public, derived", "responder_static_public": "responder_static_public, derived",
		"initiator_ephemeral_private": "initiator_ephemeral_public", "initiator_ephemeral_public": "initiator_ephemeral_public",
		"responder_ephemeral_private": "responder_ephemeral_public", "responder_ephemeral_public": "responder_ephemeral_public",
		"message1_payload": "message 1 (message1), as the device", "message1": "message 1 (message1), as the device",
		"message2_payload": "message 2 (message2), as the host", "message2": "message 2 (message2), as the host",
		"handshake_hash": "handshake_hash",
	} {
		s := openAndExit()
		change(s, member)
		change(transport(s, 5), "message") // a later difference is not the one to name
		expect(t, mismatch, `scenario 2 "open and exit": `+step, temp(t, recording(openAndExit(), s)))
	}
	for i := range 6 {
		for _, member := range []string{"frame", "message"} {
			s := openAndExit()
			change(transport(s, i), member)
			expect(t, mismatch, fmt.Sprintf("transport[%d]", i), temp(t, recording(s)))
		}
	}
}

func TestEveryMemberOfAWikiVectorCounts(t *testing.T) {
	expect(t, pass, "1 passed, 2 for other protocols passed over", temp(t, wiki(otherProtocol, wikiEntry(), otherProtocol)))
	for member, step := range map[string]string{
		"init_prologue": "as the device (initiator) writes", "init_ephemeral": "as the device (initiator) writes", "init_remote_static": "as the device (initiator) writes",
		"resp_prologue": "as the host (responder) reads", "resp_static": "as the host (responder) reads",
		"resp_ephemeral": "as the host (responder) writes", "handshake_hash": "handshake_hash",
	} {
		v := wikiEntry()
		change(v, member)
		expect(t, mismatch, step, temp(t, wiki(v)))
		v["fail"] = true
		expect(t, pass, "1 passed", temp(t, wiki(v)))
	}
	v := wikiEntry()
	v["fail"] = true
	expect(t, mismatch, "every step succeeds", temp(t, wiki(v)))
}

func computed(s object, mistake nk.Mistake) *nk.Handshake {
	get := func(member string) []byte { return must.Get(hex.DecodeString(s[member].(string))) }
	return nk.Compute(nk.Params{
		SessionID: uuid.MustParse(fmt.Sprint(s["session_id"])), HostID: uuid.MustParse(fmt.Sprint(s["host_id"])),
		InitiatorEphemeral: nk.Key{Private: get("initiator_ephemeral_private")}, ResponderStatic: nk.Key{Private: get("responder_static_private")},
		ResponderEphemeral: nk.Key{Private: get("responder_ephemeral_private")},
		Payload1:           get("message1_payload"), Payload2: get("message2_payload"), Mistake: mistake,
	})
}

func TestNamesClassicMistakes(t *testing.T) {
	s := openAndExit()
	s["message1"] = hex.EncodeToString(computed(s, nk.UUIDsAsText).Message1)
	expect(t, mismatch, string(nk.UUIDsAsText), temp(t, recording(s)))

	s = openAndExit()
	transport(s, 3)["message"] = hex.EncodeToString(computed(s, nk.NonceBigEndian).Host.Seal(1, []byte("\x02\xe2")))
	expect(t, mismatch, string(nk.NonceBigEndian), temp(t, recording(s)))
}

func TestRecordedFramesAreParsed(t *testing.T) {
	s := openAndExit()
	s["transport"] = []object{{"from": "host", "frame": "04", "message": hex.EncodeToString(computed(s, "").Host.Seal(0, []byte{4}))}}
	expect(t, mismatch, "its frame is refused", temp(t, recording(s)))
}

func TestPayloadsMayBeText(t *testing.T) {
	s := openAndExit()
	s["message1_payload"] = "not.a.token"
	expect(t, pass, "1 passed", temp(t, recording(s)))
	s["message1_payload"] = "not.a.taken"
	expect(t, mismatch, "message 1", temp(t, recording(s)))
}

func TestOwnVectorsAreJudged(t *testing.T) {
	file := must.Get(vectors.Files.ReadFile("v1/fingerprint.json"))
	expect(t, pass, "ok ", temp(t, file))
	expect(t, mismatch, `vector "fingerprint/example": fingerprint: expected "F1CC`, temp(t, bytes.Replace(file, []byte("F0CC"), []byte("F1CC"), 1)))
	expect(t, unusable, "version 2", temp(t, bytes.Replace(file, []byte(`"version": 1`), []byte(`"version": 2`), 1)))
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, file := range [][]byte{recording(openAndExit()), wiki(wikiEntry()), must.Get(vectors.Files.ReadFile("v1/cek.json"))} {
		crlf := bytes.ReplaceAll(append(file, "\n\n"...), []byte("\n"), []byte("\r\n"))
		utf16 := must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf))
		for _, saved := range [][]byte{crlf, append([]byte("\ufeff"), crlf...), utf16} {
			expect(t, pass, "ok ", temp(t, saved))
			expect(t, pass, "ok ", filepath.Dir(write(t, filepath.Join(t.TempDir(), "V.TXT"), saved)))
		}
	}
}

func TestUnusableFiles(t *testing.T) {
	good := string(recording(openAndExit()))
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for want, content := range map[string]string{
		"the file is empty":         " \n",
		"not valid JSON at line 3":  "{\n\"vectors\": [\n}",
		"duplicate":                 edit(`"format": 1`, `"format": 1, "format": 1`),
		"no vector file":            `[1]`,
		"nothing to check":          string(wiki(otherProtocol)),
		"found no entry":            edit(nk.ProtocolName, "Noise_XX_25519_ChaChaPoly_SHA256"),
		"protocol_name is missing":  `{"vectors":[{}]}`,
		"init_ephemeral is missing": `{"vectors":[{"name":"` + nk.ProtocolName + `"}]}`,
		`"/vectors" has the wrong`:  `{"vectors":7}`,
		"format 2":                  edit(`"format": 1`, `"format": 2`),
		"handshake_hash is missing": edit(`"handshake_hash"`, `"hash"`),
		"message1 is not an even":   edit(`"message1": "`, `"message1": "0`),
		"has 33 bytes, not 32":      edit(`"responder_static_private": "`, `"responder_static_private": "00`),
		"host_id is not a UUID":     edit(`"host_id": "`, `"host_id": "x`),
		"transport[0].from":         edit(`"device"`, `"relay"`),
	} {
		expect(t, unusable, want, temp(t, []byte(content)))
	}
	expect(t, unusable, "no such file", filepath.Join(t.TempDir(), "absent.json"))
	large := temp(t, nil)
	testkit.Check(t, os.Truncate(large, 64<<20+1))
	expect(t, unusable, "larger than 64 MiB", large)
}

func TestDirectories(t *testing.T) {
	dir := t.TempDir()
	expect(t, unusable, "nothing to check", dir)
	for name, content := range map[string][]byte{
		"a.json": recording(openAndExit()), "below/b.txt": wiki(wikiEntry()),
		"README.md": []byte("{"), "LICENSE.txt": []byte("Words"), "package.json": []byte("{}"), "._a.json": {0}, ".git/c.json": {0},
	} {
		write(t, filepath.Join(dir, name), content)
	}
	expect(t, pass, "total: 2 passed\n", dir)
	write(t, filepath.Join(dir, "0-cut.json"), []byte(`{"vectors":[`))
	expect(t, unusable, "total: 2 passed\n"+filepath.Join(dir, "0-cut.json")+": not valid JSON", dir)
}

func FuzzAnyFile(f *testing.F) {
	f.Add(recording(openAndExit()))
	f.Add(wiki(wikiEntry()))
	f.Add(must.Get(vectors.Files.ReadFile("v1/jws.json")))
	f.Fuzz(func(t *testing.T, content []byte) {
		var out bytes.Buffer
		run := vectorcheck.Run{Out: &out}
		run.Path(temp(t, content))
		if err := run.Finish(); err == nil && !strings.HasPrefix(out.String(), "ok ") || bytes.ContainsRune(out.Bytes(), '\x1b') {
			t.Errorf("%v after %q", err, &out)
		}
	})
}

package state

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/token"
)

var check = testkit.Check

func fixture(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "state")
	check(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	return dir
}

func open(t *testing.T, dir string) *Dir {
	t.Helper()
	d, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

func edit(t *testing.T, path string, change func([]byte) []byte) []byte {
	text, err := os.ReadFile(path)
	check(t, err)
	text = change(text)
	check(t, os.WriteFile(path, text, 0o600))
	return text
}

func TestFormatOneOpens(t *testing.T) {
	dir := fixture(t)
	edit(t, filepath.Join(dir, bindingsFile), func(text []byte) []byte { // as an editor may save it
		return append([]byte("\uFEFF"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	})
	d := open(t, dir)
	identity, err := d.Identity()
	check(t, err)
	got := fmt.Sprint(identity.ServerURL, " ", identity.Fingerprint()[:9], " ", d.EverBound(), " ", d.ledger.Floor, " ", len(d.ledger.Spent), " ", d.Declaration())
	if want := "https://terminal.example.org 5A8N-Y9VP [term-a] 1767323000 1 personal"; got != want {
		t.Errorf("read %q, want %q", got, want)
	}
	if printed := fmt.Sprintf("%v %+v %#v", identity, &identity, identity); strings.Contains(printed, identity.AuthSeed.String()) || strings.Contains(printed, "0x") {
		t.Errorf("printing an identity shows its keys: %s", printed)
	}
}

func TestDamageStopsTheStartAndIsLeftAlone(t *testing.T) {
	for _, file := range []string{KeyFile, bindingsFile, spentFile, declarationFile} {
		for want, damage := range map[string]func([]byte) []byte{
			"is cut short":        func(text []byte) []byte { return text[:len(text)/2] },
			"is not a state file": func([]byte) []byte { return nil },
			"checksum": func(text []byte) []byte {
				text[bytes.LastIndexByte(text, '"')-2] ^= 1
				return text
			},
			"install the newer": func(text []byte) []byte {
				return bytes.Replace(text, []byte(`"version": 1`), []byte(`"version": 2`), 1)
			},
		} {
			dir := fixture(t)
			path := filepath.Join(dir, file)
			damaged := edit(t, path, damage)
			if _, err := Open(dir); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", file, err, want)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, damaged) {
				t.Errorf("%s was replaced", file)
			}
		}
	}
}

// ADM-16, ADM-21: losing either file would forget a promise.
func TestMissingFileIsDamage(t *testing.T) {
	for _, file := range []string{bindingsFile, spentFile} {
		dir := fixture(t)
		check(t, os.Remove(filepath.Join(dir, file)))
		if _, err := Open(dir); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), file+" is missing") {
			t.Errorf("without %s: %v", file, err)
		}
		check(t, os.Remove(filepath.Join(dir, KeyFile))) // as the message advises
		if _, err := open(t, dir).Identity(); !errors.Is(err, ErrUnpaired) {
			t.Errorf("without keys: %v", err)
		}
	}
}

// WSC-29
func TestOneProcessAtATime(t *testing.T) {
	dir := fixture(t)
	first := open(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Fatalf("a second Open: %v", err)
	}
	if bound, err := EverBound(dir); err != nil || len(bound) != 1 {
		t.Errorf("reading beside the lock: %v, %v", bound, err)
	}
	first.Close()
	open(t, dir)
}

// ADM-21
func TestBindingsOutliveRestartAndPairing(t *testing.T) {
	dir, person := fixture(t), protocol.NewID()
	d := open(t, dir)
	old, _ := d.Identity()
	check(t, d.Bind("term-b", person))
	if d.Pair(func() (Identity, error) { return Identity{}, errors.New("refused") }) == nil {
		t.Error("a refused pairing succeeded")
	}
	d.Close()
	d = open(t, dir)
	if kept, _ := d.Identity(); kept != old {
		t.Error("a refused pairing changed the keys")
	}
	check(t, d.Pair(func() (Identity, error) { old.AuthSeed = protocol.Random32(); return old, nil }))
	d.Close()
	d = open(t, dir)
	if d.Bind("term-b", protocol.NewID()) == nil || d.Bind("term-b", person) != nil || len(d.ledger.Spent) != 1 {
		t.Errorf("after pairing again: %v, %v", d.Bindings(), d.ledger)
	}
	if info, _ := os.Stat(filepath.Join(dir, KeyFile)); info.Mode().Perm() != 0o600 {
		t.Errorf("the key file has mode %v", info.Mode())
	}
}

// ADM-4, ADM-16, ADM-17: the token is refused, by check 5, and is spent all the same.
func TestRefusedTokenAndFloorAreSaved(t *testing.T) {
	dir, now := fixture(t), time.Unix(1_800_000_000, 0)
	d, key := open(t, dir), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	forgotten := slices.Max(slices.Collect(maps.Values(d.ledger.Spent)))
	jwk := protocol.NewTokenKey("k", key.Public().(ed25519.PublicKey))
	claims := token.Claims{
		Iss: protocol.NewID(), Aud: protocol.NewID(), Sub: protocol.NewID(), Dev: protocol.NewID(), Sid: protocol.NewID(), Jti: protocol.NewID(),
		Iat: now.Unix(), Exp: now.Unix() + 30, Prf: "shell", Osu: "term-a", Att: token.Open,
	}
	text, err := token.Issue(key, jwk.Kid, claims)
	check(t, err)
	host := &admission.Host{ID: claims.Aud, Instance: claims.Iss, Keys: protocol.JWKS{Keys: []protocol.TokenKey{jwk}}}
	decision, err := d.Admit(host, admission.Request{Session: claims.Sid, Token: text}, now)
	if err != nil || decision.Refusal == nil || decision.Refusal.Check != 5 {
		t.Fatalf("got %+v, %v", decision.Refusal, err)
	}
	d.Close()
	want := admission.Ledger{Floor: forgotten, Spent: map[protocol.ID]int64{claims.Jti: claims.Exp}}
	if got := open(t, dir).ledger; !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, want %+v", got, want)
	}
}

func TestKillLeavesKeysAndBindingsWhole(t *testing.T) {
	if dir := os.Getenv("BOTHY_TEST_WRITE_FOREVER"); dir != "" {
		d, user := open(t, dir), protocol.NewID().String()
		check(t, d.Bind(user, protocol.NewID()))
		for identity, _ := d.Identity(); ; {
			fmt.Println(user) // which also ends this process if the test has gone
			check(t, d.Pair(func() (Identity, error) { return identity, nil }))
		}
	}
	dir := fixture(t)
	for range 20 {
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), "BOTHY_TEST_WRITE_FOREVER="+dir)
		output, err := writer.StdoutPipe()
		check(t, errors.Join(err, writer.Start()))
		user, err := bufio.NewReader(output).ReadString('\n')
		for i := 0; i < 25 && err == nil; i++ { // whatever a reader sees, a kill could leave
			_, err = EverBound(dir)
		}
		check(t, errors.Join(err, writer.Process.Kill()))
		_ = writer.Wait()
		d := open(t, dir)
		if _, err := d.Identity(); err != nil || !slices.Contains(d.EverBound(), strings.TrimSpace(user)) {
			t.Fatalf("after a kill: %v, and %s is not among %v", err, user, d.EverBound())
		}
		d.Close()
	}
	if drafts, _ := filepath.Glob(dir + "/*.new*"); len(drafts) > 1 {
		t.Errorf("drafts pile up: %v", drafts)
	}
}

func TestAPIKeyAsPasted(t *testing.T) {
	dir := t.TempDir()
	if key, err := ReadAPIKey(dir); key != "" || err != nil {
		t.Errorf("with no key: %q, %v", key, err)
	}
	check(t, WriteAPIKey(dir, "\uFEFF example-key\r\n\r\n"))
	for _, bad := range []string{"", "two secrets", "secret\x00", strings.Repeat("secret", 1000)} {
		if err := WriteAPIKey(dir, bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("storing %.20q: %v", bad, err)
		}
	}
	if key, err := ReadAPIKey(dir); key != "example-key" || err != nil {
		t.Errorf("read %q, %v", key, err)
	}
}

package home_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/home"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const server = "https://bothy.example.org"

func TestFormat1Opens(t *testing.T) {
	dir := home.Dir("testdata/format1")
	state, err := dir.Load()
	if err != nil {
		t.Fatal(err)
	}
	key, err := state.Login.StepUpKey.Unlock("correct horse")
	if err != nil || protocol.Bytes32(key.Seed()) != (protocol.Bytes32{2}) || state.Login.Key != (protocol.Bytes32{1}) {
		t.Errorf("the keys came back otherwise: %v", err)
	}
	if _, err := state.Login.StepUpKey.Unlock("correct horsE"); !errors.Is(err, home.ErrPassphrase) {
		t.Errorf("another passphrase: %v", err)
	}
	if pin, found, _ := dir.Pins(server).Pin(protocol.ID{3}); !found || pin.KeyGeneration != 4 || state.Login.Tokens.RefreshToken != "refresh" {
		t.Errorf("the pin or the login is lost: %+v", pin)
	}
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{`{"format":3,"new":1}`: "upgrade", `{"format":1,"pi`: "damaged", ``: "damaged"} {
		dir := t.TempDir()
		file := filepath.Join(dir, "device.json")
		_ = os.WriteFile(file, []byte(text), 0o600)
		err := home.Dir(dir).Update(func(*home.State) {})
		if after, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%q: got %v, and the file holds %q", text, err, after)
		}
	}
}

// DEV-22
func TestPinsSurviveOtherTerminalsAndALogout(t *testing.T) {
	dir, login := home.Dir(t.TempDir()), &home.Login{Server: server}
	_ = dir.Update(func(s *home.State) { s.Login = login })
	var terminals sync.WaitGroup
	for range 10 {
		terminals.Go(func() { _ = dir.Pins(server).SetPin(protocol.NewID(), device.Pin{}) })
	}
	terminals.Wait()
	_ = dir.SaveTokens(login)(api.Tokens{})
	if state, err := dir.Load(); err != nil || state.Login != nil || len(state.Pins[server]) != 10 {
		t.Errorf("got %+v, %v", state, err)
	}
}

// On Windows a reader would make the writer's rename fail.
func TestAReaderWaitsForAWriter(t *testing.T) {
	dir, read := home.Dir(t.TempDir()), make(chan *home.State, 1)
	err := dir.Update(func(s *home.State) {
		go func() {
			state, _ := dir.Load()
			read <- state
		}()
		time.Sleep(100 * time.Millisecond) // a reader that takes no lock is done by then
		s.Login = &home.Login{Server: server}
	})
	if state := <-read; err != nil || state == nil || state.Login == nil {
		t.Errorf("got %+v, %v", state, err)
	}
}

//go:build linux

package packages_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
)

// WSC-5
func TestTheDemosProxyKeepsTheRuleOnOrigins(t *testing.T) {
	t.Parallel()
	development := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
		if socket, err := upgrader.Upgrade(w, r, nil); err == nil {
			_ = socket.Close()
		}
	}))
	defer development.Close()
	host := regexp.MustCompile(`localhost:\d+`).FindString(demo(t, "--proxy", development.URL))
	const stream = "/bothy/api/v1/terminal/sessions/019b7ca9-8c88-7e55-b3a4-71c09d8e2f16/stream"
	expect := func(path, name, origin string, status int, text string) {
		t.Helper()
		socket, answer, err := websocket.DefaultDialer.Dial("ws://"+host+path, http.Header{"Host": {name}, "Origin": {origin}})
		if answer == nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		if err == nil {
			_ = socket.Close()
		}
		body, err := io.ReadAll(answer.Body)
		testkit.Check(t, err)
		if answer.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s on %s from %s: %s %s", path, name, origin, answer.Status, body)
		}
	}
	expect(stream, host, "http://"+host, http.StatusSwitchingProtocols, "")
	expect(stream, host, development.URL, http.StatusForbidden, "")
	expect("/reload", host, "http://"+host, http.StatusSwitchingProtocols, "")
	expect("/reload", "other.example", "http://other.example", http.StatusMisdirectedRequest, host)
	development.Close()
	expect("/", host, "http://"+host, http.StatusBadGateway, development.URL)
}

func TestTheDemoRefusesAnUnusableProxy(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"localhost:5173", "http://localhost:5173/app", "http://other.example"} {
		if log := demo(t, "--proxy", url); !strings.Contains(log, "must look like http://localhost:5173") {
			t.Errorf("%s: %s", url, log)
		}
	}
}

package soak

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// An entry is a way into the server. A stranger can try any.
type entry struct{ method, path string }

// entries returns every operation of openapi.yaml, and what is served beside them.
func entries(t testing.TB) []entry {
	text, err := os.ReadFile(filepath.Join(testkit.Root(t), "spec", "openapi.yaml"))
	check(t, err)
	all, path := []entry{{"GET", "/"}, {"GET", "/healthz"}, {"GET", "/readyz"}, {"POST", api.Prefix + "/unknown"}}, ""
	for _, m := range regexp.MustCompile(`(?m)^  (/\S+):$|^    (get|post|put|patch|delete):$`).FindAllStringSubmatch(string(text), -1) {
		if m[1] != "" {
			path = api.Prefix + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(m[1], protocol.NewID().String())
		} else {
			all = append(all, entry{strings.ToUpper(m[2]), path})
		}
	}
	if sockets := slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return !e.socket() }); len(sockets) != 3 {
		t.Fatalf("openapi.yaml gives the WebSockets %v, want 3", sockets)
	}
	return all
}

func (e entry) socket() bool {
	return strings.HasSuffix(e.path, "/stream") || e.path == api.ControlPath
}

// head is a request up to the empty line, which it leaves out.
func (e entry) head() string {
	return e.method + " " + e.path + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
}

func (e entry) announce(length int) string {
	return fmt.Sprint(e.head(), "Content-Length: ", length, "\r\n\r\n")
}

func (e entry) upgrade() string {
	return e.head() + "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
}

// textFrame begins a text message of a length, with a mask that changes nothing.
func textFrame(length int) string {
	return string(binary.BigEndian.AppendUint64([]byte{0x80 | websocket.TextMessage, 0x80 | 127}, uint64(length))) + "\x00\x00\x00\x00"
}

// A visit is one stranger's input.
type visit struct {
	name    string
	opening string
	message string // on a WebSocket, after the upgrade
	drip    string // follows every second
	// refusals are the statuses or close codes that will do. With none, the server has to hang up.
	refusals []int
}

var (
	nested  = `{"a":` + strings.Repeat("[", protocol.MaxJSON-16)
	tooLong = `{"a":"` + strings.Repeat("a", protocol.MaxJSON)
)

func (e entry) visit(name string, v visit) visit {
	v.name = e.method + " " + e.path + " with " + name
	return v
}

func (e entry) bad() []visit {
	visits := []visit{
		e.visit("long headers", visit{opening: e.head() + "A: " + tooLong[:17<<10], refusals: []int{431}}),
		e.visit("many headers", visit{opening: e.head() + shortFields(1<<10) + "\r\n", refusals: []int{431}}),
	}
	switch decodeError := []int{int(protocol.CloseDecodeError)}; {
	case e.socket():
		return append(visits,
			e.visit("a nested message", visit{opening: e.upgrade(), message: textFrame(len(nested)) + nested, refusals: decodeError}),
			e.visit("a message of a terabyte", visit{opening: e.upgrade(), message: textFrame(1<<40) + tooLong, refusals: decodeError}))
	case !strings.HasPrefix(e.path, api.Prefix), strings.HasSuffix(e.path, "/console/challenge"): // these read no body
		return visits
	}
	chunked := fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s", e.head(), 1<<30, tooLong)
	return append(visits,
		e.visit("a body of a terabyte", visit{opening: e.announce(1 << 40), refusals: []int{413}}),
		e.visit("endless chunks", visit{opening: chunked, refusals: []int{400, 401, 404, 413}}),
		e.visit("a nested body", visit{opening: e.announce(len(nested)) + nested, refusals: []int{400, 401, 404}}))
}

func (e entry) slow() []visit {
	visits := []visit{
		e.visit("silence", visit{}),
		e.visit("slow headers", visit{opening: e.head(), drip: "A: a\r\n"}),
		e.visit("no body", visit{opening: e.announce(1000)}),
		e.visit("a slow body", visit{opening: e.announce(1000), drip: " "}),
	}
	if late := []int{int(protocol.CloseAuthFailed), int(protocol.CloseHostProofFailed)}; e.socket() {
		visits = append(visits,
			e.visit("no identify", visit{opening: e.upgrade(), refusals: late}),
			e.visit("pings alone", visit{opening: e.upgrade(), drip: "\x89\x80\x00\x00\x00\x00", refusals: late}),
			e.visit("a slow message", visit{opening: e.upgrade(), message: textFrame(protocol.MaxJSON) + nested[:100<<10], drip: "[", refusals: late}))
	}
	return visits
}

// make returns nil if the server refuses as it should.
func (v visit) make(conn net.Conn) error {
	_ = conn.SetDeadline(time.Now().Add(slowestRefusal + testkit.Patience)) // on a closed socket the read fails too
	upgraded := make(chan struct{})
	go v.speak(conn, upgraded)
	answer := bufio.NewReader(conn)
	if v.refusals == nil {
		if _, err := io.Copy(io.Discard, answer); os.IsTimeout(err) {
			return errors.New("the server does not hang up")
		}
		return nil
	}
	response, err := http.ReadResponse(answer, nil)
	if close(upgraded); err != nil {
		return err
	}
	code := response.StatusCode
	if code == http.StatusSwitchingProtocols {
		code, err = closeCode(answer)
	}
	if err == nil && !slices.Contains(v.refusals, code) {
		err = fmt.Errorf("the answer is %d, want one of %v", code, v.refusals)
	}
	return err
}

// speak ends when the connection does.
func (v visit) speak(conn net.Conn, upgraded <-chan struct{}) {
	_, err := io.WriteString(conn, v.opening)
	if v.message != "" {
		<-upgraded
		_, err = io.WriteString(conn, v.message)
	}
	for v.drip != "" && err == nil {
		time.Sleep(time.Second)
		_, err = io.WriteString(conn, v.drip)
	}
}

// closeCode skips the server's frames, all shorter than 64 KiB, up to its close.
func closeCode(r *bufio.Reader) (int, error) {
	for {
		head, err := r.Peek(2)
		if err == nil && head[1] > 0 {
			head, err = r.Peek(4)
		}
		switch {
		case err != nil:
			return 0, err
		case head[0]&0x0f == websocket.CloseMessage && head[1] > 0:
			return int(binary.BigEndian.Uint16(head[2:])), nil
		case head[1] == 126:
			_, _ = r.Discard(4 + int(binary.BigEndian.Uint16(head[2:]))) // the next Peek sees a failure
		default:
			_, _ = r.Discard(2 + int(head[1]))
		}
	}
}

// shortFields returns header fields that cost far more memory than their length.
func shortFields(length int) string {
	var fields strings.Builder
	for n := int64(0); fields.Len() < length; n++ {
		fields.WriteString(strconv.FormatInt(n, 36) + ":\n")
	}
	return fields.String()
}

// A squatter takes as much of the server as it can, stays, and tells when it is thrown out.
type squatter func(conn net.Conn, thrownOut func())

func squatters() []squatter {
	squat := func(opening, message string) squatter {
		return func(conn net.Conn, thrownOut func()) {
			_, _ = io.WriteString(conn, opening) // the read sees a failure
			if strings.HasSuffix(opening, "\r\n\r\n") && !strings.HasPrefix(opening, "POST") {
				_, _ = conn.Read(make([]byte, 1)) // the server has answered
			}
			go func() { _, _ = io.WriteString(conn, message) }()
			go func() {
				_, _ = io.Copy(io.Discard, conn)
				conn.Close()
				thrownOut()
			}()
		}
	}
	control, stream, pair := entry{"GET", api.ControlPath}, entry{"GET", api.StreamPath(protocol.NewID())}, entry{"POST", api.Prefix + "/hosts/pair"}
	few := []squatter{squat(entry{"GET", "/healthz"}.head()+"\r\n", ""), squat(stream.upgrade(), textFrame(protocol.MaxJSON)+nested[:20<<10])}
	return size(few, append(few,
		squat(pair.announce(protocol.MaxJSON), nested[:64<<10]),
		squat(control.upgrade(), textFrame(protocol.MaxJSON)+nested[:protocol.MaxJSON/16]),
		squat(strings.TrimSuffix(stream.upgrade(), "\r\n")+"A: "+tooLong[:15<<10]+"\r\n\r\n", ""),
		squat(pair.head()+shortFields(15<<10), "")))
}

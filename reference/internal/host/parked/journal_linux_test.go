package parked

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/protocol/frame"
)

var check = testkit.Check

// A session is a journal on a real PTY, whose program the test plays.
type session struct {
	*Journal
	t               *testing.T
	master, program *os.File
}

func park(t *testing.T) *session {
	t.Parallel()
	dir := must.Get(os.MkdirTemp("", "parked")) // t.TempDir is too long for a socket
	notices := must.Get(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: filepath.Join(dir, "notify")}))
	go io.Copy(io.Discard, notices) //nolint:errcheck // it ends with the test
	master, program, err := pty.Open()
	check(t, err)
	must.Get(term.MakeRaw(int(program.Fd())))
	s := &session{must.Get((&Store{socket: notices.LocalAddr().String()}).Park(nil)), t, master, program}
	t.Cleanup(func() { s.Close(); master.Close(); program.Close(); notices.Close(); os.RemoveAll(dir) })
	s.SetRecord([]byte("first"))
	check(t, s.Commit(Marks{}))
	return s
}

// kill forgets all that the process knows, and reads the journal as the next service would.
func (s *session) kill() (State, error) {
	s.Journal = newJournal(s.store, s.name, map[string]*os.File{fileRole: s.file, stageOutRole: s.stageOut, stageInRole: s.stageIn})
	if err := s.load(); err != nil {
		return State{}, err
	}
	return s.State()
}

// print returns when the master can be read.
func (s *session) print(text string) uintptr {
	must.Get(s.program.WriteString(text))
	fd := s.master.Fd()
	testkit.Eventually(s.t, "the output", func() bool { return must.Get(unix.IoctlGetInt(int(fd), unix.TIOCINQ)) == len(text) })
	return fd
}

func (s *session) holds(text string) bool {
	for _, region := range []int64{screenAt, inputAt, outputAt} {
		content := make([]byte, 4096)
		if _, _ = s.file.ReadAt(content, region); bytes.Contains(content, []byte(text)) {
			return true
		}
	}
	return false
}

// SUR-5
func TestOutputSurvivesAKillBetweenAnyTwoCalls(t *testing.T) {
	s := park(t)
	must.Get(s.Read(s.print("read, "), make([]byte, 100)))
	must.Get(s.stage(s.print("staged"), 100))
	for range 2 {
		must.Get(s.kill())
		if got := must.Get(s.Output(0)); string(got) != "read, staged" {
			t.Errorf("the output is %q", got)
		}
	}
}

// SUR-5, EXE-9
func TestARecordSurvivesAKillBetweenAnyTwoCalls(t *testing.T) {
	for calls := range 4 {
		t.Run(strconv.Itoa(calls), func(t *testing.T) {
			s := park(t)
			must.Get(s.ReadRecord(s.print("out"), frame.Stdout, make([]byte, 100)))
			at, fd := s.size, s.print("error")
			check(t, s.note(frame.Stderr))
			must.Get(s.stage(fd, 100))
			if calls > 0 { // a header, which is cut short at first
				must.Get(s.file.WriteAt([]byte{2, 0, 5}[:min(calls+1, 3)], outputAt+at))
			}
			if s.size = at + frame.RecordHeader; calls == 3 {
				check(t, s.unstage(2))
			}
			for range 2 {
				must.Get(s.kill())
				if got := must.Get(s.Output(0)); string(got) != "\x01\x00\x03out\x02\x00\x05error" {
					t.Errorf("after %d calls the output is %q", calls, got)
				}
				check(t, s.note(frame.Stdout)) // as a read that finds nothing
			}
		})
	}
}

// SUR-5
func TestOnlyInputThatIsCommittedAndUnwrittenIsLeft(t *testing.T) {
	s := park(t)
	s.AddInput([]byte("discarded "))
	s.DiscardInput()
	from := s.InputEnd()
	s.AddInput([]byte("password waits"))
	check(t, s.Commit(Marks{}))
	if got := must.Get(s.kill()).Input; string(got) != "password waits" {
		t.Errorf("%q waits after a discard", got)
	}
	check(t, s.Write(s.master, from, len("password ")))
	s.AddInput([]byte(" unacknowledged"))
	s.SetRecord([]byte("second"))
	if got := must.Get(s.kill()); string(got.Input) != "waits" || string(got.Record) != "first" {
		t.Errorf("%q waits, under the record %q", got.Input, got.Record)
	}
	got := make([]byte, len("password "))
	if must.Get(io.ReadFull(s.program, got)); string(got) != "password " || s.holds("password") || !s.holds("waits") {
		t.Errorf("the program read %q, and the journal still holds it: %v", got, s.holds("password"))
	}
}

// SUR-5: the file system of a pipe, like that of a container's PTYs, ends at 2 GiB.
func TestInputGoesOnPastTwoGiB(t *testing.T) {
	s := park(t)
	program, pipe, err := os.Pipe()
	check(t, err)
	defer program.Close()
	const from = 3<<30 - 4
	s.head.InputEnd = from
	s.DiscardInput()
	s.AddInput([]byte("across the edge"))
	check(t, s.Commit(Marks{}))
	for _, step := range []struct {
		from, count int
		left        string
	}{{0, 2, "ross the edge"}, {2, 5, "the edge"}} {
		check(t, s.Write(pipe, from+int64(step.from), step.count))
		if got := must.Get(s.kill()).Input; string(got) != step.left {
			t.Errorf("%q waits, want %q", got, step.left)
		}
	}
	if pipe.Close(); string(must.Get(io.ReadAll(program))) != "across " {
		t.Error("the program has read other bytes")
	}
}

// LIF-20, SUR-9
func TestAnEndLeavesItsRecordAndNoContent(t *testing.T) {
	s := park(t)
	must.Get(s.Read(s.print("secret"), make([]byte, 100)))
	s.AddInput([]byte("secret"))
	s.SetScreen([]byte("secret"), 0, 0)
	check(t, s.Commit(Marks{}))
	s.End([]byte("ended"))
	if _, err := s.Read(s.print("secret"), make([]byte, 100)); err == nil || s.holds("secret") {
		t.Errorf("a read after the end gives %v, and content is left: %v", err, s.holds("secret"))
	}
	if got := must.Get(s.kill()); string(got.Record) != "ended" {
		t.Errorf("the record is %q", got.Record)
	}
}

// SUR-10
func TestAnotherFormatIsNotRead(t *testing.T) {
	s := park(t)
	s.head.Format++
	check(t, s.Commit(Marks{}))
	if _, err := s.kill(); err == nil || !strings.Contains(err.Error(), "format") {
		t.Errorf("got %v", err)
	}
}

// SUR-10: if this fails, a running service's sessions would be misread. Raise the number.
func TestTheFormatIsThatOfItsNumber(t *testing.T) {
	const want = "{Format:1 Record:{At:0 Length:0} Screen:{At:0 Length:0} ScreenOf:0 InputFrom:0 InputEnd:0 Marks:{Stream:{Input:0 Output:0 Confirmed:0 " +
		"Turn:0 Device:00000000-0000-0000-0000-000000000000 Awaited:false} LastInput:0 LastOutput:0 DetachedAt:0}} in 133 bytes, helpers 3"
	if got := fmt.Sprintf("%+v in %d bytes, helpers %d", head{Format: layout.ParkedFormat}, binary.Size(head{}), wire.Version); got != want {
		t.Errorf("the format is %s", got)
	}
}

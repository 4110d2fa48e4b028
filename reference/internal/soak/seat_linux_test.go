package soak

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/cli/tty"
)

// counting copies its input to the file $0/PID, and prints numbers: some for a while after each input, and
// more than a window holds after "!". It echoes "=". After "q" it prints a last few, stores how many there were, and exits.
// It writes digits as Cyrillic letters, so that they can be told from what the command line itself says.
const counting = `
system "stty raw -echo"; $| = 1;
open my $copy, ">", "$ARGV[0]/$$" or die;
my ($n, $ticks) = (0, 0);
sub count { my $text = join "", map { $n++ . ":" } 1 .. shift; $text =~ s/(.)/"\xd0" . chr(0x80 + ord $1)/ge; print $text }
print "program $$.";
for (;;) {
	if (select my $ready = "\x01", undef, undef, $ticks ? 0.1 : undef) {
		sysread STDIN, my $keys, 65536 or exit 1;
		syswrite $copy, $keys =~ tr/\ay//dr; # an answer that comes after its question has gone
		$ticks = 15;
		print "=" if $keys =~ /=/;
		count 25000 if $keys =~ /!/;
		last if $keys =~ /q/;
	} else { $ticks-- }
	count 3;
}
select undef, undef, undef, 0.5;
count 1000;
syswrite $copy, $n;
exit 42;`

const countingExit = 42

// What the command line says.
var (
	saysDown = regexp.MustCompile(`Attaching again|No link`)
	saysHeld = regexp.MustCompile(`Ctrl-G y`)
	saysLoss = regexp.MustCompile(`WARNING|missing|lost|dropped|\x1b\[[23]J`)
)

// A seat is a person at the command line, in a session of counting.
type seat struct {
	t        *testing.T
	terminal *testkit.Terminal
	copy     string // the program's file

	keyboard sync.Mutex // held while the person types or answers
	typed    bytes.Buffer
	lines    int

	mu        sync.Mutex
	output    numbers
	said      []byte // and not yet acted on
	shownDown time.Time
	answering bool
	asked     bool // since the last call of takeNews
	echoes    int
	damaged   bool
}

func takeSeat(t *testing.T, cmd *exec.Cmd, folder string) *seat {
	s := &seat{t: t}
	s.terminal = testkit.StartInTerminal(t, cmd, 200, 50, func(screen io.Reader) io.Reader { return watched{screen, s} })
	s.copy = folder + "/" + s.terminal.Expect(`program (\d+)\.`)[1]
	s.enter(1, "") // the first fault has to meet numbers, since damage to the words above would pass
	testkit.Eventually(t, "the first number", func() bool { return s.numbersSeen() > 0 })
	return s
}

// watched passes on what is not a number.
type watched struct {
	screen io.Reader
	*seat
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.screen.Read(p)
	return copy(p, w.see(p[:n])), err
}

func (s *seat) see(screen []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	words, err := s.output.take(screen)
	if s.said = append(s.said, words...); err == nil && saysLoss.Match(s.said) {
		err = fmt.Errorf("the command line says %q", s.said)
	}
	if err != nil && !s.damaged {
		s.damaged = true
		s.t.Error(err)
	}
	s.echoes += bytes.Count(words, []byte("="))
	down, held := saysDown.Match(s.said), saysHeld.Match(s.said)
	if down && s.shownDown.IsZero() {
		s.shownDown = time.Now()
	}
	if held && !s.answering {
		s.answering, s.asked = true, true
		go s.answer()
	}
	if down || held {
		s.said = nil
	}
	return words
}

// answer stops typing, reads the question, and has the input sent.
func (s *seat) answer() {
	s.keyboard.Lock()
	defer s.keyboard.Unlock()
	time.Sleep(tty.PasteGap + 100*time.Millisecond)
	s.mu.Lock()
	s.answering = false
	s.mu.Unlock()
	s.terminal.Type("\ay")
}

// enter types some numbered lines, and then more.
func (s *seat) enter(lines int, more string) {
	s.keyboard.Lock()
	defer s.keyboard.Unlock()
	before := s.typed.Len()
	for range lines {
		s.lines++
		fmt.Fprintf(&s.typed, "%d\r", s.lines)
	}
	s.typed.WriteString(more)
	s.terminal.Type(string(s.typed.Bytes()[before:]))
}

// takeNews returns when the link was first shown as down since the last call, or zero, and whether a question has come.
func (s *seat) takeNews() (down time.Time, asked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	down, asked = s.shownDown, s.asked
	s.shownDown, s.asked = time.Time{}, false
	return down, asked
}

func (s *seat) echoed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.echoes
}

func (s *seat) showsDown() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.shownDown.IsZero()
}

func (s *seat) numbersSeen() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.next
}

// delivered reports whether the program has as much as was typed.
func (s *seat) delivered() bool {
	s.keyboard.Lock()
	defer s.keyboard.Unlock()
	info, err := os.Stat(s.copy)
	return err == nil && info.Size() >= int64(s.typed.Len())
}

// checkEnd compares both directions with the program's own record, once it has been told to quit.
func (s *seat) checkEnd() {
	if code := s.terminal.ExitCode(); code != countingExit {
		s.t.Errorf("the command line ended with %d, want %d", code, countingExit)
	}
	record, err := os.ReadFile(s.copy)
	check(s.t, err)
	input, printed, _ := strings.Cut(string(record), "q")
	if typed := strings.TrimSuffix(s.typed.String(), "q"); input != typed {
		at := 0
		for at < min(len(input), len(typed)) && input[at] == typed[at] {
			at++
		}
		s.t.Fatalf("from byte %d on the program got %.40q, and the person typed %.40q", at, input[at:], typed[at:])
	}
	testkit.Eventually(s.t, "all "+printed+" numbers", func() bool { return strconv.Itoa(s.numbersSeen()) == printed })
	if want := strings.Count(input, "="); s.echoed() != want {
		s.t.Errorf("%d echoes of %d keys", s.echoed(), want)
	}
}

// numbers checks every byte of the output of counting, and sifts out all else.
type numbers struct {
	next, bytes int
	rest        []byte // of the number under way
	inLetter    bool
}

func (n *numbers) take(screen []byte) (words []byte, err error) {
	for _, b := range screen {
		if !n.inLetter && b != 0xd0 && (b < 0xb0 || b > 0xba) {
			words = append(words, b)
			continue
		}
		if len(n.rest) == 0 {
			for _, digit := range []byte(strconv.Itoa(n.next) + ":") {
				n.rest = append(n.rest, 0xd0, 0x80+digit)
			}
		}
		if b != n.rest[0] && err == nil {
			err = fmt.Errorf("byte %d of the output, in the number %d, is %#x and not %#x", n.bytes, n.next, b, n.rest[0])
		}
		if n.rest, n.bytes, n.inLetter = n.rest[1:], n.bytes+1, b == 0xd0; len(n.rest) == 0 {
			n.next++
		}
	}
	return words, err
}

func TestNumbersSeeEachDamage(t *testing.T) {
	for output, sound := range map[string]bool{
		"акбк bothy: … вк": true,
		"акбкбк":           false, // repeated
		"аквк":             false, // lost
		"ак\xb1к":          false, // half a letter lost
		"ак\xd0 bothy\xb1": false, // a letter split
	} {
		if _, err := new(numbers).take([]byte(output)); (err == nil) != sound {
			t.Errorf("%q: %v", output, err)
		}
	}
}

package soak

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// numbering prints "NAME N" lines without end, under a new name at each start. It and its child
// ignore the hang-up, so only the host can end them. They show as "MARK HOST USER NAME".
const numbering = `
my $name = sprintf("%08x%08x", rand(2**32), rand(2**32));
$0 = join(" ", @ARGV, $ENV{BOTHY_SESSION_USER} // $ENV{USER}, $name);
$SIG{HUP} = "IGNORE"; $| = 1;
fork or do { sleep 1800; exit };
alarm 1800;
for (my $n = 0; ; select(undef, undef, undef, 0.02)) { print map { "$name " . $n++ . "\n" } 1 .. 50 }`

// running returns the titles of the living processes whose title begins with these words.
func running(words ...string) (titles []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline") // the pattern is well formed
	for _, file := range files {
		if title, _ := os.ReadFile(file); strings.HasPrefix(string(title), strings.Join(words, " ")+" ") {
			titles = append(titles, strings.TrimRight(string(title), "\x00 "))
		}
	}
	return titles
}

// A follower checks every byte that one connection gets from numbering.
type follower struct {
	name     string // once it is known; it has to be the same on all connections of a session
	next     int
	anywhere bool // a replay may begin at any number
	midLine  bool // and inside a line
	partial  []byte
}

func (f *follower) replay() { f.anywhere, f.midLine = true, true }

func (f *follower) take(output []byte) error {
	f.partial = append(f.partial, output...)
	for {
		line, rest, whole := bytes.Cut(f.partial, []byte("\n"))
		if !whole {
			return nil
		}
		if f.partial = rest; f.midLine {
			f.midLine = false
		} else if err := f.line(string(line)); err != nil {
			return err
		}
	}
}

func (f *follower) line(got string) error {
	name, number, _ := strings.Cut(strings.TrimSuffix(got, "\r"), " ")
	if f.name == "" {
		f.name = name
	}
	if f.anywhere {
		f.next, _ = strconv.Atoi(number) // what is no number differs below
		f.anywhere = false
	}
	if want := fmt.Sprintf("%s %d\r", f.name, f.next); got != want {
		return fmt.Errorf("got the line %q, want %q", got, want)
	}
	f.next++
	return nil
}

func TestTheFollowerSeesEachDamage(t *testing.T) {
	for output, sound := range map[string]bool{
		"a 0\r\na 1\r\na 2\r\n": true,
		"a 0\r\na 1\r\na 1\r\n": false, // repeated
		"a 0\r\na 2\r\na 1\r\n": false, // reordered
		"a 0\r\na 1\na 2\r\n":   false, // a byte lost
		"a 1\r\na 2\r\n":        false, // the beginning lost
		"a 0\r\nb 1\r\n":        false, // another program
	} {
		if err := new(follower).take([]byte(output)); (err == nil) != sound {
			t.Errorf("%q: %v", output, err)
		}
	}
}

package scrollback

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bothy.example/terminal/internal/screen"
)

// SCR-4: output that waits in the ring belongs to the size at which it was printed.
func TestTheScreenGetsEachByteOnceAndInOrderWithTheSizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 60).Draw(t, "limit")
		b, direct := newBuffer(limit), screen.New(80, 24, limit)
		for range rapid.IntRange(0, 30).Draw(t, "steps") {
			output := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "bcd", "\x1b[99Gz", "é", "\x1b[1m", "\r\n"}), 1, 12).Draw(t, "output"), ""))
			b.Append(output)
			direct.Write(output)
			if cols := rapid.IntRange(-30, 20).Draw(t, "cols"); cols > 0 {
				b.Resize(cols, 200)
				direct.Resize(cols, 200)
			}
		}
		if got, want := b.Screen(), direct.Dump(); !bytes.Equal(got, want) {
			t.Fatalf("the screen is %q, want %q", got, want)
		}
	})
}

type faulty struct{ model }

func (faulty) Write([]byte) { panic("a fault") }

// SCR-7
func TestAFaultInTheModelLeavesThePlainReplay(t *testing.T) {
	for name, meet := range map[string]func(*Buffer){
		"output": func(b *Buffer) { b.Append([]byte("0123456789")) },
		"resize": func(b *Buffer) { b.Resize(10, 10) },
		"attach": func(b *Buffer) { b.Screen() },
	} {
		faults := 0
		b := New(8, 80, 24, func() { faults++ })
		b.model = faulty{b.model}
		b.Append([]byte("first"))
		meet(b)
		b.Append([]byte("the last"))
		if b.Resize(20, 20); faults != 1 || b.Screen() != nil || replay(b) != "the last" {
			t.Errorf("%s: after %d faults the screen is %q, and the replay %q", name, faults, b.Screen(), replay(b))
		}
	}
}

// SCR-7
func TestAWindowTooLargeToFollowGetsThePlainReplay(t *testing.T) {
	b := newBuffer(100)
	b.Append([]byte("text"))
	for _, size := range [][2]int{{screen.MaxCols + 1, 24}, {80, screen.MaxRows + 1}, {65535, 65535}} {
		if b.Resize(size[0], size[1]); b.Screen() != nil {
			t.Errorf("a window of %v gets a screen", size)
		}
	}
	if b.Resize(screen.MaxCols, screen.MaxRows); !bytes.HasPrefix(b.Screen(), []byte("text")) {
		t.Errorf("a window that fits again gets %q", b.Screen())
	}
}

// BenchmarkLive is the work under the session's lock for each read of the PTY, with and without the screen.
func BenchmarkLive(b *testing.B) {
	line := strings.Repeat("abcd", 19)
	for _, c := range []struct {
		name, unit string
		read       int
	}{{"echo", "k", 1}, {"lines", line + "\r\n", 16 << 10}, {"raw lines", line + "\n", 16 << 10}, {"colours", "\x1b[32m" + line[:25] + "\x1b[0m and some more\r\n", 16 << 10}} {
		reads := slices.Collect(slices.Chunk([]byte(strings.Repeat(c.unit, 2000)), c.read))
		for _, with := range []string{"ring", "screen"} {
			b.Run(c.name+"/"+with, func(b *testing.B) {
				buffer := newBuffer(1 << 20)
				if with == "ring" {
					buffer.model = nil
				}
				b.SetBytes(int64(2000 * len(c.unit)))
				for b.Loop() {
					for _, read := range reads {
						buffer.Append(read)
					}
				}
			})
		}
	}
}

package scrollback

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func newBuffer(limit int) *Buffer {
	return New(limit, 80, 24, func() { panic("the model has failed") })
}

func replay(b *Buffer) string {
	parts := b.Replay()
	return string(bytes.Join(parts[:], nil))
}

// FRM-10
func TestReplayBeginsBetweenSequences(t *testing.T) {
	units := []string{
		"a", "\n", "é", "€", "😀", "\x1b[31m", "\x1b[38;2;10;20;30m", "\x1b7", "\x1b#8", "\x1b[1\r;2H",
		"\x1b]0;tïtle\a", "\x1b[" + strings.Repeat("1;", 50) + "m", "\x1b[12\x18", "\x1bPq#0\a;2\x18",
	}
	rapid.Check(t, func(t *rapid.T) {
		output := rapid.SliceOfN(rapid.SampledFrom(units), 0, 60).Draw(t, "output")
		limit := rapid.IntRange(0, 200).Draw(t, "limit")
		b := newBuffer(limit)
		for part := range slices.Chunk([]byte(strings.Join(output, "")), rapid.IntRange(1, 300).Draw(t, "write")) {
			b.Append(part)
		}
		for len(strings.Join(output, "")) > limit {
			output = output[1:]
		}
		if got, want := replay(b), strings.Join(output, ""); got != want {
			t.Fatalf("replayed %q, want %q", got, want)
		}
	})
}

func TestReplayRestoresModes(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[?1049h\x1b[?1000;1006h\x1b[?2004h": "\x1b[?1049h\x1b[?1000h\x1b[?1006h\x1b[?2004h",
		"\x1b[?1049h\x1b[?1049l":                 "",
		"\x1b[?1003h\x1b[?1002h":                 "\x1b[?1002h",
		"\x1b[?1002h\x1b[?1000l":                 "",
		"\x1b[?25l\x1b[?7l":                      "\x1b[?7l\x1b[?25l",
		"\x1b[?25l\x1b[?25h":                     "",
		"\x1b[?1h\x1b=\x1b[4h\x1b(0\x1b[5 q":     "\x1b[?1h\x1b=\x1b[4h\x1b(0\x1b[5 q",
		"\x1b[>4;2m\x1b[>1u":                     "\x1b[>4;2m\x1b[>1u",
		"\x1b[>4;2m\x1b[>1u\x1b[>4m\x1b[<u":      "",
		"\x1b[?1049;2004h\x1b=\x1bc":             "",
		"\x1b[?1;2004h\x1b=\x1b[!p":              "\x1b[?2004h",
		"\x1b[2004h\x1b]0;[?2004h\a":             "",
		"\x1b[?99999999999999999999h\x1b[?h":     "",
	} {
		b := newBuffer(4)
		b.Append([]byte(output + "....tail"))
		if got := replay(b); got != want+"tail" {
			t.Errorf("after %q the replay is %q, want %q", output, got, want+"tail")
		}
	}
}

func TestModeCutInHalfIsRestoredAndReplayIsRepeatable(t *testing.T) {
	b := newBuffer(6)
	b.Append([]byte("\x1b[?2004hab"))
	for range 2 {
		if got := replay(b); got != "\x1b[?2004hab" {
			t.Fatalf("replayed %q", got)
		}
	}
}

func TestBytesThatAreNoTextStay(t *testing.T) {
	b := newBuffer(8)
	b.Append([]byte("\x82\xac\xff"))
	if got := replay(b); got != "\x82\xac\xff" {
		t.Fatalf("replayed %q before anything was dropped", got)
	}
	b.Append(bytes.Repeat([]byte{0x80}, 20))
	if got := replay(b); len(got) != 5 {
		t.Fatalf("replayed %q; a character has at most three continuation bytes", got)
	}
}

func TestMemoryGrowsWithOutputUpToTheLimit(t *testing.T) {
	b := newBuffer(1 << 20)
	if b.Append(make([]byte, 100)); cap(b.ring) > 200 {
		t.Errorf("100 bytes take %d", cap(b.ring))
	}
	chunk := bytes.Repeat([]byte("\x1b[1mtext\x1b[?25l\x1b[0m\r\n"), 1000)
	for range 100 {
		b.Append(chunk)
	}
	if allocs := testing.AllocsPerRun(5, func() { b.Append(chunk) }); cap(b.ring) != 1<<20 || allocs > 0 {
		t.Errorf("a full buffer takes %d bytes, and allocates %v times a write", cap(b.ring), allocs)
	}
}

func FuzzReplay(f *testing.F) {
	f.Add([]byte("\x1b[?1049h€\x1b]0;x\x1b\\\x1b[ q"), uint8(5))
	f.Fuzz(func(t *testing.T, output []byte, limit uint8) {
		b := newBuffer(int(limit))
		b.Append(output)
		parts := b.Replay()
		if kept := slices.Concat(parts[1], parts[2]); len(kept) > int(limit) || !bytes.HasSuffix(output, kept) {
			t.Fatalf("%q is not an end of the output within the limit", kept)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	buffer, chunk := newBuffer(1<<20), bytes.Repeat([]byte("\x1b[32ma line of coloured output\x1b[0m and some more\r\n"), 700)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		buffer.Append(chunk)
	}
}

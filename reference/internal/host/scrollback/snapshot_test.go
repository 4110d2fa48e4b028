package scrollback

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// SUR-4
func TestARestoredBufferGoesOnLikeTheFirst(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "bcd", "\x1b[?2004h", "\x1b[?1", "h", "é", "\x1b[1m", "\x1b]0;t", "\a", "\r\n"}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		limit, before := rapid.IntRange(0, 60).Draw(t, "limit"), []byte(strings.Join(pieces.Draw(t, "before"), ""))
		first := newBuffer(limit)
		first.Resize(rapid.IntRange(10, 30).Draw(t, "cols"), 200)
		first.Append(before)
		next, err := Restore(limit, first.Snapshot(), before[max(0, len(before)-limit):], func() { t.Error("a fault") })
		if err != nil {
			t.Fatal(err)
		}
		after := []byte(strings.Join(pieces.Draw(t, "after"), ""))
		shows := func(b *Buffer) []byte {
			b.Append(after)
			replay := b.Replay()
			return slices.Concat(slices.Concat(replay[:]...), []byte(" and "), b.Screen())
		}
		if got, want := shows(next), shows(first); !bytes.Equal(got, want) {
			t.Fatalf("it shows %q, want %q", got, want)
		}
	})
}

package tty

import (
	"bytes"
	"testing"
)

// A taker waits until a piece fits under MaxWaiting, which a larger one never does.
func TestWhatIsTypedAheadComesInPieces(t *testing.T) {
	var k Keyboard
	typed := bytes.Repeat([]byte("0123456789"), MaxWaiting/10+1)
	k.waiting.Write(typed)
	var got []byte
	k.Route(func(keys []byte) {
		if got = append(got, keys...); len(keys) > MaxWaiting {
			t.Errorf("a piece of %d bytes", len(keys))
		}
	})
	if !bytes.Equal(got, typed) {
		t.Errorf("got %d bytes, which are not the %d that were typed", len(got), len(typed))
	}
}

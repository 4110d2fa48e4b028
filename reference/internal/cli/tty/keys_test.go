package tty

import (
	"context"
	"os"
	"testing"
)

func TestNoKeyIsLostBetweenForwardAndKeys(t *testing.T) {
	in, typed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	terminal := &Terminal{In: in, unread: []byte("a")}
	var got string
	typeNext := func(keys []byte) {
		got += string(keys)
		_, _ = typed.Write([]byte{keys[0] + 1})
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	terminal.Forward(ctx, func(keys []byte) {
		if keys[0] == 'd' {
			cancel()
		}
		typeNext(keys)
	})
	if got != "abcd" {
		t.Fatalf("Forward took %q", got)
	}
	keys, err := terminal.Keys(t.Context())
	if string(keys) != "e" {
		t.Fatalf("Keys after Forward: %q, %v", keys, err)
	}
	typeNext(keys)
	terminal.Forward(t.Context(), func(keys []byte) {
		if typeNext(keys); keys[0] == 'g' {
			typed.Close()
		}
	})
	if got != "abcdefgh" {
		t.Fatalf("up to the input's end: %q", got)
	}
}

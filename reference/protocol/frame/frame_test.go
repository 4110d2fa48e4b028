package frame_test

import (
	"bytes"
	"errors"
	"reflect"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// FRM-2, FRM-3, FRM-4
func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		from  protocol.Role
		bytes []byte
		want  error
	}{
		"start":           {protocol.Device, []byte{1, 0, 80, 0, 24}, nil},
		"largest":         {protocol.Host, bytes.Repeat([]byte{2}, 1+frame.MaxData), nil},
		"empty":           {protocol.Host, nil, frame.ErrType},
		"type 0":          {protocol.Host, []byte{0}, frame.ErrType},
		"type 8":          {protocol.Host, []byte{8}, frame.ErrType},
		"start from host": {protocol.Host, []byte{1, 0, 80, 0, 24}, frame.ErrDirection},
		"exit to host":    {protocol.Device, []byte{5, 0, 0, 0, 0}, frame.ErrDirection},
		"no rows":         {protocol.Device, []byte{3, 0, 80, 0, 0}, frame.ErrSize},
		"no data":         {protocol.Device, []byte{2}, frame.ErrSize},
		"too much data":   {protocol.Host, bytes.Repeat([]byte{2}, 2+frame.MaxData), frame.ErrSize},
		"short exit":      {protocol.Host, []byte{5, 0}, frame.ErrSize},
		"close with body": {protocol.Device, []byte{4, 0}, frame.ErrSize},
	} {
		if _, err := frame.Parse(c.bytes, c.from); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// FRM-5, FRM-11: the state machine accepts the prefixes of the specification's patterns, and nothing else.
func TestOrderFollowsThePatterns(t *testing.T) {
	prefixes := map[protocol.Role]*regexp.Regexp{
		protocol.Device: regexp.MustCompile(`^1[23]*4?$`),
		protocol.Host:   regexp.MustCompile(`^(62*|(62*7)?2*5?)$`),
	}
	for role, pattern := range prefixes {
		var explore func(order frame.Order, sent string)
		explore = func(order frame.Order, sent string) {
			for next := frame.Type(0); next <= 8 && len(sent) < 5; next++ {
				after, sequence := order, sent+string('0'+rune(next))
				if got := after.Next(next) == nil; got != pattern.MatchString(sequence) {
					t.Errorf("%s sends %s: accepted is %v", role, sequence, got)
				}
				explore(after, sequence)
			}
		}
		explore(frame.Order{From: role}, "")
	}
}

// FRM-1
func TestFramesComeBackAsSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent, from := frame.Frame{Type: frame.Type(rapid.IntRange(1, 7).Draw(t, "type"))}, protocol.Host
		switch sent.Type {
		case frame.Start, frame.Resize:
			sent.Cols, sent.Rows = rapid.Uint16Min(1).Draw(t, "cols"), rapid.Uint16Min(1).Draw(t, "rows")
		case frame.Data:
			sent.Data = rapid.SliceOfN(rapid.Byte(), 1, 100).Draw(t, "data")
		case frame.Exit:
			sent.ExitCode = rapid.Int32().Draw(t, "code")
		}
		if sent.Type.SentBy(protocol.Device) {
			from = protocol.Device
		}
		encoded, _ := frame.Append(nil, sent)
		if got, err := frame.Parse(encoded, from); err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range [][]byte{{1, 0, 80, 0, 24}, {2, 'x'}, {4}, {5, 255, 255, 255, 255}, {6}, {7, 0}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		for _, from := range []protocol.Role{protocol.Device, protocol.Host} {
			if parsed, err := frame.Parse(b, from); err == nil {
				if again, err := frame.Append(nil, parsed); err != nil || !bytes.Equal(again, b) {
					t.Errorf("written back as %x, %v", again, err)
				}
			}
		}
	})
}

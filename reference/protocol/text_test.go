package protocol_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/protocol"
)

const exampleCode = "bothy_hpc_EXAMPLEhostpairingcode000000000000000000000_4SigQv"

func bytes32(t *rapid.T, label string) protocol.Bytes32 {
	return protocol.Bytes32(rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, label))
}

// CHN-13
func ExampleFingerprint() {
	var noiseKey, authKey protocol.Bytes32
	for i := range noiseKey {
		noiseKey[i], authKey[i] = byte(i), byte(i+32)
	}
	fmt.Println(protocol.Fingerprint(noiseKey, authKey))
	// Output: F0CC-6QS6-RF5D-3BSH-CAZQ-PXMR-J8RA-AHK5-1HF0-9S02-1GW6-BW3J-HK90
}

func TestTypedFingerprints(t *testing.T) {
	for _, typed := range []string{"F0CC-1QS6", "f0cc1qs6", " F0CC 1QS6\r\n", "foCC\u2013lqs6", "\ufeffF0CC\u00a0IQS6"} {
		if got := protocol.NormalizeFingerprint(typed); got != "F0CC1QS6" {
			t.Errorf("%q gives %q", typed, got)
		}
	}
}

func TestPastedCode(t *testing.T) {
	if err := protocol.PairingCode.Check(protocol.TrimCode("\ufeff " + exampleCode + "\r\n")); err != nil {
		t.Error(err)
	}
	for _, code := range []string{"", exampleCode + "\n", exampleCode[:59], protocol.AgentToken.New()} {
		if err := protocol.PairingCode.Check(code); !errors.Is(err, protocol.ErrCodeShape) {
			t.Errorf("%q gives %v", code, err)
		}
	}
}

func TestAnyTypoInACodeShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := []byte(protocol.PairingCode.Format(bytes32(t, "secret")))
		if err := protocol.PairingCode.Check(string(code)); err != nil {
			t.Fatal(err)
		}
		code[rapid.IntRange(0, len(code)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "flip")
		if protocol.PairingCode.Check(string(code)) == nil {
			t.Fatalf("accepted %q", code)
		}
	})
}

func TestRetryAfterIsNeverShortened(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wait := time.Duration(rapid.Int64Range(0, int64(time.Hour)).Draw(t, "wait"))
		got, ok := protocol.ParseRetryAfter(protocol.RetryAfterReason(wait))
		if !ok || got < wait || got > wait+time.Second {
			t.Fatalf("%v came back as %v, %v", wait, got, ok)
		}
	})
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		valid     func(string) bool
		good, bad []string
	}{
		{protocol.ValidProfileName, []string{"shell", "0-a_b"}, []string{"", "Shell", "-a", "a\n", strings.Repeat("a", 65)}},
		{protocol.ValidSessionUser, []string{"_A.b-c", strings.Repeat("a", 64)}, []string{"", ".a", "-a", "a b", strings.Repeat("a", 65)}},
		{protocol.ValidCode, []string{"hd1_user"}, []string{"", "a-b", "/etc"}},
		{protocol.ValidVersion, []string{"0.1.0", "1.2.3-rc.1+b.07"}, []string{"v1.2.3", "1.2", "01.2.3", "1.2.3-01", "1.2.3+"}},
	} {
		for _, name := range c.good {
			if !c.valid(name) {
				t.Errorf("refused %q", name)
			}
		}
		for _, name := range c.bad {
			if c.valid(name) {
				t.Errorf("accepted %q", name)
			}
		}
	}
}

// FuzzOneEncoding checks that whatever parses is written back as it came.
func FuzzOneEncoding(f *testing.F) {
	id, key := protocol.NewID().String(), protocol.Bytes32{}.String()
	for _, seed := range []string{id, "{" + id + "}", strings.ToUpper(id), key, key + "\n", key + "=", key[:42] + "B", exampleCode, "retry_after=-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := protocol.ParseID(text); err == nil && id.String() != text {
			t.Errorf("a second form of %v", id)
		}
		if b, err := protocol.DecodeBase64(text); err == nil && protocol.EncodeBase64(b) != text {
			t.Errorf("a second form of %x", b)
		}
		if b, err := protocol.ParseBytes32(text); err == nil && b.String() != text {
			t.Errorf("a second form of %v", b)
		}
		if protocol.PairingCode.Check(text) == nil && len(text) != len(exampleCode) {
			t.Error("a code of another length")
		}
		if wait, _ := protocol.ParseRetryAfter(text); wait < 0 {
			t.Errorf("a wait of %v", wait)
		}
	})
}

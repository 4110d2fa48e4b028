package instance

import (
	"io"
	"strings"
	"testing"

	"bothy.example/terminal/reference/device"
)

func TestAHostRunsAShellAlsoAfterACrash(t *testing.T) {
	i := Start(t, Options{})
	h := i.AddHost(HostOptions{})
	for range 2 {
		a, err := i.Owner().Open(t.Context(), h.ID, device.Options{Profile: "shell", Cols: 80, Rows: 24})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(a, "echo as-$BOTHY_SESSION_USER; exit\n"); err != nil {
			t.Fatal(err)
		}
		if output, err := io.ReadAll(a); err != nil || !strings.Contains(string(output), "as-owner") {
			t.Fatalf("got %q, %v", output, err)
		}
		a.Detach()
		h.Kill()
		i.AwaitConnected(h, false)
		h.Run()
		i.AwaitConnected(h, true)
	}
}

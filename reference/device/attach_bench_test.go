//go:build linux

package device_test

import (
	"io"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/protocol/frame"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testkit.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkAttachAfter100MB goes from the request to the replay's end, each time at another
// size. Server, host and device share the process, and talk over loopback.
func BenchmarkAttachAfter100MB(b *testing.B) {
	const printed = 100_000_000
	instance, err := demo.Start(b.Context(), demo.Options{Command: []string{"sh", "-c",
		`yes "$(printf '\033[32ma line of coloured output\033[m, and some more')" | head -c 100000000; exec cat`}})
	testkit.Check(b, err)
	b.Cleanup(instance.Close)
	terminal, err := instance.Client.OpenTerminal(b.Context(), instance.HostID, shell)
	testkit.Check(b, err)
	_, err = io.CopyN(io.Discard, terminal, printed)
	testkit.Check(b, err)
	terminal.Detach()
	for name, raw := range map[string]bool{"screen": false, "bytes": true} {
		b.Run(name, func(b *testing.B) {
			options := device.TerminalOptions{Options: shell.Options, RawReplay: raw}
			before := cpuTime(b)
			for b.Loop() {
				options.Cols = 200 - options.Cols
				attached, err := instance.Client.AttachTerminal(b.Context(), terminal.Session.ID, options)
				testkit.Check(b, err)
				replayed := 0
				for o := (device.Output{}); o.Type != frame.ReplayEnd; replayed += len(o.Data) {
					o, err = attached.Next()
					testkit.Check(b, err)
				}
				b.StopTimer()
				attached.Detach()
				b.ReportMetric(float64(replayed)/1024, "KiB")
				b.StartTimer()
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

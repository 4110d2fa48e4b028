package bench

import (
	"bytes"
	"slices"
	"time"
)

const (
	keysPerRound = 300
	keyPause     = time.Millisecond // every process on the way falls asleep between keys
	readerPace   = time.Microsecond // for each byte: 1 MB/s
	floodTime    = time.Second      // fills every queue on the way
)

// echo returns the time that each key took to come back, in microseconds.
func (t *terminal) echo() (times []float64) {
	for range keysPerRound {
		time.Sleep(keyPause)
		start := time.Now()
		t.send("#")
		t.until("#")
		times = append(times, float64(time.Since(start))/float64(time.Microsecond))
	}
	t.send("\n")
	t.until(prompt)
	return times
}

// resume returns the time from a reset of the client's connection to the echo of a key that is typed at once.
func (t *terminal) resume(reset func()) time.Duration {
	start := time.Now()
	reset()
	t.send("#")
	for t.tail = t.tail[:0]; !bytes.Contains(t.tail, []byte("#")); { // a status line may follow it
		t.read(len(t.buffer))
	}
	took := time.Since(start)
	t.send("\n")
	t.until(prompt)
	return took
}

// bulk returns the rate at which a file arrives, in MB/s.
func (t *terminal) bulk() float64 {
	start := time.Now()
	t.send("stty raw; cat " + bulkFile + "; stty -raw\n")
	if n := t.until(prompt); n < bulkSize {
		t.b.Fatalf("%d bytes of %d arrived, ending in %q", n, bulkSize, t.tail)
	}
	return bulkSize / 1e6 / time.Since(start).Seconds()
}

// interrupt returns the milliseconds from Ctrl-C to the prompt, for a slow reader under a flood.
func (t *terminal) interrupt() float64 {
	t.send("yes\n")
	t.readSlowly(func(since time.Duration) bool { return since > floodTime })
	t.send("\x03")
	return milliseconds(t.readSlowly(func(time.Duration) bool { return t.shows(prompt) }))
}

func (t *terminal) readSlowly(done func(since time.Duration) bool) time.Duration {
	start := time.Now()
	for due := start; !done(time.Since(start)); {
		time.Sleep(time.Until(due))
		due = due.Add(time.Duration(t.read(4096)) * readerPace)
	}
	return time.Since(start)
}

// flood returns the MB/s of a program that never stops printing.
func (t *terminal) flood() float64 {
	t.send("yes $(printf %0100d 0)\n")
	rate := steadyRate(func() int { return t.read(len(t.buffer)) })
	t.send("\x03")
	t.until(prompt)
	return rate
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

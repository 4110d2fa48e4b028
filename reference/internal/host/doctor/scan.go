package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
)

const (
	// scanPatience is how long a run waits for the scans that it starts, so that most need no second report.
	scanPatience = time.Second
	// openingPatience is how long an opening waits for its user's scan, within the server's open_timeout.
	openingPatience = 10 * time.Second
)

// A scan is one session user's entry scan (HST-35). Its result stands until the next full run.
type scan struct {
	cancel context.CancelFunc
	done   chan struct{}
	// Set before done is closed:
	findings []Finding
	lost     bool // the helper went away, so the next run scans again
}

func (s *scan) abandon() {
	if s != nil {
		s.cancel()
	}
}

func (s *scan) finished() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func (s *scan) complete() bool { return s != nil && s.finished() && !s.lost }

// Scanned reports whether user's entry scan has found nothing. It waits a
// while for one that runs, or that a full run is about to start.
func (d *Doctor) Scanned(ctx context.Context, user string) bool {
	ctx, cancel := context.WithTimeout(ctx, openingPatience)
	defer cancel()
	for {
		if s := d.scanOf(user); s.complete() {
			return len(s.findings) == 0
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(openingPatience / 200):
		}
	}
}

func (d *Doctor) scanOf(user string) *scan {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i := slices.IndexFunc(d.people, func(p *person) bool { return p.Name == user }); i >= 0 {
		return d.people[i].scan
	}
	return nil
}

// scanAll starts the scans that are due, and returns the state of all.
func (d *Doctor) scanAll(ctx context.Context, recheck func()) (findings []Finding) {
	var started []*scan
	for _, p := range d.people {
		if p.inspection != nil && p.impostor == nil && (p.scan == nil || p.scan.finished() && p.scan.lost) {
			started = append(started, d.startScan(ctx, p, recheck))
		}
	}
	patience, cancel := context.WithTimeout(ctx, scanPatience)
	defer cancel()
	for _, s := range started {
		select {
		case <-s.done:
		case <-patience.Done():
		}
	}
	for _, p := range d.people {
		switch {
		case p.scan.complete():
			findings = append(findings, p.scan.findings...)
		case p.scan != nil && p.impostor == nil:
			findings = append(findings, failure(hd11, codeScanRunning, "no PTY starts for %s until the entry scan has finished", p.Name).of(p.Name))
		}
	}
	return findings
}

func (d *Doctor) startScan(ctx context.Context, p *person, recheck func()) *scan {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.Config.EntryScanTimeout.Duration)
	s, name, locations := &scan{cancel: cancel, done: make(chan struct{})}, p.Name, d.locations(p)
	d.mu.Lock()
	p.scan = s
	d.mu.Unlock()
	go func() {
		defer cancel()
		result, err := probe.Scan.Ask(ctx, d.Helpers, name, locations)
		switch {
		case err == nil:
			s.findings = ofAccount(name, append(d.judgeEntries(name, result.Entries), d.explain(hd11, codeSharedLocation, name, result.Faults)...))
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			s.findings = []Finding{d.edit(failure(hd11, codeScanTimeout, "the entry scan of %s took longer than entry_scan_timeout", name).of(name))}
		default:
			s.lost = true
		}
		if close(s.done); !s.lost && recheck != nil {
			recheck()
		}
	}()
	return s
}

func (d *Doctor) judgeEntries(name string, entries []location.Fault) []Finding {
	findings := d.explain(hd11, "foreign_entry", name, entries)
	for i, f := range findings {
		if entries[i].Flaw == location.Owned {
			findings[i] = f.mend("runuser -u %s -- rm -ri %s && bothy-host doctor", name, f.Path)
		}
	}
	return findings
}

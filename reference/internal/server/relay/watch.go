package relay

import "time"

// The watch samples counters, so that forwarding a message touches no timer.
func (l Limits) tick() time.Duration { return min(l.Stall, l.Ping) / 4 }

// vitals is what the watch last saw of a side.
type vitals struct {
	taken  gauge // what it has taken from us
	heard  gauge // any sign of life
	output gauge // what it has sent, while draining
	pinged time.Time
}

func (v *vitals) start(now time.Time) {
	g := gauge{since: now}
	*v = vitals{taken: g, heard: g, output: g, pinged: now}
}

// gauge tells how long a counter has stood still.
type gauge struct {
	value uint64
	since time.Time
}

// unchangedFor does not count time during which the counter was excused from moving.
func (g *gauge) unchangedFor(value uint64, excused bool, now time.Time) time.Duration {
	if excused || value != g.value {
		g.value, g.since = value, now
	}
	return now.Sub(g.since)
}

func (p *Pipe) inspect() {
	if e, failed := p.findFault(time.Now()); failed {
		p.end(e)
	}
}

func (p *Pipe) findFault(now time.Time) (End, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watch == nil {
		return End{}, false
	}
	for _, s := range [...]Side{Device, Host} {
		if cause, failed := p.check(s, now); failed {
			return End{Side: s, Cause: cause}, true
		}
	}
	p.watch.Reset(p.limits.tick())
	return End{}, false
}

func (p *Pipe) check(s Side, now time.Time) (Cause, bool) {
	c, v := p.Conn(s), &p.sides[s].vitals
	if c == nil {
		return 0, false
	}
	reads, writes := p.sides[s].reads.Load(), p.sides[s].writes.Load()
	paused, blocked := reads%2 == 1, writes%2 == 1
	if s == Host && p.draining.Load() {
		return Drained, v.output.unchangedFor(reads, paused, now) >= p.limits.Stall
	}
	v.output.since = now
	if blocked {
		writes += c.acknowledged()
	}
	if v.taken.unchangedFor(writes, !blocked, now) >= p.limits.Stall {
		return Slow, true
	}
	if now.Sub(v.pinged) >= p.limits.Ping-p.limits.tick() {
		v.pinged = now
		c.ping()
	}
	// A pong cannot be heard from a side that we do not read, nor asked of one
	// whose ping waits behind output.
	return Silent, v.heard.unchangedFor(c.heard.Load(), paused || blocked, now) >= p.limits.Silence
}

package hostcases

import (
	"encoding/json"
	"io"
	"net"
	"slices"

	"bothy.example/terminal/conformance/peer"
)

const maxSightings = 16 << 20

// A program is the runner's side of a [Program]. Its fields are read under the script's lock.
type program struct {
	first, latest sighting
	input         []byte
	done, printed int
	ended         bool

	s      *peer.Script
	conn   net.Conn
	orders int
}

// listenForPrograms returns the address to which programs report.
func (r *run) listenForPrograms() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.Defer(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			r.Defer(func() { conn.Close() })
			go r.watch(&program{s: r.Script, conn: conn})
		}
	}()
	return listener.Addr().String()
}

func (r *run) watch(p *program) {
	sightings := json.NewDecoder(io.LimitReader(p.conn, maxSightings))
	if sightings.Decode(&p.first) != nil {
		return
	}
	r.Note("program %s runs at %dx%d", p.first.Profile, p.first.Cols, p.first.Rows)
	r.Update(func() { r.programs = append(r.programs, p) })
	for {
		var s sighting
		if sightings.Decode(&s) != nil {
			break
		}
		r.Update(func() {
			if p.latest, p.input, p.printed = s, append(p.input, s.Input...), p.printed+s.Printed; s.Done {
				p.done++
			}
		})
	}
	r.Note("program %s has ended", p.first.Profile)
	r.Update(func() { p.ended = true })
}

// nextProgram waits for a program that no step has taken yet.
func (r *run) nextProgram(requirement string) (p *program) {
	r.Wait(requirement, "the profile's program runs in a PTY", func() bool { return len(r.programs) > 0 })
	r.Update(func() { p, r.programs = r.programs[0], r.programs[1:] })
	return p
}

// expectNoProgram fails if a program has started that no step has asked for.
func (r *run) expectNoProgram(requirement string) {
	if n := peer.Read(r.Script, func() int { return len(r.programs) }); n > 0 {
		r.Fail(requirement, "no further PTY", "%d", n)
	}
}

// expectAllEnded is for a session whose program may or may not have got as far as to report.
func (r *run) expectAllEnded() {
	r.Watch(settle, func() bool { return len(r.programs) > 0 })
	r.Wait(r.Rule, "the program is ended", func() bool { return !slices.ContainsFunc(r.programs, func(p *program) bool { return !p.ended }) })
}

func (p *program) tell(o order) {
	p.orders++
	_ = json.NewEncoder(p.conn).Encode(o) // a program that has ended shows in what is awaited next
}

// do waits until the program has carried out the order, and all before it.
func (p *program) do(requirement string, o order) (latest sighting) {
	p.tell(o)
	p.s.Wait(requirement, "the program carries on", func() bool {
		latest = p.latest
		return p.done == p.orders || p.ended
	})
	if peer.Read(p.s, func() bool { return p.done != p.orders }) {
		p.s.Fail(requirement, "the program runs on", "it has ended")
	}
	return latest
}

func (p *program) expectInput(requirement, want string) {
	var got string
	var same int
	p.s.Wait(requirement, "the program reads "+peer.Quote(want), func() bool {
		if len(p.input) < len(want) && string(p.input[same:]) == want[same:len(p.input)] && !p.ended {
			same = len(p.input)
			return false
		}
		got = string(p.input)
		return true
	})
	p.s.Update(func() { p.input = p.input[len(got):] })
	peer.SameBytes(p.s, requirement, "the program's input", want, got)
}

// expectEnd waits until the program is gone, and fails if it read anything that no step has expected.
func (p *program) expectEnd(requirement string) {
	p.s.Wait(requirement, "the program is ended", func() bool { return p.ended || len(p.input) > 0 })
	p.expectInput(requirement, "")
}

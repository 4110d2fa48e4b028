package servercases

import (
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	floodSize = 60_000
	// maxFlood is more than the relay's queue and the buffers of four sockets hold.
	maxFlood = 64 << 20 / floodSize
)

// A flood is numbered messages that one side sends as fast as the server takes them. Its fields are under the script's lock.
type flood struct {
	sent          int
	stop, stopped bool
}

func (s *socket) flood() *flood {
	f := &flood{}
	s.script.Note("%s → messages of %d bytes, for as long as they are taken", s.channel, floodSize)
	go func() {
		for i, stop := 0, false; !stop && i < maxFlood && s.write(websocket.BinaryMessage, []byte(numbered(i, floodSize))) == nil; i++ {
			s.script.Update(func() { f.sent, stop = i+1, f.stop })
		}
		s.script.Update(func() { f.stopped = true })
	}()
	return f
}

// awaitBlocked waits until a flood has stood still for a time.
func (r *run) awaitBlocked(f *flood, still time.Duration) {
	for sent := -1; r.Watch(still, func() bool { moved := f.sent != sent; sent = f.sent; return moved }); {
		r.require(sent < maxFlood, "that the relay stops reading while its receiver takes nothing", "it took 64 MiB")
	}
}

func flowCases() (cases []suite.Case) {
	stall := spans{"relay_stall_timeout": 1}
	for i, side := range []string{"device", "host"} {
		// sides returns the socket of this side first.
		sides := func(ends pair) (receiver, sender *socket) {
			both := []*socket{ends.stream, ends.data}
			return both[i], both[1-i]
		}
		cases = append(cases,
			live("flow/"+side+"-pauses", "RLY-4 RLY-1", "a "+side+" that reads nothing stops its sender, but not the other direction, and loses nothing", func(r *run) {
				receiver, sender := sides(r.newHost().run(r.owner))
				receiver.pause(true)
				f := sender.flood()
				r.awaitBlocked(f, 500*time.Millisecond)
				_ = receiver.write(websocket.PingMessage, nil) // whose pong has to wait
				receiver.sendBytes("the other way")
				sender.expectBytes("the other way")
				r.Update(func() { f.stop = true })
				receiver.pause(false)
				r.rule("RLY-1")
				r.expectFlood(f, receiver, 0)
			}),
			timed(stall, "flow/"+side+"-stalls", "RLY-5", "a "+side+" that takes nothing gets 4014, and the session is detached", func(r *run) {
				ends := r.newHost().run(r.owner)
				receiver, sender := sides(ends)
				receiver.pause(true)
				sender.flood()
				r.await(ends.id, api.SessionDetached)
				receiver.pause(false)
				for n := 0; ; n++ {
					m := receiver.take("close 4014", first)
					if m == nil {
						break
					}
					r.require(string(m.data) == numbered(n, floodSize), "every message up to the close, in order", m)
				}
				receiver.expectClose(4014, "")
			}))
	}
	cases = append(cases, live("flow/before-the-device", "RLY-4 RLY-2", "the queue for a side that has not come is bounded too", func(r *run) {
		h := r.newHost()
		id := h.opened(r.owner)
		f := h.data(id).flood()
		r.awaitBlocked(f, 500*time.Millisecond)
		r.Update(func() { f.stop = true })
		r.rule("RLY-2")
		r.expectFlood(f, r.owner.stream(id), 0)
	}))
	return append(cases, timed(stall, "flow/slow-but-moving", "RLY-6", "a device that reads in bursts, with pauses of a quarter of the limit, is not cut off", func(r *run) {
		ends := r.newHost().run(r.owner)
		ends.stream.pause(true)
		f, taken := ends.data.flood(), 0
		for range 6 {
			began := time.Now()
			r.sleep(r.span / 4)
			r.took(began.Add(r.span / 4))
			began = time.Now()
			ends.stream.pause(false)
			for range 32 { // enough to open the window of any socket
				ends.stream.expectBytes(numbered(taken, floodSize))
				taken++
			}
			ends.stream.pause(true)
			r.took(began)
		}
		r.Update(func() { f.stop = true })
		ends.stream.pause(false)
		r.expectFlood(f, ends.stream, taken)
		ends.exchange()
	}))
}

// expectFlood reads the rest of a flood that has been told to stop.
func (r *run) expectFlood(f *flood, receiver *socket, taken int) {
	for ; ; taken++ {
		r.Wait(r.Rule, "that the relay reads on", func() bool { return f.sent > taken || f.stopped })
		if peer.Read(r.Script, func() int { return f.sent }) <= taken {
			return
		}
		receiver.expectBytes(numbered(taken, floodSize))
	}
}

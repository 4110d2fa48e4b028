package helper

import (
	"os"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

const (
	// chunkSize bounds the output handed on at once. It is small so that little is in flight when Ctrl-C comes.
	// With the 25 bytes of its frame, tag and WebSocket header, it fills one TLS record.
	chunkSize = 16<<10 - 25
	// A read of burstSize suggests that more is coming. Anything less, such as an echo, is handed on at once.
	burstSize = 1 << 10
	// maxLeftover is well above what a PTY can hold. Only a process that escaped its session writes more.
	maxLeftover = 256 << 10
	// closeTimeout bounds the wait for a call on a descriptor, which the account can hold up for as long as its processes live.
	closeTimeout = time.Second
)

// Idle PTYs hold no buffer.
var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Size is that of a terminal.
type Size = wire.Size

// A PTY is a running program's terminal, as the service holds it.
type PTY struct {
	channel *channel
	id      uint64
	claim   Claim
	master  *os.File // or the input of a program on pipes
	pipes   *pipes   // nil on a terminal
	read    func(fd uintptr, p []byte) (int, error)
	release func()
	closing sync.Once

	done     chan struct{} // closed when its processes are gone, or the helper is
	exited   bool
	exitCode int32
}

// finish wakes Output and Write.
func (p *PTY) finish() {
	close(p.done)
	if p.master != nil {
		_ = p.master.SetDeadline(time.Now())
		p.pipes.wake()
	}
}

// Output passes all that the program prints to emit, which must not keep the
// slice, and then returns the exit code. If ok is false there is none, because
// the helper was lost or the PTY closed.
func (p *PTY) Output(emit func([]byte)) (exitCode int32, ok bool) {
	if p.pipes != nil {
		return p.records(emit)
	}
	raw, err := p.master.SyscallConn()
	var chunk *[chunkSize]byte
	var n int
	var readErr error
	poll := func(fd uintptr) bool {
		chunk = chunks.Get().(*[chunkSize]byte)
		if n, readErr = p.read(fd, chunk[:]); n == 0 {
			chunks.Put(chunk)
		}
		return n > 0 || readErr != nil
	}
	flush := func() int {
		size := n
		if n = 0; size > 0 {
			emit(chunk[:size])
			chunks.Put(chunk)
		}
		return size
	}
	for err == nil && readErr == nil {
		err = raw.Read(poll)
		flush()
	}
	<-p.done
	// What the program wrote last is still in the kernel. The end of file is
	// not worth waiting for, since a process that escaped could hold it back.
	for left := maxLeftover; p.exited && left > 0; {
		if raw.Control(func(fd uintptr) { poll(fd) }) != nil {
			return 0, false
		}
		if n == 0 {
			break
		}
		left -= flush()
	}
	return p.exitCode, p.exited
}

// gather joins the reads of a burst, which the kernel hands out 4 KiB at a time.
func gather(fd uintptr, p []byte) (total int, err error) {
	for n := burstSize; n >= burstSize && total < len(p) && err == nil; total += n {
		n, err = readNow(fd, p[total:])
	}
	return total, err
}

// Write types b. It waits while the program does not read, until the
// program ends or [PTY.Interrupt] is called.
func (p *PTY) Write(b []byte) (int, error) { return p.master.Write(b) }

// Interrupt makes writes fail, one that is waiting too, until resume is called.
func (p *PTY) Interrupt() (resume func()) {
	_ = p.master.SetWriteDeadline(time.Now())
	return func() {
		p.channel.mu.Lock() // against finish
		defer p.channel.mu.Unlock()
		select {
		case <-p.done:
		default:
			_ = p.master.SetWriteDeadline(time.Time{})
		}
	}
}

// Resize sets the terminal's size.
func (p *PTY) Resize(size Size) error { return wire.Resize(p.master, size) }

// Close hangs up, and returns when the whole process tree is gone or has been
// left to the service manager. No input or output passes once it is called,
// whatever the helper does (HST-8).
func (p *PTY) Close() {
	p.closing.Do(func() {
		defer p.release()
		if p.pipes == nil {
			closeSoon(p.master)
		} else { // the program must not take input that was cut short for whole
			_ = p.master.SetDeadline(time.Now())
			defer closeSoon(p.master)
			closeSoon(p.pipes.outputs[:]...)
		}
		p.kill(wire.OpKill) // also after the end, whose exit code the helper keeps until then
	})
}

// closeSoon lets no further call on the files begin, and waits a while for those that are under way.
func closeSoon(files ...*os.File) {
	closed := make(chan error, len(files))
	for _, f := range files {
		go func() { closed <- f.Close() }()
	}
	timeout := time.After(closeTimeout)
	for range files {
		select {
		case <-closed:
		case <-timeout:
			return
		}
	}
}

func (p *PTY) kill(op string) {
	p.channel.send(wire.Message{Op: op, ID: p.id})
	timeout := time.AfterFunc(2*wire.KillTimeout, func() { p.channel.fail(errSilent) })
	defer timeout.Stop()
	<-p.done
}

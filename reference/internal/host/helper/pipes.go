package helper

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// What a program leaves running is killed after one or two such spans without output (EXE-16).
	lingerTime = 2 * time.Second
	// maxPipeLeftover is more than an account may make a pipe hold.
	maxPipeLeftover = 2 << 20
)

type record [frame.RecordHeader + frame.MaxRecord]byte

var records = sync.Pool{New: func() any { return new(record) }}

// pipes is what a [PTY] has besides when its program runs on pipes. Its methods but read take nil.
type pipes struct {
	outputs [2]*os.File
	exited  chan struct{} // closed when the program itself has
	exit    func()

	emitting sync.Mutex    // keeps each record whole
	emits    atomic.Uint64 // odd during one
}

func newPipes() *pipes {
	exited := make(chan struct{})
	return &pipes{exited: exited, exit: sync.OnceFunc(func() { close(exited) })}
}

func (p *pipes) wake() {
	if p != nil {
		_, _ = p.outputs[0].SetDeadline(time.Now()), p.outputs[1].SetDeadline(time.Now())
	}
}

func (p *pipes) close() {
	if p != nil {
		p.outputs[0].Close()
		p.outputs[1].Close()
	}
}

// checkFiles refuses any descriptors but those that the start has asked for.
func (p *PTY) checkFiles(m wire.Message) error {
	switch {
	case p.pipes != nil:
		return errors.Join(checkPipe(m.File), checkPipe(m.Outputs[0]), checkPipe(m.Outputs[1]))
	case m.Outputs[0] != nil:
		return errors.New("the helper sent several descriptors for a PTY")
	}
	return checkMaster(m.File)
}

// checkPipe refuses any descriptor but a pipe.
func checkPipe(f *os.File) error {
	if info, err := f.Stat(); err != nil || info.Mode().Type() != os.ModeNamedPipe {
		return errors.New("the helper sent a descriptor that is no pipe")
	}
	return nil
}

// records is [PTY.Output] for a program on pipes. Each call of emit gets one record (EXE-9).
func (p *PTY) records(emit func([]byte)) (exitCode int32, ok bool) {
	var readers sync.WaitGroup
	readers.Go(func() { p.read(frame.Stdout, emit) })
	readers.Go(func() { p.read(frame.Stderr, emit) })
	drained := make(chan struct{})
	go func() { readers.Wait(); close(drained) }()
	select {
	case <-p.pipes.exited:
		p.pipes.linger(drained)
		p.kill()
	case <-p.done:
	}
	<-drained
	return p.exitCode, p.exited
}

// linger waits while output comes. The time in which it waits for the device is not silence.
func (p *pipes) linger(drained <-chan struct{}) {
	for {
		before := p.emits.Load()
		select {
		case <-drained:
			return
		case <-time.After(lingerTime):
		}
		if before%2 == 0 && p.emits.Load() == before {
			return
		}
	}
}

// read passes on one stream until it ends, is shut, or has no process left to write to it.
func (p *PTY) read(stream frame.Stream, emit func([]byte)) {
	raw, err := p.pipes.outputs[stream-1].SyscallConn()
	var r *record
	var n int
	var readErr error
	poll := func(fd uintptr) bool {
		r = records.Get().(*record)
		if n, readErr = readNow(fd, r[frame.RecordHeader:]); n == 0 {
			records.Put(r)
		}
		return n > 0 || readErr != nil
	}
	flush := func() int {
		size := n
		if n = 0; size > 0 {
			frame.AppendRecordHeader(r[:0], stream, size)
			p.pipes.emit(emit, r[:frame.RecordHeader+size])
			records.Put(r)
		}
		return size
	}
	for err == nil && readErr == nil {
		err = raw.Read(poll)
		flush()
	}
	for left := maxPipeLeftover; errors.Is(err, os.ErrDeadlineExceeded) && left > 0; left -= flush() {
		if raw.Control(func(fd uintptr) { poll(fd) }) != nil || n == 0 {
			return
		}
	}
}

func (p *pipes) emit(emit func([]byte), record []byte) {
	p.emitting.Lock()
	defer p.emitting.Unlock()
	p.emits.Add(1)
	defer p.emits.Add(1)
	emit(record)
}

// The rest of this file is for a program on pipes alone.

// EndInput closes the program's input. No Write may be under way.
func (p *PTY) EndInput() { p.master.Close() }

// Shut makes the program's next write to this stream fail.
func (p *PTY) Shut(stream frame.Stream) { p.pipes.outputs[stream-1].Close() }

// Signal has the helper signal the program's process group. It may wait for the helper.
func (p *PTY) Signal(n frame.SignalNumber) {
	p.channel.send(wire.Message{Op: wire.OpSignal, ID: p.id, Signal: n})
}

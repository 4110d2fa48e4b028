package helper

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// What a program leaves running is killed after one or two such spans without output (EXE-16).
	lingerTime = 2 * time.Second
	// maxPipeLeftover is more than an account may make a pipe hold.
	maxPipeLeftover = 2 << 20
)

// A full record fills two frames, and leaves no few bytes for a third.
type record [2 * stream.MaxFrame]byte

var records = sync.Pool{New: func() any { return new(record) }}

// pipes is what a [PTY] has besides when its program runs on pipes. Its methods wake and close take nil.
type pipes struct {
	outputs [2]*os.File
	exited  chan struct{} // closed when the program itself has
	exit    func()

	// read fills record with one of this stream, without waiting, and returns its length or 0.
	read func(fd uintptr, stream frame.Stream, record []byte) (int, error)

	emitting sync.Mutex    // keeps each record whole, and in the order of the reads
	emits    atomic.Uint64 // odd during one
}

func newPipes() *pipes {
	exited := make(chan struct{})
	return &pipes{exited: exited, read: readRecord, exit: sync.OnceFunc(func() { close(exited) })}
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
	readers.Go(func() { p.readStream(frame.Stdout, emit) })
	readers.Go(func() { p.readStream(frame.Stderr, emit) })
	drained := make(chan struct{})
	go func() { readers.Wait(); close(drained) }()
	select {
	case <-p.pipes.exited:
		p.pipes.linger(drained)
		p.kill(wire.OpClear)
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

// readStream passes on one stream until it ends, is shut, or has no process left to write to it.
func (p *PTY) readStream(stream frame.Stream, emit func([]byte)) {
	raw, err := p.pipes.outputs[stream-1].SyscallConn()
	for err == nil {
		if err = raw.Read(readable); err == nil {
			_, err = p.pipes.pass(raw, stream, emit)
		}
	}
	for left := maxPipeLeftover; errors.Is(err, os.ErrDeadlineExceeded) && left > 0; {
		n, _ := p.pipes.pass(raw, stream, emit)
		if left -= n; n == 0 {
			return
		}
	}
}

// pass emits one record, if the pipe holds anything. It waits for its turn outside raw, where it would hold up [PTY.Shut].
func (p *pipes) pass(raw syscall.RawConn, stream frame.Stream, emit func([]byte)) (n int, err error) {
	p.emitting.Lock()
	defer p.emitting.Unlock()
	r := records.Get().(*record)
	defer records.Put(r)
	if closed := raw.Control(func(fd uintptr) { n, err = p.read(fd, stream, r[:]) }); n == 0 {
		return 0, cmp.Or(closed, err)
	}
	p.emits.Add(1)
	defer p.emits.Add(1)
	emit(r[:n])
	return n, err
}

func readRecord(fd uintptr, stream frame.Stream, record []byte) (int, error) {
	n, err := readNow(fd, record[frame.RecordHeader:])
	if n == 0 {
		return 0, err
	}
	frame.AppendRecordHeader(record[:0], stream, n)
	return frame.RecordHeader + n, err
}

// The rest of this file is for a program on pipes alone.

// EndInput closes the program's input. No Write may be under way. It may wait for the helper.
func (p *PTY) EndInput() {
	p.master.Close()
	p.tell(wire.Message{Op: wire.OpEndInput})
}

// Shut makes the program's next write to this stream fail.
func (p *PTY) Shut(stream frame.Stream) { p.pipes.outputs[stream-1].Close() }

// Signal has the helper signal the program's process group. It may wait for the helper.
func (p *PTY) Signal(n frame.SignalNumber) {
	p.tell(wire.Message{Op: wire.OpSignal, Signal: n})
}

func (p *PTY) tell(m wire.Message) {
	select {
	case <-p.done:
	default:
		m.ID = p.id
		p.channel.send(m)
	}
}

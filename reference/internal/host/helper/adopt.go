package helper

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

// InputRole names the descriptor that takes input, among [PTY.Files].
const InputRole = "m"

// OutputRole names that of a stream of a program on pipes.
func OutputRole(stream frame.Stream) string { return strconv.Itoa(int(stream)) }

// A Claim is the service's own record of where a program runs. With the descriptors, it lets the next service take the PTY over.
type Claim struct {
	Helper int    `json:"helper"` // its process ID
	ID     uint64 `json:"id"`
	Pipes  bool   `json:"pipes,omitzero"`
}

// Claim returns that of p.
func (p *PTY) Claim() Claim { return p.claim }

// Files returns p's descriptors, each under a short name.
func (p *PTY) Files() map[string]*os.File {
	files := map[string]*os.File{InputRole: p.master}
	if p.pipes != nil {
		files[OutputRole(frame.Stdout)], files[OutputRole(frame.Stderr)] = p.pipes.outputs[0], p.pipes.outputs[1]
	}
	return files
}

// Input returns the file to which [PTY.Write] writes.
func (p *PTY) Input() *os.File { return p.master }

// A Reader reads a program's output without waiting, and returns 0 without an error if there is none.
type Reader interface {
	Read(fd uintptr, p []byte) (int, error)
	ReadRecord(fd uintptr, stream frame.Stream, record []byte) (int, error)
}

// ReadBy has [PTY.Output] get its bytes from r.
func (p *PTY) ReadBy(r Reader) {
	if p.read = r.Read; p.pipes != nil {
		p.pipes.read = r.ReadRecord
	}
}

// Inherited returns a PTY of the last service's, for [Pool.Adopt]. A pipe that is missing was closed by that service.
func Inherited(claim Claim, files map[string]*os.File) (*PTY, error) {
	p := &PTY{id: claim.ID, claim: claim, master: files[InputRole], read: gather, done: make(chan struct{})}
	if !claim.Pipes {
		return p, checkMaster(p.master)
	}
	closed, err := os.Open(os.DevNull)
	closed.Close()
	p.master, p.pipes = cmp.Or(p.master, closed), newPipes()
	p.pipes.outputs = [2]*os.File{cmp.Or(files[OutputRole(frame.Stdout)], closed), cmp.Or(files[OutputRole(frame.Stderr)], closed)}
	return p, err
}

// Gone returns a PTY whose processes ended under the last service. It has no input or output.
func Gone(claim Claim) *PTY {
	p := &PTY{channel: new(channel), claim: claim, pipes: newPipes(), done: make(chan struct{})}
	p.closing.Do(p.finish)
	return p
}

// Succeed says that an earlier service may have left helpers running. Each that is not adopted is ended before its account is used (SUR-7).
func (p *Pool) Succeed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.successor = true
}

// Adopt tells user's helper that these PTYs go on, and that any other must end. It comes before any other use of
// that account. The helper says nothing in return but the ends of these programs. After an error, all under it is being ended.
func (p *Pool) Adopt(ctx context.Context, user string, ptys []*PTY) error {
	s := p.slot(user)
	s.dialing <- struct{}{}
	defer func() { <-s.dialing }()
	s.dirty = false
	c, err := p.dial(ctx, user, s)
	if err != nil {
		p.noteImpostor(s, err)
		s.dirty = true
		p.running.Go(func() { p.clear(user, s) }) // it can take long, and the other accounts' sessions would end meanwhile (SUR-8)
		return err
	}
	if slices.ContainsFunc(ptys, func(pty *PTY) bool { return pty.claim.Helper != c.helper }) {
		c.fail(errRetired)
		return errors.New("the helper that ran them has gone")
	}
	c.mu.Lock() // so that no ping goes first
	defer c.mu.Unlock()
	if c.ctx.Err() != nil { // abandon may have passed
		return context.Cause(c.ctx)
	}
	m := wire.Message{Op: wire.OpAdopt}
	for _, pty := range ptys {
		pty.channel, pty.release = c, func() { p.count(s, -1) }
		c.ptys[pty.id], c.lastID, m.IDs = pty, max(c.lastID, pty.id), append(m.IDs, pty.id)
	}
	p.count(s, len(ptys))
	c.send(m)
	return nil
}

// clear ends what is left under user's helper, unless a dial has done so.
func (p *Pool) clear(user string, s *slot) {
	s.dialing <- struct{}{}
	defer func() { <-s.dialing }()
	ctx, cancel := context.WithTimeout(context.Background(), resetTimeout)
	defer cancel()
	s.dirty = s.dirty && p.manager.Reset(ctx, user) != nil
}

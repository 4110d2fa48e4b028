package parked

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/layout"
)

// The file is sparse, and each part has a region of its own. Output comes last, so the
// file's size counts it. The file's position counts the input that is written to the program.
const (
	noteAt   = 1 << 12 // says where the latest record of a program on pipes begins, and of which stream it is
	recordAt = 1 << 20 // a record or a screen is written beside the last, which stands until the head names the new one
	inputAt  = 1 << 29
	screenAt = 1 << 31
	outputAt = 1 << 33

	// Input goes round in its region, since Linux sends nothing to a PTY or a pipe from beyond 2 GiB. Far less than this ever waits.
	inputRing = 1 << 30
	maxPart   = 1 << 30 // that is read at once
)

// ErrEnded is what a read or a write gives when the session or the turn has ended under it.
var ErrEnded = errors.New("the session or the turn has ended")

// Marks are the numbers that change with each key and each piece of output.
type Marks struct {
	Stream                            stream.Numbers
	LastInput, LastOutput, DetachedAt Instant
}

// The head says what counts in the rest of the file. It lies in one page, so a kill never cuts its write short.
type head struct {
	Format         uint64
	Record, Screen slot
	ScreenOf       int64 // the output position
	// The input that is the program's. What lies before is discarded, and what lies after was never acknowledged.
	InputFrom, InputEnd int64
	Marks
}

type slot struct{ At, Length int64 }

// A Journal is one session's state. A change counts from the next [Journal.Commit], so a kill
// loses all changes since the last one, or none. Read and Write may run beside any other method.
// The caller orders the rest.
type Journal struct {
	// Held has the session's own descriptors, if the journal is inherited. They are the caller's.
	Held map[string]*os.File

	store                   *Store
	name                    string
	file, stageOut, stageIn *os.File
	heldRoles               []string
	releasing               sync.Once

	head   head
	buffer []byte
	stale  []slot // to be freed once the head no longer names them
	failed error  // since then nothing is committed

	position int64 // of the file; Write's

	mu    sync.Mutex
	size  int64 // of the output
	ended bool
}

func newJournal(s *Store, name string, files map[string]*os.File) *Journal {
	j := &Journal{
		store: s, name: name, file: files[fileRole], stageOut: files[stageOutRole], stageIn: files[stageInRole],
		Held: maps.Clone(files), head: head{Format: layout.ParkedFormat},
	}
	maps.DeleteFunc(j.Held, func(role string, _ *os.File) bool {
		return role == fileRole || role == stageOutRole || role == stageInRole
	})
	j.heldRoles = slices.Collect(maps.Keys(j.Held))
	return j
}

func (j *Journal) load() (err error) {
	err = binary.Read(io.NewSectionReader(j.file, 0, noteAt), binary.LittleEndian, &j.head)
	switch {
	case j.head.Format != 0 && j.head.Format != layout.ParkedFormat: // SUR-10
		err = fmt.Errorf("a session is parked in format %d, and this release reads %d", j.head.Format, layout.ParkedFormat)
	case err != nil || j.head.Record.Length == 0 || j.stageIn == nil || j.stageOut == nil:
		err = errors.New("a session was only partly parked")
	default:
		err = j.recover()
	}
	if err != nil {
		j.Abandon()
	}
	return err
}

// SetRecord replaces the record, which is all that changes seldom.
func (j *Journal) SetRecord(record []byte) { j.replace(&j.head.Record, recordAt, record) }

// SetScreen replaces the screen by that at an output position, and lets go of the output before keep.
func (j *Journal) SetScreen(screen []byte, position, keep int64) {
	j.replace(&j.head.Screen, screenAt, screen)
	j.head.ScreenOf, j.stale = position, append(j.stale, slot{outputAt, keep})
}

// ScreenOf returns the output position of the screen.
func (j *Journal) ScreenOf() int64 { return j.head.ScreenOf }

func (j *Journal) replace(s *slot, region int64, content []byte) {
	if j.stale = append(j.stale, *s); s.At == region {
		region *= 2
	}
	*s = slot{region, int64(len(content))}
	j.put(content, region)
}

func (j *Journal) put(content []byte, at int64) {
	if j.failed == nil {
		_, j.failed = j.file.WriteAt(content, at)
	}
}

// AddInput appends to the input that waits for the program.
func (j *Journal) AddInput(data []byte) {
	for _, piece := range inputPieces(j.head.InputEnd, j.head.InputEnd+int64(len(data))) {
		j.put(data[:piece.Length], piece.At)
		data, j.head.InputEnd = data[piece.Length:], j.head.InputEnd+piece.Length
	}
}

// inputPieces returns where the input between two positions lies.
func inputPieces(from, to int64) (pieces []slot) {
	for from < to {
		length := min(to-from, inputRing-from%inputRing)
		pieces, from = append(pieces, slot{inputAt + from%inputRing, length}), from+length
	}
	return pieces
}

// DiscardInput drops the input that waits.
func (j *Journal) DiscardInput() { j.head.InputFrom = j.head.InputEnd }

// InputEnd returns the position after the last input.
func (j *Journal) InputEnd() int64 { return j.head.InputEnd }

// Commit makes the changes count, with these marks. A record or a screen is replaced at most once between two calls.
func (j *Journal) Commit(marks Marks) error {
	j.head.Marks = marks
	j.buffer, _ = binary.Append(j.buffer[:0], binary.LittleEndian, &j.head) // its size is fixed
	if j.put(j.buffer, 0); j.failed == nil {
		for _, s := range j.stale {
			erase(j.file, s.At, s.Length)
		}
	}
	j.stale = j.stale[:0]
	return j.failed
}

// A State is all that an inherited journal holds.
type State struct {
	Marks
	Record, Screen []byte
	Input          []byte // that waits for the program
}

// State reads an inherited journal.
func (j *Journal) State() (s State, err error) {
	end := j.head.InputEnd
	written := end - (end+inputRing-max(0, j.position-inputAt))%inputRing
	var errs [3]error
	s.Marks = j.head.Marks
	s.Record, errs[0] = j.get(j.head.Record)
	s.Screen, errs[1] = j.get(j.head.Screen)
	s.Input, errs[2] = j.get(inputPieces(max(j.head.InputFrom, written), end)...)
	return s, errors.Join(errs[:]...)
}

// Output returns the output of an inherited journal from a position on. It may go beyond what the marks count as printed.
func (j *Journal) Output(from int64) ([]byte, error) {
	return j.get(slot{outputAt + from, j.size - from})
}

func (j *Journal) get(pieces ...slot) (content []byte, err error) {
	for _, s := range pieces {
		if s.Length < 0 || s.Length > maxPart {
			return nil, errors.New("a journal is damaged")
		}
		piece := make([]byte, s.Length)
		if _, err := j.file.ReadAt(piece, s.At); err != nil {
			return nil, err
		}
		content = append(content, piece...)
	}
	return content, nil
}

// End commits a last record, and discards all content (LIF-20).
func (j *Journal) End(record []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ended, j.head.Screen, j.head.InputFrom = true, slot{}, j.head.InputEnd
	j.SetRecord(record)
	size := int64(inputAt)
	if j.Commit(Marks{}) != nil {
		size = 0 // the record of a running session must not stand
	}
	_ = j.file.Truncate(size)
}

// Release has the service manager close its copies of the session's own descriptors, which hangs up a PTY. Without roles it means all.
func (j *Journal) Release(roles ...string) {
	if len(roles) > 0 {
		j.store.remove(j.name, roles...)
	} else {
		j.releasing.Do(func() { j.store.remove(j.name, j.heldRoles...) })
	}
}

// Close takes the journal out of the store.
func (j *Journal) Close() {
	j.Release()
	j.store.remove(j.name, fileRole, stageOutRole, stageInRole)
	j.file.Close()
	j.stageOut.Close()
	j.stageIn.Close()
}

// Abandon closes the descriptors in Held, for a session that is not taken over.
func (j *Journal) Abandon() {
	for _, f := range j.Held {
		f.Close()
	}
}

// An Instant is a reading of the machine's monotonic clock, which setting the time does not move.
type Instant int64

var epoch, epochInstant = time.Now(), now()

// At converts a time of this process.
func At(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return epochInstant + Instant(t.Sub(epoch))
}

// Time undoes [At], also in another process.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return epoch.Add(time.Duration(i - epochInstant))
}

package parked

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/direct"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

// A kill can fall between any two calls. So bytes never pass through this process on their way to or
// from the program: each call that moves some also changes a count that the kernel keeps (SUR-5).
// Output goes to a pipe, the stage, and from there to the end of the file. Input goes from the file's position.

const (
	// A read of burstSize suggests that more is coming. Anything less, such as an echo, is handed on at once.
	burstSize = 1 << 10
	// A pipe holds the file's own pages, not copies. It takes at most 1 MiB, so input this far back has been read.
	pipeLag = 2 << 20
	// eraseSpan is more than can have been discarded since the last write.
	eraseSpan = 64 << 20
)

// Read is a read of the program's output that does not wait, and returns 0 without an error if there is none.
func (j *Journal) Read(from uintptr, p []byte) (total int, err error) {
	first := len(p)
	if j.streak < 2 { // the read that gets an echo, and the next, which finds nothing
		first = min(first, direct.Short)
	}
	if total, err = j.stage(from, first, len(p)); total == 0 {
		j.streak = 0
		return 0, err
	}
	j.streak = min(j.streak+1, 2)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended {
		return 0, ErrEnded
	}
	at := j.size
	if err := j.unstage(total); err != nil {
		return 0, err
	}
	if err := whole(direct.Pread, j.file, p[:total], outputAt+at); err != nil {
		return 0, err
	}
	return total, err
}

// ReadRecord is [Journal.Read] for one stream of a program on pipes. It gives a whole record (EXE-9), and runs beside no other read.
func (j *Journal) ReadRecord(from uintptr, stream frame.Stream, record []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended {
		return 0, ErrEnded
	}
	at := j.size
	if err := j.note(stream); err != nil {
		return 0, err
	}
	limit := len(record) - frame.RecordHeader
	staged, err := j.stage(from, limit, limit)
	if staged == 0 {
		return 0, err
	}
	if err := j.unstageRecord(stream, at, staged); err != nil {
		return 0, err
	}
	return j.file.ReadAt(record[:j.size-at], outputAt+at)
}

// note says that what is staged from now on belongs to a record of this stream, at the present end of the output.
func (j *Journal) note(stream frame.Stream) error {
	_, err := j.file.WriteAt(binary.LittleEndian.AppendUint64([]byte{byte(stream)}, uint64(j.size)), noteAt)
	return err
}

// unstageRecord completes the record that begins at an output position.
func (j *Journal) unstageRecord(stream frame.Stream, at int64, staged int) error {
	body := at + frame.RecordHeader
	j.size = max(j.size, body)
	if _, err := j.file.WriteAt(frame.AppendRecordHeader(nil, stream, int(j.size-body)+staged), outputAt+at); err != nil {
		return err
	}
	return j.unstage(staged)
}

// stage joins the reads of a burst, which a PTY hands out 4 KiB at a time. It begins with a read of first bytes.
func (j *Journal) stage(from uintptr, first, limit int) (total int, err error) {
	err = wire.Control(j.stageIn, func(stage int) error {
		for count := first; count > 0; {
			n, err := direct.Splice(int(from), stage, nil, count)
			switch {
			case errors.Is(err, unix.EINTR):
				continue
			case errors.Is(err, unix.EAGAIN):
				return nil
			case err != nil:
				return err
			case n == 0:
				return io.EOF
			}
			if total += n; n < min(count, burstSize) {
				break
			}
			count = limit - total
		}
		return nil
	})
	return total, err
}

// unstage moves the count bytes in the stage to the file.
func (j *Journal) unstage(count int) error {
	return wire.Control(j.stageOut, func(stage int) error {
		return wire.Control(j.file, func(file int) error {
			for end := j.size + int64(count); j.size < end; {
				at := outputAt + j.size
				n, err := direct.Splice(stage, file, &at, int(end-j.size))
				if err == nil {
					j.size += int64(n)
				} else if !errors.Is(err, unix.EINTR) {
					return err
				}
			}
			return nil
		})
	})
}

// recover reads the kernel's counts, and finishes a move that a kill has cut short.
func (j *Journal) recover() error {
	info, err := j.file.Stat()
	if err != nil {
		return err
	}
	j.size = max(0, info.Size()-outputAt)
	if j.position, err = j.file.Seek(0, io.SeekCurrent); err != nil {
		return err
	}
	var staged int
	if err := wire.Control(j.stageOut, func(stage int) (err error) {
		staged, err = unix.IoctlGetInt(stage, unix.TIOCINQ)
		return err
	}); err != nil {
		return err
	}
	var note [9]byte
	if _, err := j.file.ReadAt(note[:], noteAt); err != nil {
		return err
	}
	if stream := frame.Stream(note[0]); stream != 0 && staged > 0 {
		return j.unstageRecord(stream, int64(binary.LittleEndian.Uint64(note[1:])), staged)
	}
	return j.unstage(staged)
}

// Write writes count bytes of input, from a position on, as a write to the file to would. It then erases them.
func (j *Journal) Write(to *os.File, from int64, count int) (err error) {
	spent := from
	for _, piece := range inputPieces(from, from+int64(count)) {
		if err = j.send(to, piece); j.position >= piece.At {
			spent += min(j.position-piece.At, piece.Length)
		}
		if err != nil {
			break
		}
	}
	if to != j.input {
		info, err := to.Stat()
		j.input, j.inputIsPTY = to, err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	if !j.inputIsPTY {
		spent -= pipeLag
	}
	for _, piece := range inputPieces(max(0, spent-eraseSpan), spent) {
		erase(j.file, piece, count)
	}
	return err
}

func (j *Journal) send(to *os.File, piece slot) error {
	raw, err := to.SyscallConn()
	if err == nil && j.position != piece.At { // the first input, or some was discarded, or the ring begins again
		j.position, err = j.file.Seek(piece.At, io.SeekStart)
	}
	if err != nil {
		return err
	}
	end := piece.At + piece.Length
	var failure error
	err = raw.Write(func(fd uintptr) (done bool) {
		failure = wire.Control(j.file, func(file int) error {
			for j.position < end {
				switch n, err := direct.Sendfile(int(fd), file, int(end-j.position)); {
				case err == nil && n == 0:
					return ErrEnded
				case err == nil:
					j.position += int64(n)
				case !errors.Is(err, unix.EINTR):
					return err
				}
			}
			return nil
		})
		return !errors.Is(failure, unix.EAGAIN)
	})
	if err != nil { // a deadline, or the file is closed
		return ErrEnded
	}
	return failure
}

// erase frees a part of the file that holds about count bytes, and then reads as zeros. If it fails, the memory goes with the session.
func erase(f *os.File, s slot, count int) {
	if s.Length > 0 {
		_ = wire.Control(f, func(fd int) error { return direct.Punch(fd, s.At, s.Length, count) })
	}
}

func writeAt(f *os.File, p []byte, at int64) error { return whole(direct.Pwrite, f, p, at) }

// whole repeats a read or a write at an offset until all of p has moved.
func whole(move func(fd int, p []byte, at int64) (int, error), f *os.File, p []byte, at int64) error {
	return wire.Control(f, func(fd int) error {
		for len(p) > 0 {
			switch n, err := move(fd, p, at); {
			case err == nil && n == 0:
				return io.ErrUnexpectedEOF
			case err == nil:
				p, at = p[n:], at+int64(n)
			case !errors.Is(err, unix.EINTR):
				return err
			}
		}
		return nil
	})
}

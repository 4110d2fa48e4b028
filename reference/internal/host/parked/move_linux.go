package parked

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

// A kill can fall between any two calls. So bytes never pass through this process on their way to or
// from the program: each call that moves some also changes a count that the kernel keeps (SUR-5).
// Output goes to a pipe, the stage, and from there to the end of the file. Input goes from the file's position.
//
// The account can make any call on a program's descriptor wait: a splice holds a pipe's lock while it waits for its other
// end, and a helper shares the mode of a PTY. So those calls hold no lock here, and are never made by package direct.

const (
	// A read of burstSize suggests that more is coming. Anything less, such as an echo, is handed on at once.
	burstSize = 1 << 10
	// A pipe holds the file's own pages, not copies, and the program may splice them onward. A page that is erased whole
	// keeps its bytes for them, and one that is erased in part does not. So such input goes in steps of a huge page.
	pipeStep = 2 << 20
	// eraseSpan is more than can have been discarded since the last write.
	eraseSpan = 64 << 20
)

// Read is a read of the program's output that does not wait, and returns 0 without an error if there is none.
func (j *Journal) Read(from uintptr, p []byte) (total int, err error) {
	total, err = j.stage(from, len(p))
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended {
		return 0, ErrEnded
	} else if total == 0 {
		return 0, err
	}
	at := j.size
	if err := j.unstage(total); err != nil {
		return 0, err
	}
	if _, err := j.file.ReadAt(p[:total], outputAt+at); err != nil {
		return 0, err
	}
	return total, err
}

// ReadRecord is [Journal.Read] for one stream of a program on pipes. It gives a whole record (EXE-9), and runs beside no other read.
func (j *Journal) ReadRecord(from uintptr, stream frame.Stream, record []byte) (int, error) {
	at, staged := j.size, 0
	err := j.note(stream)
	if err == nil {
		staged, err = j.stage(from, len(record)-frame.RecordHeader)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended {
		return 0, ErrEnded
	} else if staged == 0 {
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

// stage joins the reads of a burst, which a PTY hands out 4 KiB at a time.
func (j *Journal) stage(from uintptr, limit int) (total int, err error) {
	err = wire.Control(j.stageIn, func(stage int) error {
		for total < limit {
			n, err := unix.Splice(int(from), nil, stage, nil, limit-total, unix.SPLICE_F_NONBLOCK)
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
			if total += int(n); n < burstSize {
				break
			}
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
				n, err := unix.Splice(stage, nil, file, &at, int(end-j.size), unix.SPLICE_F_NONBLOCK)
				if err == nil {
					j.size += int64(n) //nolint:unconvert // narrower on 32 bits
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
	if info, err := to.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		spent -= spent % pipeStep
	}
	for _, piece := range inputPieces(max(0, spent-eraseSpan), spent) {
		erase(j.file, piece.At, piece.Length)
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
				switch n, err := unix.Sendfile(int(fd), file, nil, int(end-j.position)); {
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

// erase frees a part of the file, which then reads as zeros. If it fails, the memory goes with the session.
func erase(f *os.File, at, length int64) {
	if length > 0 {
		_ = wire.Control(f, func(fd int) error {
			return unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, at, length)
		})
	}
}

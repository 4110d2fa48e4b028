package direct

import (
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The calls in this file are for files in memory, and for descriptors that never block. Each is direct
// only if it moves no more than a key or its echo, so a goroutine with real work still tells the runtime.

// Short is the most bytes that such a call moves directly.
const Short = 512

// quick is false where an offset takes two arguments.
func quick(count int) bool { return count <= Short && strconv.IntSize == 64 }

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// Pread is [unix.Pread].
func Pread(fd int, p []byte, at int64) (int, error) {
	if !quick(len(p)) {
		return unix.Pread(fd, p, at)
	}
	return result(unix.RawSyscall6(unix.SYS_PREAD64, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), uintptr(at), 0, 0))
}

// Pwrite is [unix.Pwrite].
func Pwrite(fd int, p []byte, at int64) (int, error) {
	if !quick(len(p)) {
		return unix.Pwrite(fd, p, at)
	}
	return result(unix.RawSyscall6(unix.SYS_PWRITE64, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), uintptr(at), 0, 0))
}

// Splice moves up to count bytes without waiting, to the offset at unless that is nil.
func Splice(from, to int, at *int64, count int) (int, error) {
	if !quick(count) {
		n, err := unix.Splice(from, nil, to, at, count, unix.SPLICE_F_NONBLOCK)
		return int(n), err //nolint:unconvert // wider on 64 bits
	}
	return result(unix.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), uintptr(unsafe.Pointer(at)), uintptr(count), unix.SPLICE_F_NONBLOCK))
}

// Sendfile moves up to count bytes from the position of the file from.
func Sendfile(to, from, count int) (int, error) {
	if !quick(count) {
		return unix.Sendfile(to, from, nil, count)
	}
	return result(unix.RawSyscall6(unix.SYS_SENDFILE, uintptr(to), uintptr(from), 0, uintptr(count), 0, 0))
}

// Punch frees a part of a file, in which about count bytes are in use.
func Punch(fd int, at, length int64, count int) error {
	const mode = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	if !quick(count) {
		return unix.Fallocate(fd, mode, at, length)
	}
	_, err := result(unix.RawSyscall6(unix.SYS_FALLOCATE, uintptr(fd), mode, uintptr(at), uintptr(length), 0, 0))
	return err
}

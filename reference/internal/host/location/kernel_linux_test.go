package location_test

import (
	"encoding/binary"
	"os"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/location"
)

// These need no accounts: the kernel knows only numbers.
var (
	owner    = location.User{Name: "owner", UID: 61001, Groups: []uint32{61001, 61010}}
	stranger = location.User{Name: "stranger", UID: 61002, Groups: []uint32{61002, 61010, 61011}}
	root     = location.User{Name: "root", Groups: []uint32{0}}
	uids     = []uint32{0, owner.UID, stranger.UID, 61003}
	gids     = []uint32{0, 61001, 61002, 61010, 61011, 61012}
)

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		testkit.Skip(t, "acting as other users needs root", "sudo make test")
	}
}

// as runs f as u, on a thread whose root folder is dir. The thread ends with f.
func as(u location.User, dir string, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		must.Do(unix.Unshare(unix.CLONE_FS))
		must.Do(unix.Chroot(dir))
		must.Do(unix.Chdir("/"))
		// The wrappers would change every thread of the process.
		_, _, groups := unix.RawSyscall(unix.SYS_SETGROUPS, uintptr(len(u.Groups)), uintptr(unsafe.Pointer(&u.Groups[0])), 0)
		_, _, gid := unix.RawSyscall(unix.SYS_SETRESGID, uintptr(u.Groups[0]), uintptr(u.Groups[0]), uintptr(u.Groups[0]))
		_, _, uid := unix.RawSyscall(unix.SYS_SETRESUID, uintptr(u.UID), uintptr(u.UID), uintptr(u.UID))
		if groups != 0 || gid != 0 || uid != 0 {
			panic("cannot become " + u.Name)
		}
		f()
	}()
	<-done
}

// An entry is something to put into a tree.
type entry struct {
	Path     string
	Link     string // its target, if it is a link
	Dir      bool
	UID, GID uint32
	Mode     uint32
	Users    map[uint32]uint32 // the named entries of its ACL
	Groups   map[uint32]uint32
	Owning   uint32 // the owning group's entry, if there is an ACL
}

// build makes the entries in dir. Their parents are real folders, which come first.
func build(dir string, entries []entry) {
	must.Do(os.Chmod(dir, 0o755))
	for _, e := range entries {
		switch path := dir + e.Path; {
		case e.Link != "":
			must.Do(os.Symlink(e.Link, path))
			must.Do(os.Lchown(path, int(e.UID), int(e.GID)))
			continue
		case e.Dir:
			must.Do(os.MkdirAll(path, 0o700))
		default:
			must.Do(os.WriteFile(path, nil, 0o600))
		}
		must.Do(os.Chown(dir+e.Path, int(e.UID), int(e.GID)))
		if len(e.Users)+len(e.Groups) > 0 {
			must.Do(unix.Setxattr(dir+e.Path, "system.posix_acl_access", e.acl(), 0))
		}
		must.Do(unix.Chmod(dir+e.Path, e.Mode)) // also sets the ACL's owner, mask and other
	}
}

func (e entry) acl() []byte {
	raw := binary.LittleEndian.AppendUint32(nil, 2)
	add := func(tag uint32, perms map[uint32]uint32, ids ...uint32) {
		for _, id := range ids {
			if perm, ok := perms[id]; ok {
				raw = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(raw, tag|perm<<16), id)
			}
		}
	}
	none := map[uint32]uint32{0: 0}
	add(0x01, none, 0)
	add(0x02, e.Users, uids...)
	add(0x04, map[uint32]uint32{0: e.Owning}, 0)
	add(0x08, e.Groups, gids...)
	add(0x10, none, 0)
	add(0x20, none, 0)
	return raw
}

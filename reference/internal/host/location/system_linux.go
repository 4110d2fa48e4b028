package location

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// The form of an ACL, from linux/posix_acl_xattr.h.
const (
	aclAttribute   = "system.posix_acl_access"
	aclVersion     = 2
	aclHeaderSize  = 4
	aclEntrySize   = 8
	tagUser        = 0x02
	tagOwningGroup = 0x04
	tagGroup       = 0x08
)

// Lstat implements [FS].
func (System) Lstat(path string) (Node, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Node{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	n := Node{ID: ID{uint64(stat.Dev), stat.Ino}, UID: stat.Uid, GID: stat.Gid, Mode: info.Mode()} //nolint:unconvert // narrower on MIPS
	if !n.isLink() && n.Mode&0o070 != 0 {
		n.ACL, err = readACL(path, n.GID)
	}
	return n, err
}

// List implements [FS].
func (System) List(path string) ([]string, error) {
	// Without O_DIRECTORY, a FIFO put in the folder's place would block for ever.
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

func readACL(path string, gid uint32) ([]Entry, error) {
	size, err := unix.Lgetxattr(path, aclAttribute, nil)
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.EOPNOTSUPP) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	raw := make([]byte, size)
	if size, err = unix.Lgetxattr(path, aclAttribute, raw); err != nil {
		return nil, err
	}
	if size%aclEntrySize != aclHeaderSize || binary.LittleEndian.Uint32(raw) != aclVersion {
		return nil, errors.New("an ACL of unknown form")
	}
	var acl []Entry
	for entry := range slices.Chunk(raw[aclHeaderSize:size], aclEntrySize) {
		perm, id := Perm(entry[2]&7), binary.LittleEndian.Uint32(entry[4:])
		switch binary.LittleEndian.Uint16(entry) {
		case tagUser:
			acl = append(acl, Entry{ID: id, Perm: perm})
		case tagOwningGroup:
			acl = append(acl, Entry{Group: true, ID: gid, Perm: perm})
		case tagGroup:
			acl = append(acl, Entry{Group: true, ID: id, Perm: perm})
		}
	}
	return acl, nil
}

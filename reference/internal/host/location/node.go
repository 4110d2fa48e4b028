// Package location holds the rule against shared locations: no session user
// may be able to alter, or read, what another one loads as their own.
package location

import (
	"io/fs"
	"slices"
)

// FS is all that the rule needs of a file system. Paths are absolute, and
// only their last element may be a link, which no method follows.
type FS interface {
	Lstat(path string) (Node, error)
	Readlink(path string) (string, error)
	List(path string) ([]string, error)
}

// A Node is a file, folder or link.
type Node struct {
	ID       ID
	UID, GID uint32
	Mode     fs.FileMode
	ACL      []Entry // empty unless it says more than Mode
}

// An ID is the same for every spelling of one file.
type ID struct{ Device, Inode uint64 }

// An Entry is a line of a POSIX access ACL. The owner, the mask and the rest
// of the world have none here, as the mode repeats them.
type Entry struct {
	Group bool
	ID    uint32
	Perm  Perm
}

// A Perm is a set of rights.
type Perm uint8

// The rights. On a folder, Execute lets a path pass and Write creates entries.
const (
	Execute Perm = 1 << iota
	Write
	Read
)

// A User is an account other than root, with all of its groups.
type User struct {
	Name   string
	UID    uint32
	Groups []uint32
}

// Grants returns the rights that Linux gives u on n, each taken alone.
func (n Node) Grants(u User) Perm {
	owner, group, other := Perm(n.Mode>>6&7), Perm(n.Mode>>3&7), Perm(n.Mode&7)
	if n.UID == u.UID {
		return owner
	}
	// With an ACL the group bits are its mask. Linux ignores an ACL whose
	// mask is empty, so that a named user then counts as anybody.
	acl := n.ACL
	if len(acl) == 0 || group == 0 {
		acl = []Entry{{Group: true, ID: n.GID, Perm: group}}
	}
	granted, member := Perm(0), false
	for _, e := range acl {
		switch {
		case !e.Group && e.ID == u.UID:
			return e.Perm & group
		case e.Group && slices.Contains(u.Groups, e.ID):
			granted, member = granted|e.Perm, true
		}
	}
	if member {
		return granted & group
	}
	return other
}

func (n Node) isLink() bool { return n.Mode&fs.ModeSymlink != 0 }

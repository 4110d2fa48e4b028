package location

import (
	"errors"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	sticky   = fs.ModeSticky
	maxLinks = 40 // as in Linux
	// maxVisits bounds the work on one path, with its chain folders and the links in them.
	maxVisits = 1 << 20
)

// chainFiles are what a coding agent loads from every folder above its own.
var chainFiles = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".mcp.json", ".claude", ".git"}

type walk struct {
	Query
	fsys      FS
	faults    []Fault
	way       []string        // the folders passed through
	closed    map[string]bool // for each of them, whether Others are stopped there or above
	descended map[string]int  // chain folders, with the depth to which they were examined
	visits    int
	via       Link // the first of a session user's links on the present path
}

// absent reports whether err says that this account finds nothing at a path.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}

func (w *walk) visit(name string) (Node, bool) {
	if w.visits++; w.visits > maxVisits {
		w.fault(name, Node{}, Unknown, "")
		return Node{}, false
	}
	n, err := w.fsys.Lstat(name)
	if err == nil {
		w.noteLink(name, n)
		w.guard(name, n)
	} else if !absent(err) {
		w.fault(name, Node{}, Unknown, "")
	}
	return n, err == nil
}

func (w *walk) noteLink(name string, n Node) {
	if w.via.Path != "" || !n.isLink() {
		return
	}
	if i := slices.IndexFunc(w.Others, func(u User) bool { return u.UID == n.UID }); i >= 0 {
		w.via = Link{Path: name, User: w.Others[i].Name}
	} else if w.owns(n) {
		w.via = Link{Path: name}
	}
}

// resolve follows a path as the kernel does, and guards each folder and link that it meets.
func (w *walk) resolve(written string) (at string, n Node, found bool) {
	at, rest := "/", strings.Split(written, "/")
	n, found = w.visit(at)
	for links := 0; found && len(rest) > 0; {
		if !n.Mode.IsDir() {
			return "", Node{}, false
		}
		w.pass(at, n)
		next := path.Join(at, rest[0]) // at holds no link, so ".." is its parent
		if rest = rest[1:]; next == at {
			continue
		}
		child, ok := w.visit(next)
		if !ok || !child.isLink() {
			at, n, found = next, child, ok
			continue
		}
		target, err := w.fsys.Readlink(next)
		if err != nil {
			w.fault(next, Node{}, Unknown, "")
		}
		if links++; err != nil || links > maxLinks {
			return "", Node{}, false
		}
		if rest = append(strings.Split(target, "/"), rest...); path.IsAbs(target) {
			at = "/"
			n, found = w.visit(at)
		}
	}
	return at, n, found
}

func (w *walk) pass(folder string, n Node) {
	if _, seen := w.closed[folder]; seen {
		return
	}
	w.way = append(w.way, folder)
	w.closed[folder] = w.closed[path.Dir(folder)] ||
		!slices.ContainsFunc(w.Others, func(u User) bool { return n.UID == u.UID || n.Grants(u)&Execute != 0 })
}

func (w *walk) chain(folder string) {
	for _, name := range chainFiles {
		w.descend(path.Join(folder, name), w.depthIn(folder, 1))
	}
}

// depthIn returns how far to descend from an entry of folder, given the least that is due.
func (w *walk) depthIn(folder string, least int) int {
	if w.Thorough || !w.closed[folder] {
		return math.MaxInt
	}
	return least
}

// descend guards a chain file, and what lies under it to the given depth. The
// way to a link's target counts even if nothing is there yet.
func (w *walk) descend(name string, depth int) {
	defer func(outer Link) { w.via = outer }(w.via)
	n, found := w.visit(name)
	if found && n.isLink() {
		if name, n, found = w.resolve(name); found {
			depth = w.depthIn(path.Dir(name), depth)
		}
	}
	if !found || !n.Mode.IsDir() || depth <= w.descended[name] {
		return
	}
	w.descended[name] = depth
	entries, err := w.fsys.List(name)
	if err != nil && (!absent(err) || w.passable(name)) {
		w.fault(name, Node{}, Unknown, "") // its files can be loaded by name, but not found
	}
	if depth < math.MaxInt {
		depth--
	}
	for _, entry := range entries {
		if len(w.faults) < MaxFaults {
			w.descend(path.Join(name, entry), depth)
		}
	}
}

func (w *walk) passable(folder string) bool {
	_, err := w.fsys.Lstat(folder + "/.")
	return err == nil
}

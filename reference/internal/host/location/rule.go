package location

import "slices"

// A Kind selects what is asked of a path.
type Kind int

const (
	// Personal is a home, a config folder or a working directory: Private, and
	// with no chain file on the way that others can alter.
	Personal Kind = iota
	// Private belongs to its owner or root, gives others no access, and has no
	// folder on the way that they can alter.
	Private
	// Sheltered cannot be altered by others, nor can anything on the way.
	Sheltered
	// Program is Sheltered and belongs to root, as does everything on the way.
	Program
)

// A Query asks whether Others are kept from a path.
type Query struct {
	Kind   Kind
	Path   string // absolute, as written
	Owner  uint32 // for Personal and Private
	Others []User
	// Thorough also descends into the chain folders that lie behind a folder
	// closed to Others. They can be large, and Others cannot reach them.
	Thorough bool
}

// A Result says where a path leads and what is wrong on the way.
type Result struct {
	Path   string // resolved; empty if missing, dangling or closed
	ID     ID
	IsDir  bool
	Faults []Fault // the first MaxFaults. A missing path may have some
}

// MaxFaults bounds the faults of one result.
const MaxFaults = 8

// A Fault is one reason why a path breaks the rule.
type Fault struct {
	Path string
	Flaw Flaw
	User string // the one of Others that it concerns, if any
	Own  bool   // Path belongs to the owner
	Via  Link   // the link that is Path or led to it, if a session user made it and so chose that path
}

// A Link is a session user's symbolic link. The zero Link is none.
type Link struct {
	Path string
	User string // the one of Others whose it is; empty for the owner's
}

// A Flaw is a kind of fault.
type Flaw string

// The flaws.
const (
	Owned      Flaw = "owned"       // it belongs to User
	Writable   Flaw = "writable"    // User can write it
	Public     Flaw = "public"      // the same, for a sticky folder, which is meant to be shared
	Open       Flaw = "open"        // User has some access
	WrongOwner Flaw = "wrong_owner" // it belongs to neither root nor the owner
	Unknown    Flaw = "unknown"     // it could not be examined
)

// Check applies the rule (HST-30, HST-31, HST-32, HST-33, HST-34).
func Check(fsys FS, q Query) Result {
	w := &walk{fsys: fsys, Query: q, closed: map[string]bool{}, descended: map[string]int{}}
	path, node, found := w.resolve(q.Path)
	if !found {
		return Result{Faults: w.faults}
	}
	if q.Kind == Personal || q.Kind == Private {
		w.keepPrivate(path, node)
	}
	if q.Kind == Personal {
		w.pass(path, node)
		for _, folder := range slices.Clone(w.way) {
			w.chain(folder)
		}
	}
	return Result{Path: path, ID: node.ID, IsDir: node.Mode.IsDir(), Faults: w.faults}
}

func (w *walk) owns(n Node) bool { return n.UID == w.Owner && n.UID != 0 }

// guard is asked of everything that a path touches.
func (w *walk) guard(path string, n Node) {
	for _, u := range w.Others {
		switch {
		case n.UID == u.UID: // an owner can change the mode
			w.fault(path, n, Owned, u.Name)
		case n.isLink() || n.Grants(u)&Write == 0:
		case n.Mode&sticky != 0:
			w.fault(path, n, Public, u.Name)
		default:
			w.fault(path, n, Writable, u.Name)
		}
	}
	if w.Kind == Program && n.UID != 0 {
		w.fault(path, n, WrongOwner, "")
	}
}

func (w *walk) keepPrivate(path string, n Node) {
	if n.UID != 0 && n.UID != w.Owner {
		w.fault(path, n, WrongOwner, "")
	}
	for _, u := range w.Others {
		if n.Grants(u) != 0 {
			w.fault(path, n, Open, u.Name)
		}
	}
}

// fault keeps one fault for each path. Open replaces Writable, as its remedy covers both.
func (w *walk) fault(path string, n Node, flaw Flaw, user string) {
	found := Fault{Path: path, Flaw: flaw, User: user, Own: w.owns(n), Via: w.via}
	switch i := slices.IndexFunc(w.faults, func(f Fault) bool { return f.Path == path }); {
	case i >= 0 && flaw == Open && w.faults[i].Flaw == Writable:
		w.faults[i] = found
	case i < 0 && len(w.faults) < MaxFaults:
		w.faults = append(w.faults, found)
	}
}

package location_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/reference/internal/host/location"
)

// A tree is a file system in which each path has "OWNER MODE", "OWNER -> TARGET"
// or "error". A mode that begins with d is a folder's. Parents default to "0 d755".
type tree map[string]string

func (t tree) Lstat(name string) (location.Node, error) {
	text, listed := t[path.Clean(name)]
	if entries, _ := t.List(name); !listed && len(entries) > 0 {
		text = "0 d755"
	}
	var n location.Node
	var mode string
	switch _, _ = fmt.Sscan(text, &n.UID, &mode); {
	case text == "":
		return n, fs.ErrNotExist
	case text == "error":
		return n, syscall.EIO
	case text == "closed":
		return n, fs.ErrPermission
	case mode == "->":
		n.Mode = fs.ModeSymlink | 0o777
		return n, nil
	}
	_, _ = fmt.Sscanf(strings.TrimLeft(mode, "dt"), "%o", &n.Mode)
	n.Mode |= map[byte]fs.FileMode{'d': fs.ModeDir, 't': fs.ModeDir | fs.ModeSticky}[mode[0]]
	return n, nil
}

func (t tree) Readlink(name string) (string, error) { return strings.Fields(t[name])[2], nil }

func (t tree) List(dir string) (names []string, err error) {
	if strings.HasSuffix(t[dir], "d711") {
		return nil, fs.ErrPermission
	}
	for name := range maps.Keys(t) {
		if rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/"); ok {
			names = append(names, strings.Split(rest, "/")[0])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

var two = []location.User{{Name: "a", UID: 2, Groups: []uint32{2}}}

func describe(faults []location.Fault) string {
	var words []string
	for _, f := range faults {
		words = append(words, f.Path+" "+string(f.Flaw))
	}
	return strings.Join(words, ", ")
}

// User 1 owns /s/w, and user 2 is the other. HST-30, HST-31, HST-32, HST-33, HST-34
func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		query            location.Query
		tree             tree
		resolved, faults string
	}{
		"sound":                 {resolved: "/s/w"},
		"root's":                {tree: tree{"/s/w": "0 d700"}, resolved: "/s/w"},
		"a third account's":     {tree: tree{"/s/w": "3 d700"}, resolved: "/s/w", faults: "/s/w wrong_owner"},
		"can be entered":        {tree: tree{"/s/w": "1 d701"}, resolved: "/s/w", faults: "/s/w open"},
		"open in a closed home": {tree: tree{"/s": "1 d700", "/s/w": "1 d755"}, resolved: "/s/w", faults: "/s/w open"},
		"under a sticky folder": {tree: tree{"/s": "0 t777"}, resolved: "/s/w", faults: "/s public"},
		"under the other's":     {tree: tree{"/s": "2 d555"}, resolved: "/s/w", faults: "/s owned"},
		"under a third's":       {tree: tree{"/s": "3 d755"}, resolved: "/s/w"},
		"chain files": {
			tree:     tree{"/CLAUDE.md": "2 444", "/s/CLAUDE.local.md": "0 666", "/s/AGENTS.md": "2 444", "/s/.mcp.json": "0 646", "/s/README.md": "2 666"},
			resolved: "/s/w", faults: "/CLAUDE.md owned, /s/CLAUDE.local.md writable, /s/AGENTS.md owned, /s/.mcp.json writable",
		},
		"deep in chain folders": {
			tree:     tree{"/.git/a/b/c": "0 666", "/s/.claude/x/y": "2 600"},
			resolved: "/s/w", faults: "/.git/a/b/c writable, /s/.claude/x/y owned",
		},
		"deep behind a closed folder": {tree: tree{"/s/w/.git/a/b": "1 666", "/s/w/.git/config": "1 666"}, resolved: "/s/w", faults: "/s/w/.git/config writable"},
		"the same, thoroughly":        {query: location.Query{Thorough: true}, tree: tree{"/s/w/.git/a/b": "1 666"}, resolved: "/s/w", faults: "/s/w/.git/a/b writable"},
		"a chain link out of it":      {tree: tree{"/s/w/.git": "1 -> /g", "/g/a/b": "0 666"}, resolved: "/s/w", faults: "/g/a/b writable"},
		"a dangling chain link":       {tree: tree{"/s/CLAUDE.md": "0 -> /a/later", "/a": "2 d700"}, resolved: "/s/w", faults: "/a owned"},
		"a chain folder in itself":    {tree: tree{"/s/.git/self": "0 -> ../.git"}, resolved: "/s/w"},
		"a chain folder not listable": {tree: tree{"/s/.claude": "0 d711"}, resolved: "/s/w", faults: "/s/.claude unknown"},
		"the other's link":            {query: location.Query{Path: "/l"}, tree: tree{"/l": "2 -> s/w"}, resolved: "/s/w", faults: "/l owned"},
		"a link in a shared folder":   {query: location.Query{Path: "/t/l"}, tree: tree{"/t": "0 d777", "/t/l": "0 -> /s/w"}, resolved: "/s/w", faults: "/t writable"},
		"dots after a link":           {query: location.Query{Path: "/x/l/../w"}, tree: tree{"/x/l": "0 -> /s/w"}, resolved: "/s/w"},
		"a loop":                      {query: location.Query{Path: "/l"}, tree: tree{"/l": "0 -> l"}},
		"through a file":              {query: location.Query{Path: "/f/../s/w"}, tree: tree{"/f": "0 644"}},
		"closed":                      {tree: tree{"/s/w": "closed"}},
		"a failing disk":              {tree: tree{"/s/w": "error"}, faults: "/s/w unknown"},
		"a program":                   {query: location.Query{Kind: location.Program}, tree: tree{"/s/w": "0 755", "/CLAUDE.md": "2 666"}, resolved: "/s/w"},
		"a third's program":           {query: location.Query{Kind: location.Program}, tree: tree{"/s": "3 d755", "/s/w": "0 757"}, resolved: "/s/w", faults: "/s wrong_owner, /s/w writable"},
	} {
		files, q := tree{"/s/w": "1 d700"}, c.query
		maps.Copy(files, c.tree)
		if q.Owner, q.Others = 1, two; q.Path == "" {
			q.Path = "/s/w"
		}
		if got := location.Check(files, q); got.Path != c.resolved || describe(got.Faults) != c.faults {
			t.Errorf("%s: %q with faults %q, want %q with %q", name, got.Path, describe(got.Faults), c.resolved, c.faults)
		}
	}
}

// HST-35
func TestScan(t *testing.T) {
	files := tree{"/h/a/b/c": "2 600", "/h/link": "1 -> /other", "/other/x": "2 600", "/h/own": "1 600", "/h/roots": "0 600", "/h/bad": "error"}
	faults, err := location.Scan(t.Context(), files, "/h", two)
	if got, want := describe(faults), "/h/bad unknown, /h/a/b/c owned"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := location.Scan(ended, files, "/h", two); !errors.Is(err, context.Canceled) {
		t.Errorf("a scan that was cut short gave %v", err)
	}
}

// A maze has a chain folder full of links, each of which leads through 39 more of the greatest length.
type maze struct{ lookups int }

func (m *maze) Lstat(name string) (location.Node, error) {
	m.lookups++
	switch name {
	case "/", "/.git", "/d":
		return location.Node{Mode: fs.ModeDir | 0o700}, nil
	case "/CLAUDE.md", "/CLAUDE.local.md", "/AGENTS.md", "/.mcp.json", "/.claude":
		return location.Node{}, fs.ErrNotExist
	}
	return location.Node{Mode: fs.ModeSymlink}, nil
}

func (*maze) Readlink(string) (string, error) { return strings.Repeat("/d/..", 800) + "/link", nil }

func (*maze) List(string) ([]string, error) { return slices.Repeat([]string{"link"}, 100), nil }

// Every opening waits for everyone's check, so one person's links must not make it long. HST-29
func TestLinksCountTowardsTheLimitOnWork(t *testing.T) {
	var files maze
	got := location.Check(&files, location.Query{Path: "/", Owner: 1, Others: two})
	if files.lookups > 1<<20 || len(got.Faults) == 0 || got.Faults[0].Flaw != location.Unknown {
		t.Errorf("%d lookups, with the faults %q", files.lookups, describe(got.Faults))
	}
}

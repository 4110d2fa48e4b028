package location_test

import (
	"os"
	"path"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/internal/host/location"
)

var others = []location.User{stranger}

func anyRights(t *rapid.T, e entry) entry {
	perm := rapid.Uint32Range(0, 7)
	e.UID, e.GID = rapid.SampledFrom(uids).Draw(t, "uid"), rapid.SampledFrom(gids).Draw(t, "gid")
	e.Mode = rapid.SampledFrom([]uint32{0, 0o1000}).Draw(t, "sticky") | perm.Draw(t, "u")<<6 | perm.Draw(t, "g")<<3 | perm.Draw(t, "o")
	e.Users = rapid.MapOfN(rapid.SampledFrom(uids), perm, 0, 2).Draw(t, "users")
	e.Groups = rapid.MapOfN(rapid.SampledFrom(gids), perm, 0, 3).Draw(t, "groups")
	e.Owning = perm.Draw(t, "owning")
	return e
}

func tempTree(t *rapid.T, parent string, entries []entry) string {
	dir, err := os.MkdirTemp(parent, "")
	must.Do(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	build(dir, entries)
	return dir
}

// HST-33
func TestGrantsIsWhatTheKernelAllows(t *testing.T) {
	needRoot(t)
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var entries []entry
		for _, name := range "abcdefghijklmnop" {
			entries = append(entries, anyRights(t, entry{Path: "/" + string(name), Dir: name%2 == 0}))
		}
		var got, want []location.Perm
		as(stranger, tempTree(t, parent, entries), func() {
			for _, e := range entries {
				n, err := location.System{}.Lstat(e.Path)
				must.Do(err)
				var allowed location.Perm
				for _, right := range []location.Perm{location.Read, location.Write, location.Execute} {
					if unix.Access(e.Path, uint32(right)) == nil {
						allowed |= right
					}
				}
				got, want = append(got, n.Grants(stranger)), append(want, allowed)
			}
		})
		if !slices.Equal(got, want) {
			t.Fatalf("Grants gives %v, the kernel %v, for %+v", got, want, entries)
		}
	})
}

// sound is a tree that passes. The location is /s/p/w, and /l holds links.
func sound(t *rapid.T) (entries []entry, written string) {
	for _, dir := range []string{"/s", "/s/p", "/s/.git", "/s/.git/hooks", "/l", "/m", "/x", "/x/c", "/unrelated"} {
		entries = append(entries, entry{Path: dir, Dir: true, Mode: 0o755})
	}
	for _, file := range []string{"/CLAUDE.md", "/s/p/.mcp.json", "/s/.git/hooks/h", "/x/f", "/x/c/settings.json", "/s/notes"} {
		entries = append(entries, entry{Path: file, Mode: 0o644})
	}
	entries = append(entries,
		entry{Path: "/s/p/w", Dir: true, UID: owner.UID, Mode: 0o700},
		entry{Path: "/s/p/w/AGENTS.md", Link: "/x/f", UID: owner.UID},
		entry{Path: "/s/p/.claude", Link: "../../x/c"},
		entry{Path: "/l/abs", Link: "/s/p"}, entry{Path: "/l/hop", Link: "../m/on"}, entry{Path: "/m/on", Link: "/l/abs/w"},
	)
	return entries, rapid.SampledFrom([]string{"/s/p/w", "/l/abs/w", "/l/hop", "/l/abs/../p/./w/", "/m/../s//p/w"}).Draw(t, "path")
}

// loaded is what the owner's agent would see from its working directory, as the kernel resolves it.
func loaded(dir, written string) (seen []string) {
	as(root, dir, func() {
		for _, p := range []string{written, "/CLAUDE.md", "/s/CLAUDE.md", "/s/p/CLAUDE.md", "/s/p/.mcp.json", "/s/.git/hooks/h",
			"/s/.git/hooks/CLAUDE.md", "/s/p/w/AGENTS.md", "/s/p/.claude/settings.json", "/s/p/.claude/CLAUDE.md"} {
			var stat unix.Stat_t
			if unix.Stat(p, &stat) == nil && (stat.Size == 0 || stat.Mode&unix.S_IFDIR != 0) {
				seen = append(seen, "untouched "+p)
			} else if stat.Ino != 0 {
				seen = append(seen, "written "+p)
			}
		}
	})
	return seen
}

// meddle has the stranger make one kind of change wherever the kernel lets them, and look into the location.
func meddle(dir string, entries []entry, change func(string)) (looked bool) {
	as(stranger, dir, func() {
		for _, e := range entries {
			_ = unix.Chmod(e.Path, 0o777) // an owner may
		}
		looked = unix.Access("/s/p/w", unix.R_OK) == nil || unix.Access("/s/p/w", unix.X_OK) == nil
		for _, e := range slices.Backward(entries) {
			change(e.Path)
		}
	})
	return looked
}

var changes = []func(string){
	func(p string) { _ = os.WriteFile(p, []byte("x"), 0) },
	func(p string) { _ = os.WriteFile(path.Join(p, "CLAUDE.md"), []byte("x"), 0o644) },
	func(p string) { _ = os.Rename(p, p+".away") },
}

// Whenever the rule finds nothing, another user's real attempts change nothing that the owner loads,
// and the path resolves as it does for the kernel. HST-30, HST-31, HST-33, HST-34
func TestWhatPassesCannotBeAlteredOrRead(t *testing.T) {
	needRoot(t)
	parent, passed, altered := t.TempDir(), 0, 0
	for range 6 {
		rapid.Check(t, func(t *rapid.T) {
			entries, written := sound(t)
			for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(entries)-1), 1, 3).Draw(t, "changed") {
				entries[i] = anyRights(t, entries[i])
				if rapid.Bool().Draw(t, "passable") {
					entries[i].Mode |= 0o555
				}
			}
			dir := tempTree(t, parent, entries)
			var result location.Result
			var stat unix.Stat_t
			var statErr error
			as(root, dir, func() {
				result = location.Check(location.System{}, location.Query{Path: written, Owner: owner.UID, Others: others})
				statErr = unix.Stat(written, &stat)
			})
			if statErr != nil || result.Path != "/s/p/w" || result.ID.Inode != stat.Ino {
				t.Fatalf("%s resolves to %+v; the kernel says inode %d, %v", written, result, stat.Ino, statErr)
			}
			before := loaded(dir, written)
			looked := meddle(dir, entries, changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")])
			switch after := loaded(dir, written); {
			case !looked && slices.Equal(before, after):
				passed += 1 - min(1, len(result.Faults))
			case len(result.Faults) == 0:
				t.Fatalf("no fault, but looked=%v, and %q became %q", looked, before, after)
			default:
				altered++
			}
		})
	}
	if passed == 0 || altered == 0 {
		t.Errorf("the trees do not cover both outcomes: %d passed, %d were altered", passed, altered)
	}
}

// The rule raises no false alarm: the kernel confirms each fault, and none is about a bystander. HST-31, HST-32
func TestEveryFaultIsReal(t *testing.T) {
	needRoot(t)
	parent := t.TempDir()
	for range 3 {
		rapid.Check(t, func(t *rapid.T) {
			entries, written := sound(t)
			i := rapid.IntRange(0, len(entries)-1).Draw(t, "changed")
			entries[i] = anyRights(t, entries[i])
			changed, dir := entries[i], tempTree(t, parent, entries)
			var result location.Result
			as(root, dir, func() {
				result = location.Check(location.System{}, location.Query{Path: written, Owner: owner.UID, Others: others})
			})
			can := func(right uint32) (ok bool) {
				as(stranger, dir, func() { ok = unix.Access(changed.Path, right) == nil })
				return ok
			}
			for _, f := range result.Faults {
				confirmed := map[location.Flaw]bool{
					location.Owned: changed.UID == stranger.UID, location.WrongOwner: changed.UID == 61003,
					location.Writable: can(unix.W_OK), location.Public: can(unix.W_OK),
					location.Open: can(unix.R_OK) || can(unix.W_OK) || can(unix.X_OK),
				}[f.Flaw]
				if !confirmed || f.Path != changed.Path || f.Path == "/unrelated" || f.Path == "/s/notes" {
					t.Fatalf("%+v is not borne out by %+v", f, changed)
				}
			}
		})
	}
}

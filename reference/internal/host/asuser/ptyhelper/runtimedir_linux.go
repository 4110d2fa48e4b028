package ptyhelper

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/layout"
)

// A runtimeDir is the XDG_RUNTIME_DIR that an account's sessions share. It lasts
// from the first of them to the last. Its name is random, so nobody can take it first.
type runtimeDir struct {
	mu       sync.Mutex
	path     string
	sessions int
}

// lend gives p the folder until release is called. If none can be made, p runs without.
func (r *runtimeDir) lend(p *program) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions++; !isOwnFolder(r.path) {
		r.path, _ = os.MkdirTemp(layout.RuntimeParent, layout.RuntimePrefix)
	}
	if r.path != "" {
		p.Env = append(p.Env, "XDG_RUNTIME_DIR="+r.path)
	}
	return sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.sessions--; r.sessions == 0 && isOwnFolder(r.path) {
			removeFolder(r.path)
			r.path = ""
		}
	})
}

// sweep removes the folders of this account's earlier helpers, which were killed before they could.
func (r *runtimeDir) sweep() {
	found, _ := filepath.Glob(layout.RuntimeDirs)
	for _, path := range found {
		r.mu.Lock()
		stale := path != r.path
		r.mu.Unlock()
		if stale && isOwnFolder(path) {
			removeFolder(path)
		}
	}
}

// removeFolder also removes what lies in folders that a program has made read-only.
func removeFolder(path string) {
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(path)
}

func isOwnFolder(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR && int(stat.Uid) == os.Getuid()
}

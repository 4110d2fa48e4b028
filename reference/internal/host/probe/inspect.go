package probe

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/location"
)

const sudoTimeout = 20 * time.Second

// Inspect makes the observations of a full run.
var Inspect = Call[InspectRequest, Inspection]{"inspect", inspect}

// An InspectRequest names what an account must not reach, and its working directories.
type InspectRequest struct {
	StateDir, KeyFile string
	Homes             []string
	Workdirs          []string
}

// An Inspection answers an [InspectRequest]. Its lists hold indexes into the request's.
type Inspection struct {
	Groups     []uint32 // those that the helper really has
	Sudo       bool
	ReadsState bool
	Protected  bool
	Listable   []int
	Workdirs   map[int]location.ID // those that resolve
}

func inspect(ctx context.Context, _ ptyhelper.Account, r InspectRequest) (Inspection, error) {
	in := Inspection{
		Sudo: Sudo(ctx), ReadsState: Listable(r.StateDir) || readable(r.KeyFile), Protected: protected(),
		Workdirs: map[int]location.ID{},
	}
	groups, err := os.Getgroups()
	for _, gid := range append(groups, os.Getgid()) {
		in.Groups = append(in.Groups, uint32(gid))
	}
	for i, home := range r.Homes {
		if Listable(home) {
			in.Listable = append(in.Listable, i)
		}
	}
	for i, dir := range r.Workdirs {
		if found := check(location.Sheltered, dir, nil, false); found.IsDir && enterable(found.Path) {
			in.Workdirs[i] = found.ID
		}
	}
	return in, err
}

// Listable reports whether this process can list a folder.
func Listable(dir string) bool { return readable(dir + "/") }

func enterable(dir string) bool {
	_, err := os.Stat(dir + "/.")
	return err == nil
}

func readable(path string) bool {
	f, err := os.Open(path)
	if err == nil {
		f.Close()
	}
	return err == nil
}

// Sudo reports whether this account has sudo without a password. A sudo that gives no answer counts.
func Sudo(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, sudoTimeout)
	defer cancel()
	for _, dir := range []string{"/usr/bin", "/bin", "/usr/local/bin"} {
		cmd := exec.CommandContext(ctx, filepath.Join(dir, "sudo"), "-n", "true")
		cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
		if err := cmd.Run(); !errors.Is(err, fs.ErrNotExist) {
			return err == nil || ctx.Err() != nil
		}
	}
	return false
}

package observe

import (
	"context"
	"os"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
)

func inspect(ctx context.Context, _ ptyhelper.Account, r probe.InspectRequest) (probe.Inspection, error) {
	in := probe.Inspection{
		Sudo: account.Sudo(ctx), ReadsState: listable(r.StateDir) || readable(r.KeyFile), Protected: protected(),
		Workdirs: map[int]location.ID{},
	}
	groups, err := os.Getgroups()
	for _, gid := range append(groups, os.Getgid()) {
		in.Groups = append(in.Groups, uint32(gid))
	}
	for i, home := range r.Homes {
		if listable(home) {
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

func listable(dir string) bool { return readable(dir + "/") }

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

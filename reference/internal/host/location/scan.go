package location

import (
	"context"
	"path"
)

// Scan looks under the resolved folder root for entries that belong to others,
// and returns the first [MaxFaults] (HST-35). It follows no link, and fails only when ctx ends.
func Scan(ctx context.Context, fsys FS, root string, others []User) ([]Fault, error) {
	names := map[uint32]string{}
	for _, u := range others {
		names[u.UID] = u.Name
	}
	var faults []Fault
	for folders := []string{root}; len(folders) > 0 && len(others) > 0; {
		folder := folders[len(folders)-1]
		folders = folders[:len(folders)-1]
		entries, err := fsys.List(folder)
		if err != nil && !absent(err) {
			faults = append(faults, Fault{Path: folder, Flaw: Unknown})
		}
		for _, entry := range entries {
			name := path.Join(folder, entry)
			n, err := fsys.Lstat(name)
			switch user, foreign := names[n.UID]; {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case len(faults) >= MaxFaults:
				return faults[:MaxFaults], nil
			case absent(err):
			case err != nil:
				faults = append(faults, Fault{Path: name, Flaw: Unknown})
			case foreign:
				faults = append(faults, Fault{Path: name, Flaw: Owned, User: user})
			case n.Mode.IsDir():
				folders = append(folders, name)
			}
		}
	}
	return faults, nil
}

package doctor

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/location"
)

// explain turns faults into findings. Owner is whom the location should belong to.
func (d *Doctor) explain(check, code, owner string, faults []location.Fault) (all []Finding) {
	for _, fault := range faults[:min(len(faults), 2*location.MaxFaults)] {
		if !strings.HasPrefix(fault.Path, "/") { // a helper must not slip an option into a command
			fault.Path = "/" + fault.Path
		}
		all = append(all, d.remedy(failure(check, code, "%s", describe(fault, owner)).at(fault.Path), fault, owner))
	}
	return all
}

func describe(fault location.Fault, owner string) (text string) {
	switch fault.Flaw {
	case location.Owned:
		text = fmt.Sprintf("%s belongs to %s", fault.Path, fault.User)
	case location.Writable:
		text = fmt.Sprintf("%s can write %s", fault.User, fault.Path)
	case location.Public:
		text = fmt.Sprintf("%s can create entries in %s, so nothing under it can be used", fault.User, fault.Path)
	case location.Open:
		text = fmt.Sprintf("%s has access to %s", fault.User, fault.Path)
	case location.WrongOwner:
		text = fmt.Sprintf("%s does not belong to %s", fault.Path, owner)
	default:
		text = fault.Path + " cannot be examined"
	}
	if via := fault.Via; via.Path != "" && via.Path != fault.Path {
		text += fmt.Sprintf("; %s's link %s leads there", cmp.Or(via.User, owner), via.Path)
	}
	return text
}

// remedy never has root change a path that a person chose. With a link to the
// state directory, they could otherwise have doctor advise handing it to them.
func (d *Doctor) remedy(f Finding, fault location.Fault, owner string) Finding {
	mode := map[location.Flaw]string{location.Writable: "go-w", location.Open: "go="}[fault.Flaw]
	switch {
	case fault.Via.User != "": // made root's, the link would be believed; find deletes nothing that was swapped in
		return f.mend("find %s -maxdepth 0 -type l -user %s -delete", path.Join("/", fault.Via.Path), fault.Via.User)
	case fault.Own && mode != "":
		return f.mend("runuser -u %s -- chmod %s %s", owner, mode, fault.Path)
	case fault.Via.Path != "":
		return f.mend("runuser -u %s -- rm -- %s", owner, fault.Via.Path)
	case mode != "":
		return f.mend("chmod %s %s", mode, fault.Path)
	case fault.Flaw == location.Public, fault.Flaw == location.Owned && d.inHomeOf(fault.User, fault.Path):
		return d.edit(f)
	case fault.Flaw == location.Owned:
		return f.mend("chown -h root %s  # first look at what was put there", fault.Path)
	case fault.Flaw == location.WrongOwner:
		return f.mend("chown -h %s %s", owner, fault.Path)
	}
	return f.mend("namei -l %s", fault.Path)
}

func (d *Doctor) inHomeOf(user, name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.people, func(p *person) bool { return p.Name == user && strings.HasPrefix(name+"/", p.Home+"/") })
}

package doctor

import (
	"context"
	"os"
	"os/user"
	"slices"
	"strconv"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/protocol"
)

var (
	forbiddenGroups = []string{"admin", "sudo", "wheel", "Administrators", "docker", "lxd", "libvirt", "disk"}
	dockerSockets   = []string{"/run/docker.sock", "/var/run/docker.sock"}
)

// checkUsers is HD1 (HST-18). It returns those who pass.
func (d *Doctor) checkUsers() (people []*person, findings []Finding) {
	if os.Geteuid() == 0 {
		findings = append(findings, failure(hd1, "privileged_user", "the service runs as root; leave it to the service manager").
			mend("bothy-host restart"))
	}
	if len(d.Config.SessionUsers) == 0 {
		findings = append(findings, failure(hd1, "session_users_empty", "there is no session user").mend("bothy-host session-user add NAME"))
	}
	for _, name := range d.Config.SessionUsers {
		if a, code, problem := vet(name, people); code == "" {
			people = append(people, &person{Account: a})
		} else {
			findings = append(findings, d.edit(failure(hd1, code, "session_users lists %q, %s", name, problem).of(name)))
		}
	}
	return people, findings
}

func vet(name string, earlier []*person) (a account.Account, code, problem string) {
	if !protocol.ValidSessionUser(name) {
		return a, "session_user_name_invalid", "which is not a name that the protocol allows"
	}
	a, err := account.Lookup(name)
	switch {
	case err != nil || a.Name != name:
		return a, "user_missing", "which is no account of this machine"
	case a.UID == 0:
		return a, "privileged_user", "which is root"
	case int(a.UID) == os.Geteuid():
		return a, "session_user_is_service_user", "which is the service's own account"
	case slices.ContainsFunc(earlier, func(p *person) bool { return p.UID == a.UID }):
		return a, "session_user_duplicate", "whose user ID an earlier entry has"
	}
	return a, "", ""
}

// checkService is HD2 and HD3 for the service's own account.
func (d *Doctor) checkService(ctx context.Context) []Finding {
	if os.Geteuid() == 0 {
		return nil // HD1 has failed
	}
	self, err := account.LookupID(os.Geteuid())
	if err != nil {
		return []Finding{failure(hd1, "user_missing", "the service's account: %v", err).mend("bothy-host install")}
	}
	findings := d.checkGroups(self.User)
	if account.Sudo(ctx) {
		findings = append(findings, hasSudo(self.Name))
	}
	return findings
}

// checkGroups is HD2 (HST-19).
func (d *Doctor) checkGroups(u location.User) (findings []Finding) {
	for _, name := range slices.Concat(forbiddenGroups, d.Config.ExtraForbiddenGroups) {
		group, err := user.LookupGroup(name)
		if err == nil && slices.ContainsFunc(u.Groups, func(gid uint32) bool { return strconv.Itoa(int(gid)) == group.Gid }) {
			findings = append(findings, failure(hd2, "forbidden_group", "%s is in the group %s", u.Name, name).
				mend("gpasswd -d %s %s && bothy-host restart", u.Name, name))
		}
	}
	for _, written := range dockerSockets {
		path := d.check(location.Sheltered, written).Path
		if n, err := (location.System{}).Lstat(path); err == nil && (n.UID == u.UID || n.Grants(u)&location.Write != 0) {
			findings = append(findings, failure(hd2, "docker_socket_writable", "%s can write %s, which is as good as root", u.Name, path).
				at(path).mend("chown root:docker %s && setfacl -b %[1]s && chmod 660 %[1]s", path))
		}
	}
	return ofAccount(u.Name, findings)
}

// hasSudo is HD3's finding (HST-20).
func hasSudo(name string) Finding {
	return failure(hd3, "passwordless_sudo", "sudo -n true does not fail for %s", name).of(name).
		mend("sudo -l -U %s && visudo  # remove the NOPASSWD rule", name)
}

package doctor

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/internal/tunnel"
	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/state"
)

const lookupTimeout = 5 * time.Second

// checkStateDir is HD4 (HST-21), and the part of HD8 that needs no helper (HST-25).
func (d *Doctor) checkStateDir() (findings []Finding) {
	self, written := uint32(os.Geteuid()), d.Config.StateDir
	found := location.Check(location.System{}, location.Query{Kind: location.Private, Path: written, Owner: self, Others: d.Others("")})
	dir, err := location.System{}.Lstat(found.Path)
	if err != nil || !found.IsDir {
		return []Finding{failure(hd4, "state_dir_owner", "the service finds no folder at %s", written).at(written).mend("bothy-host install")}
	}
	if dir.UID != self {
		findings = append(findings, failure(hd4, "state_dir_owner", "%s does not belong to the service's user", found.Path).
			at(found.Path).mend("chown -hR %s: %s", layout.ServiceUser, found.Path))
	}
	if dir.Mode.Perm() != 0o700 {
		findings = append(findings, failure(hd4, "state_dir_mode", "%s has the mode %04o, not 0700", found.Path, dir.Mode.Perm()).
			at(found.Path).mend("chmod 700 %s", found.Path))
	}
	keyFile := filepath.Join(found.Path, state.KeyFile)
	if key, err := (location.System{}).Lstat(keyFile); err == nil && (key.UID != self || key.Mode != 0o600) {
		findings = append(findings, failure(hd4, "key_file_unprotected", "%s is not a file of the service's user with the mode 0600", keyFile).
			at(keyFile).mend("chown -h %s: %s && chmod 600 %[2]s", layout.ServiceUser, keyFile))
	}
	access := slices.DeleteFunc(found.Faults, func(f location.Fault) bool { return f.Flaw == location.WrongOwner })
	for i, f := range d.explain(hd8, "state_access_for_session_user", layout.ServiceUser, access) {
		if access[i].Flaw == location.Owned && f.Path == found.Path {
			f = f.mend("chown -hR %s: %s  # then pair anew", layout.ServiceUser, found.Path)
		}
		findings = append(findings, f)
	}
	return findings
}

// checkServerHost is HD5 (HST-22). Until the server's name resolves, it may be this machine's.
func checkServerHost(ctx context.Context, serverURL string) (findings []Finding, located bool) {
	server, err := url.Parse(serverURL)
	if err != nil || server.Hostname() == "" {
		return nil, true // not paired yet
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, lookupErr := net.DefaultResolver.LookupNetIP(ctx, "ip", server.Hostname())
	if proxy, _ := tunnel.ProxyFor(server); lookupErr != nil && proxy != nil {
		return nil, true // only the proxy knows the name
	}
	own, err := net.InterfaceAddrs()
	if err = errors.Join(lookupErr, err); err != nil {
		return []Finding{warning(hd5, codeServerHost, "the server may be this machine, so only owners can open sessions: %v", err).
			mend("getent hosts %s", server.Hostname())}, false
	}
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return isOwn(a.AsSlice(), own) }) {
		findings = append(findings, warning(hd5, codeServerHost, "%s is this machine, so only owners can open sessions here", server.Hostname()))
	}
	return findings, true
}

func isOwn(ip net.IP, own []net.Addr) bool {
	return ip.IsLoopback() || ip.IsUnspecified() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}

func checkPtraceScope() []Finding { return judgePtraceScope(os.ReadFile(layout.PtraceScopeFile)) }

// judgePtraceScope is part of HD10 (HST-28).
func judgePtraceScope(text []byte, err error) []Finding {
	switch scope := strings.TrimSpace(string(text)); {
	case errors.Is(err, fs.ErrNotExist):
		return []Finding{warning(hd10, "ptrace_scope_low", "this kernel has no Yama; helpers rely on being non-dumpable")}
	case err == nil && slices.Contains([]string{"1", "2", "3"}, scope):
		return nil
	}
	return []Finding{failure(hd10, "ptrace_scope_low", "kernel.yama.ptrace_scope is not 1 or more").at(layout.PtraceScopeFile).mend("bothy-host install --fix")}
}

// A home belongs to an account that is not a session user.
type home struct {
	account, path string
	former        bool
}

// foreignHomes lists what HD9 is about (HST-26).
func (d *Doctor) foreignHomes(ctx context.Context, everBound []string) (homes []home, findings []Finding) {
	all, err := account.All(ctx)
	if err != nil {
		return nil, []Finding{failure(hd9, codeForeignHome, "%v", err).mend("pwck -r")}
	}
	for _, a := range all {
		former := slices.Contains(everBound, a.Name)
		if !slices.Contains(d.Config.SessionUsers, a.Name) && (a.HasOwnHome() || former) {
			homes = append(homes, home{a.Name, a.Home, former})
		}
	}
	return homes, nil
}

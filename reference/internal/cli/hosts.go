package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func (a *app) hostsCommand() *cobra.Command {
	list := listing(a, hosts, "List the hosts that you can see", "NAME STATE LLM-LOGIN ASSIGNEE PROFILES FINDINGS ID", func(h api.Host, person namer) []string {
		return []string{h.Name, hostState(h), llmLogin(h, person), person(h.AssignedUserID), join(h.Profiles, profileName), findingCodes(h), short(h.ID)}
	})
	return a.topic("hosts", "List, add, pair and change hosts", list,
		a.command("show HOST", "Show a host with its session users and findings", a.showHost, hosts.complete),
		a.addHostCommand(), a.confirmHostCommand(), a.llmCommand(), a.limitsCommand(), a.sessionUserCommand(),
		a.change("rename HOST NAME", "Rename a host", a.renameHost, hosts.complete),
		a.ending(a.change("assign HOST PERSON", "Make a person the host's assignee, the one non-owner who may open on it", a.assignHost, hosts.complete, people.complete)),
		a.ending(a.change("unassign HOST", "Leave a host without an assignee", a.assignHost, hosts.complete)),
		a.ending(a.change("disable HOST", "End a host's sessions and refuse new ones", a.setHostState(api.HostDisabled), hosts.complete)),
		a.change("enable HOST", "Let a disabled host work again", a.setHostState(api.HostActive), hosts.complete),
		a.ending(a.change("retire HOST", "Disable a host for good", a.setHostState(api.HostRetired), hosts.complete)),
		a.ending(a.change("pair-again HOST", "Discard a host's keys, end its sessions, and get a new pairing code", a.pairHostAgain, hosts.complete)),
	)
}

func (a *app) showHost(ctx context.Context, args []string) error {
	h, err := hosts.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	assigned := each(h.SessionUsers, func(u api.Assignment) protocol.ID { return u.UserID })
	person := people.namer(ctx, a, append(assigned, h.AssignedUserID, h.CredentialHolderID)...)
	serverHost := h.DeclaredServerHost || h.ReportedIsServerHost != nil && *h.ReportedIsServerHost
	rows := [][]string{
		{"Name", h.Name}, {"ID", h.ID.String()}, {"State", hostState(h)}, {"Last seen", when(h.LastSeenAt)},
		// An owner must read the fingerprint on the host, not copy it from the server.
		{"Fingerprint", either(h.State == api.HostConfirming, "read it on the host", fingerprintOf(h))},
		{"Lock", lockOf(h)},
		{"Software", strings.TrimSpace(h.HostVersion + " " + cmp.Or(h.OSVersion, h.Platform))},
		{"LLM login", llmLogin(h, person)}, {"Assignee", person(h.AssignedUserID)},
		{"Server's machine", either(serverHost, "yes: owners only", "no")}, {"Profiles", join(h.Profiles, profileName)},
	}
	if !a.json {
		if l, err := a.hostLimits(ctx, h); err == nil {
			rows = append(rows, []string{"Limits", shell.Limits(l.InForce)})
		}
	}
	for _, u := range h.ReportedSessionUsers {
		rows = append(rows, []string{"Session user", u.OSUser + holder(h, u.OSUser, person) + either(len(u.Workdirs) > 0, "; works in ", "") + strings.Join(u.Workdirs, ", ")})
	}
	for _, f := range findings(h) {
		rows = append(rows, []string{either(f.OK, "Warning", "Failed check"), strings.TrimSpace(f.Check + " " + f.Code + " " + f.SessionUser + holder(h, f.SessionUser, person))})
	}
	return a.show(h, rows...)
}

func hostState(h api.Host) string {
	switch {
	case h.State == api.HostActive:
		return either(h.Connected, "online", "offline")
	case h.DisabledReason != "":
		return fmt.Sprintf("%s (%s)", h.State, h.DisabledReason)
	}
	return string(h.State)
}

func llmLogin(h api.Host, person namer) string {
	if h.LLMCredentials == protocol.LLMPersonal {
		return fmt.Sprintf("personal (%s)", person(h.CredentialHolderID))
	}
	return string(h.LLMCredentials)
}

func findings(h api.Host) []message.Finding {
	return slices.DeleteFunc(slices.Clone(h.Doctor), func(f message.Finding) bool { return f.OK && f.Code == "" })
}

func findingCodes(h api.Host) string {
	var codes []string
	for _, f := range findings(h) {
		codes = append(codes, cmp.Or(f.Code, f.Check))
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), ", ")
}

// holder names the person of a session user, in brackets.
func holder(h api.Host, osUser string, person namer) string {
	for _, assigned := range h.SessionUsers {
		if assigned.OSUser == osUser {
			return " (" + person(assigned.UserID) + ")"
		}
	}
	return ""
}

// CHN-15
func fingerprintOf(h api.Host) string {
	text, computed := h.Fingerprint()
	return text + either(computed || text == "", "", " (the server's word)")
}

func lockOf(h api.Host) string {
	return either(h.Lock.Code == "", "", either(h.Lock.Console, "locked, but allows the console", "locked"))
}

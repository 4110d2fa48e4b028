package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) addHostCommand() *cobra.Command {
	var assignee string
	c := a.change("add NAME", "Add a host and get its pairing code", func(ctx context.Context, args []string) error {
		person, err := people.id(ctx, a, assignee)
		if err != nil {
			return err
		}
		code, err := a.client.CreateHost(ctx, api.CreateHostRequest{Name: args[0], Reason: a.reason, AssignedUserID: person})
		if err != nil {
			return err
		}
		return a.showPairingCode(code, "--llm none --session-user PERSON=ACCOUNT")
	})
	a.nameFlag(c, &assignee, "assignee", "assign the host to this `person`", people.complete)
	return c
}

func (a *app) pairHostAgain(ctx context.Context, args []string) error {
	host, err := hosts.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	code, err := call[api.PairingCode](ctx, a, http.MethodPost, hosts.at(host)+"/pairing-code", api.ReasonRequest{Reason: a.reason})
	if err != nil {
		return err
	}
	return a.showPairingCode(code, asDeclared(host))
}

// asDeclared returns the flags of a confirmation that keeps the host as it is. Its accounts stay assigned.
func asDeclared(host api.Host) string {
	flags := "--llm " + string(host.LLMCredentials)
	if host.LLMCredentials == protocol.LLMPersonal {
		flags += " --holder " + short(host.CredentialHolderID)
	}
	if host.DeclaredServerHost {
		flags += " --server-host"
	}
	if len(host.SessionUsers) == 0 {
		flags += " --session-user PERSON=ACCOUNT"
	}
	return flags
}

func (a *app) showPairingCode(code api.PairingCode, confirmFlags string) error {
	return a.show(code,
		[]string{fmt.Sprintf("On the host, before %s:", when(code.ExpiresAt))},
		[]string{fmt.Sprintf("  sudo bothy-host pair %s %s", a.client.Server(), code.PairingCode)},
		[]string{"Then here, with the fingerprint that it shows:"},
		[]string{fmt.Sprintf("  bothy hosts confirm %s FINGERPRINT %s", short(code.HostID), confirmFlags)},
		[]string{"Add --long-jobs there if its sessions are to run for days."})
}

var llmDeclarations = words(string(protocol.LLMNone), string(protocol.LLMPersonal), string(protocol.LLMOrganization))

const holderUsage = "the `person` whose subscription a personal host holds"

func (a *app) confirmHostCommand() *cobra.Command {
	var llm, holder string
	var serverHost, longJobs bool
	var sessionUsers []string
	c := a.change("confirm HOST FINGERPRINT...", "Activate a paired host by the beginning of the fingerprint that it shows", func(ctx context.Context, args []string) (err error) {
		r := api.ConfirmHostRequest{Reason: a.reason, DeclaredServerHost: serverHost}
		if r.LLMCredentials, r.CredentialHolderID, err = a.declaration(ctx, llm, holder); err != nil {
			return err
		}
		if r.FingerprintPrefix, err = a.fingerprintPrefix(ctx, strings.Join(args[1:], "")); err != nil {
			return err
		}
		if r.SessionUsers, err = a.assignments(ctx, sessionUsers); err != nil {
			return err
		}
		if longJobs {
			return a.confirmForLongJobs(ctx, args[0], r)
		}
		return a.changeHost(ctx, args[0], http.MethodPost, "/confirm", r, "is active")
	}, hosts.complete)
	a.nameFlag(c, &llm, "llm", "whose LLM login the host holds: none, personal or organization", llmDeclarations)
	_ = c.MarkFlagRequired("llm") // I6 rests on this declaration, so it has no default
	a.nameFlag(c, &holder, "holder", holderUsage, people.complete)
	c.Flags().BoolVar(&serverHost, "server-host", false, "the host is the server's own machine, and so for owners only")
	c.Flags().BoolVar(&longJobs, "long-jobs", false, longJobsUsage)
	c.Flags().StringArrayVar(&sessionUsers, "session-user", nil, "give a person an account, as `PERSON=ACCOUNT`; may be repeated")
	return c
}

// fingerprintPrefix keeps too short a prefix from costing one of the few tries.
func (a *app) fingerprintPrefix(ctx context.Context, typed string) (string, error) {
	me, err := a.me(ctx)
	if err != nil {
		return "", err
	}
	prefix := protocol.NormalizeFingerprint(typed)
	if me.Limits != nil && len(prefix) < me.Limits.FingerprintConfirmChars {
		return "", fmt.Errorf("type at least the first %d characters of the fingerprint", me.Limits.FingerprintConfirmChars)
	}
	return prefix, nil
}

func (a *app) declaration(ctx context.Context, typed, holder string) (protocol.LLMCredentials, protocol.ID, error) {
	llm := protocol.LLMCredentials(strings.ToLower(strings.TrimSpace(typed)))
	switch {
	case !llm.Valid():
		return "", protocol.ID{}, errors.New("the LLM login is none, personal or organization")
	case (llm == protocol.LLMPersonal) != (holder != ""):
		return "", protocol.ID{}, errors.New("--holder goes with a personal LLM login, and only with that")
	}
	id, err := people.id(ctx, a, holder)
	return llm, id, err
}

func (a *app) assignments(ctx context.Context, pairs []string) (list []api.AssignmentRequest, err error) {
	for _, pair := range pairs {
		at := strings.LastIndex(pair, "=")
		if at < 1 {
			return nil, fmt.Errorf("%q is not of the form PERSON=ACCOUNT", pair)
		}
		person, err := people.id(ctx, a, pair[:at])
		if err != nil {
			return nil, err
		}
		list = append(list, api.AssignmentRequest{UserID: person, OSUser: strings.TrimSpace(pair[at+1:])})
	}
	return list, nil
}

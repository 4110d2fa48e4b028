package scenarios

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(rightsSteps, "TM-T08", "TM-T09") }

type hostRights struct {
	*opening
	grant  protocol.ID // the latest
	rounds []string    // of a race: what each side was told, and what came of it
}

func rightsSteps(sc *godog.ScenarioContext, w *world) {
	r := &hostRights{opening: theOpening(w)}
	id := func(name string) protocol.ID { return w.instance().Person(name).ID }
	sc.Step(`^(\w+) has a grant$`, func(name string) error { return r.give(api.SubjectUser, id(name)) })
	sc.Step(`^an owner gives (\w+) a grant$`, func(name string) { r.answer = r.give(api.SubjectUser, id(name)) })
	sc.Step(`^an owner gives a group of (\w+) a grant$`, func(name string) { r.answer = r.give(api.SubjectGroup, r.groupOf(id(name))) })
	sc.Step(`^that grant is revoked$`, r.revoke)
	sc.Step(`^the host is personal to (\w+)$`, func(name string) error { return r.declare(protocol.LLMPersonal, id(name)) })
	sc.Step(`^an owner declares the host personal to (\w+)$`, func(name string) { r.answer = r.declare(protocol.LLMPersonal, id(name)) })
	sc.Step(`^the host is assigned to (\w+)$`, func(name string) error {
		return r.manage(http.MethodPatch, "", api.UpdateHostRequest{AssignedUserID: id(name), Reason: "test"})
	})
	sc.Step(`^(\w+) becomes an owner$`, func(name string) {
		instance.Must[api.User](w.instance().Owner(), http.MethodPatch, "/users/"+id(name).String(), api.UpdateUserRequest{Owner: new(true)})
	})
	sc.Step(`^the host is (\w+) and has (\d+) grants?$`, func(llm string, grants int) {
		if got := r.standing(); got != fmt.Sprint(llm, " ", grants) {
			w.T.Fatalf("declaration and grants: %s", got)
		}
	})
	sc.Step(`^nothing has started, and the denial is in the audit$`, r.wantDenial)
	sc.Step(`^a grant for (\w+) races with declaring the host personal to (\w+), (\d+) times$`, func(grantee, holder string, times int) {
		for range times {
			r.race(id(grantee), id(holder))
		}
	})
	sc.Step(`^each time one of them was refused with i6_violation, and changed nothing$`, func() {
		for _, round := range r.rounds {
			if round != "false true none 1" && round != "true false personal 0" {
				w.T.Fatalf("grant refused, declaration refused, declaration, grants: %s", round)
			}
		}
	})
}

func (r *hostRights) give(kind string, subject protocol.ID) error {
	grant, err := device.Call[api.Grant](r.ctx, r.instance().Owner().Client, device.Request{Method: http.MethodPost, Path: "/grants", Body: api.GrantRequest{
		SubjectKind: kind, SubjectID: subject, TargetKind: api.TargetHost, TargetID: r.host.ID, Capabilities: []string{api.CapabilityTerminal}, Reason: "test"}})
	r.grant = grant.ID
	return err
}

func (r *hostRights) revoke() {
	instance.Must[api.Grant](r.instance().Owner(), http.MethodPost, "/grants/"+r.grant.String()+"/revoke", api.ReasonRequest{Reason: "test"})
}

func (r *hostRights) groupOf(member protocol.ID) protocol.ID {
	owner := r.instance().Owner()
	group := instance.Must[api.Group](owner, http.MethodPost, "/groups", api.GroupRequest{Name: "team"}).ID
	r.check(owner.Do(r.ctx, device.Request{Method: http.MethodPut, Path: "/groups/" + group.String() + "/members/" + member.String()}, nil))
	return group
}

func (r *hostRights) declare(llm protocol.LLMCredentials, holder protocol.ID) error {
	return r.manage(http.MethodPut, "/llm-credentials", api.LLMCredentialsRequest{LLMCredentials: llm, CredentialHolderID: holder, Reason: "test"})
}

// standing returns the host's declaration and how many grants there are.
func (r *hostRights) standing() string {
	grants, err := device.List[api.Grant](r.ctx, r.instance().Owner().Client, "/grants", nil)
	r.check(err)
	return fmt.Sprint(r.instance().View(r.host).LLMCredentials, " ", len(grants))
}

func (r *hostRights) race(grantee, holder protocol.ID) {
	owner, declared := r.instance().Owner(), make(chan error)
	declaration := device.Request{Method: http.MethodPut, Path: "/hosts/" + r.host.ID.String() + "/llm-credentials", Version: r.instance().View(r.host).Version,
		Body: api.LLMCredentialsRequest{LLMCredentials: protocol.LLMPersonal, CredentialHolderID: holder, Reason: "test"}}
	go func() { declared <- owner.Do(r.ctx, declaration, nil) }()
	grantErr := r.give(api.SubjectUser, grantee)
	r.rounds = append(r.rounds, fmt.Sprint(device.IsProblem(grantErr, api.CodeI6Violation), device.IsProblem(<-declared, api.CodeI6Violation), " ", r.standing()))
	if grantErr == nil {
		r.revoke()
	}
	r.check(r.declare(protocol.LLMNone, protocol.ID{}))
}

func (r *hostRights) wantDenial() {
	r.wantNoStart()
	sessions, err := r.instance().Owner().Sessions(r.ctx, nil)
	r.check(err)
	problem, _ := errors.AsType[*api.Problem](r.answer)
	denials := r.audited("terminal.open", api.AuditDenied)
	if len(sessions) != r.started || len(denials) == 0 || !strings.Contains(string(denials[len(denials)-1].Detail), problem.Reason) {
		r.T.Fatalf("sessions: %+v; denials: %+v", sessions, denials)
	}
}

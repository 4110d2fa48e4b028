package scenarios

import (
	"fmt"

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

func rightsSteps(sc stepper, w *world) {
	r := &hostRights{opening: theOpening(w)}
	id := func(name string) protocol.ID { return w.instance().Person(name).ID }
	sc.Step(`^(\w+) has a grant$`, func(name string) error { return r.give(api.SubjectUser, id(name)) })
	sc.Step(`^an owner gives (\w+) a grant$`, func(name string) { r.answer = r.give(api.SubjectUser, id(name)) })
	sc.Step(`^an owner gives a group of (\w+) a grant$`, func(name string) { r.answer = r.give(api.SubjectGroup, w.groupOf(id(name))) })
	sc.Step(`^that grant is revoked$`, func() { w.revokeGrant(r.grant) })
	sc.Step(`^the host is personal to (\w+)$`, func(name string) error { return r.declare(personalTo(id(name))) })
	sc.Step(`^an owner declares the host personal to (\w+)$`, func(name string) { r.answer = r.declare(personalTo(id(name))) })
	sc.Step(`^the host is assigned to (\w+)$`, func(name string) error {
		return w.changeHost(r.host.ID, "PATCH", api.UpdateHostRequest{AssignedUserID: id(name), Reason: "test"})
	})
	sc.Step(`^(\w+) becomes an owner$`, func(name string) { w.setOwner(id(name), true) })
	sc.Step(`^the host is (\w+) and has (\d+) grants?$`, func(llm string, grants int) {
		if got := r.standing(); got != fmt.Sprint(llm, " ", grants) {
			w.T.Fatalf("declaration and grants: %s", got)
		}
	})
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
	given, err := device.Call[api.Grant](r.ctx, r.admin(), request("POST /grants", grant(kind, subject, r.host.ID)))
	r.grant = given.ID
	return err
}

func (r *hostRights) declare(declaration api.LLMCredentialsRequest) error {
	return r.changeHost(r.host.ID, "PUT /llm-credentials", declaration)
}

// standing returns the host's declaration and how many grants there are.
func (r *hostRights) standing() string {
	grants, err := device.List[api.Grant](r.ctx, r.instance().Owner().Client, "/grants", nil)
	r.check(err)
	return fmt.Sprint(r.instance().View(r.host).LLMCredentials, " ", len(grants))
}

func (r *hostRights) race(grantee, holder protocol.ID) {
	owner, declaration, declared := r.admin(), r.hostRequest(r.host.ID, "PUT /llm-credentials", personalTo(holder)), make(chan error)
	go func() { declared <- owner.Do(r.ctx, declaration, nil) }()
	grantErr := r.give(api.SubjectUser, grantee)
	r.rounds = append(r.rounds, fmt.Sprint(device.IsProblem(grantErr, api.CodeI6Violation), device.IsProblem(<-declared, api.CodeI6Violation), " ", r.standing()))
	if grantErr == nil {
		r.revokeGrant(r.grant)
	}
	r.check(r.declare(api.LLMCredentialsRequest{LLMCredentials: protocol.LLMNone, Reason: "test"}))
}

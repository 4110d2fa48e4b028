package scenarios

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

var withReason = api.ReasonRequest{Reason: "test"}

// request reads a route such as "POST /grants".
func request(route string, body any) device.Request {
	method, path, _ := strings.Cut(route, " ")
	return device.Request{Method: method, Path: path, Body: body}
}

// ask has the first owner make a request that must succeed.
func ask[T any](w *world, route string, body any) T {
	w.T.Helper()
	answer, err := device.Call[T](w.ctx, w.admin(), request(route, body))
	w.check(err)
	return answer
}

// tell is ask for a request whose answer does not matter.
func (w *world) tell(route string, body any) {
	w.T.Helper()
	w.check(w.admin().Do(w.ctx, request(route, body), nil))
}

func (w *world) view(host protocol.ID) api.Host {
	return instance.Must[api.Host](w.instance().Owner(), http.MethodGet, "/hosts/"+host.String(), nil)
}

// hostRequest is for a route below the host's own, such as "POST /state", and has the host's version.
func (w *world) hostRequest(host protocol.ID, route string, body any) device.Request {
	r := request(route, body)
	r.Path, r.Version = "/hosts/"+host.String()+r.Path, w.view(host).Version
	return r
}

func (w *world) changeHost(host protocol.ID, route string, body any) error {
	return w.admin().Do(w.ctx, w.hostRequest(host, route, body), nil)
}

func (w *world) setOwner(person protocol.ID, owner bool) {
	w.tell("PATCH /users/"+person.String(), api.UpdateUserRequest{Owner: &owner})
}

func (w *world) groupOf(member protocol.ID) protocol.ID {
	group := ask[api.Group](w, "POST /groups", api.GroupRequest{Name: "team"}).ID
	w.tell("PUT "+membership(group, member), nil)
	return group
}

func membership(group, member protocol.ID) string {
	return "/groups/" + group.String() + "/members/" + member.String()
}

func grant(kind string, subject, host protocol.ID) api.GrantRequest {
	return api.GrantRequest{SubjectKind: kind, SubjectID: subject, TargetKind: api.TargetHost, TargetID: host,
		Capabilities: []string{api.CapabilityTerminal}, Reason: "test"}
}

func (w *world) revokeGrant(id protocol.ID) {
	w.tell("POST /grants/"+id.String()+"/revoke", withReason)
}

func personalTo(holder protocol.ID) api.LLMCredentialsRequest {
	return api.LLMCredentialsRequest{LLMCredentials: protocol.LLMPersonal, CredentialHolderID: holder, Reason: "test"}
}

func (w *world) awaitSession(id protocol.ID, state api.SessionState) (session api.Session) {
	w.T.Helper()
	testkit.Eventually(w.T, "the session to be "+string(state), func() bool {
		var err error
		session, err = w.instance().Owner().Session(w.ctx, id)
		w.check(err)
		return session.State == state
	})
	return session
}

// audited returns the rows of an action with this outcome.
func (w *world) audited(action, outcome string) []api.AuditEntry {
	return slices.DeleteFunc(w.instance().Audit(action), func(row api.AuditEntry) bool { return row.Outcome != outcome })
}

// flagged returns the rows whose detail has a flag set.
func flagged(rows []api.AuditEntry, flag string) []api.AuditEntry {
	return slices.DeleteFunc(rows, func(row api.AuditEntry) bool { return !strings.Contains(string(row.Detail), `"`+flag+`":true`) })
}

// cutOffWith checks the end of a stream. An empty reason stands for any.
func cutOffWith(end error, code int, reason string) error {
	if cut, ok := errors.AsType[*device.CutOff](end); !ok || int(cut.Code) != code || reason != "" && cut.Reason != reason {
		return fmt.Errorf("the stream ended with %v", end) //nolint:errorlint // it may be nil
	}
	return nil
}

// refusal gives a refusal's status and its most specific code.
func refusal(err error) string {
	answer, ok := errors.AsType[*device.HTTPError](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case len(answer.Errors) > 0:
		return fmt.Sprint(answer.Status, " ", answer.Errors[0].Code)
	case answer.Reason != "":
		return fmt.Sprint(answer.Status, " ", answer.Reason)
	}
	return fmt.Sprint(answer.Status, " ", answer.Code)
}

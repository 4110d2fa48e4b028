package instance

import (
	"crypto/ed25519"
	"net/http"
	"net/url"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// OwnerName is the name of the first owner.
const OwnerName = "owner"

// A Person is someone on one native device, whose client steps up by itself.
type Person struct {
	*device.Client
	ID        protocol.ID
	Config    device.Config
	StepUpKey ed25519.PrivateKey

	instance *Instance
}

// Owner returns the first owner.
func (i *Instance) Owner() *Person { return i.Person(OwnerName) }

// Person returns the person with this name on their first device, and adds them if they are new.
func (i *Instance) Person(name string) *Person {
	i.t.Helper()
	switch {
	case i.people[name] != nil:
	case name == OwnerName:
		i.people[name] = i.Enrol(i.InviteOwner(name))
	default:
		user := Must[api.User](i.Owner(), http.MethodPost, "/users", api.CreateUserRequest{Name: name})
		i.people[name] = i.Enrol(i.Invite(user.ID))
	}
	return i.people[name]
}

// Invite has the first owner invite a person.
func (i *Instance) Invite(person protocol.ID) api.Invitation {
	i.t.Helper()
	return Must[api.Invitation](i.Owner(), http.MethodPost, "/invitations", api.InvitationRequest{UserID: person})
}

// Enrol redeems an invitation on a new device.
func (i *Instance) Enrol(invitation api.Invitation) *Person {
	i.t.Helper()
	_, key, _ := ed25519.GenerateKey(nil)
	public, stepUpKey, _ := ed25519.GenerateKey(nil)
	p := &Person{ID: invitation.UserID, Config: i.Device, StepUpKey: stepUpKey, instance: i}
	p.Config.Server, p.Config.Key, p.Config.StepUp = i.URL, key, device.KeyStepUp(stepUpKey)
	p.Client = i.client(p.Config)
	request := api.EnrolRequest{Code: invitation.Code, DeviceName: "device", StepUpJWK: new(protocol.Ed25519JWK(protocol.Bytes32(public)))}
	if err := p.Enrol(i.t.Context(), request); err != nil {
		i.t.Fatalf("enrolling: %v", err)
	}
	return p
}

// With returns another client of the same login, such as one that never steps up.
func (p *Person) With(change func(*device.Config)) *device.Client {
	config := p.Config
	config.Tokens = p.Tokens()
	change(&config)
	return p.instance.client(config)
}

func (i *Instance) client(config device.Config) *device.Client {
	i.t.Helper()
	client, err := device.New(config)
	testkit.Check(i.t, err)
	i.t.Cleanup(client.Close)
	return client
}

// Must makes a request that has to succeed, and returns its answer.
func Must[T any](p *Person, method, path string, body any) T {
	t := p.instance.t
	t.Helper()
	answer, err := device.Call[T](t.Context(), p.Client, device.Request{Method: method, Path: path, Body: body})
	if err != nil {
		t.Fatalf("%s %s: %v", method, path, err)
	}
	return answer
}

// Audit returns the audit rows of an action, oldest first.
func (i *Instance) Audit(action string) []api.AuditEntry {
	i.t.Helper()
	rows, err := device.List[api.AuditEntry](i.t.Context(), i.Owner().Client, "/audit", url.Values{"action": {action}, "order": {"asc"}})
	testkit.Check(i.t, err)
	return rows
}

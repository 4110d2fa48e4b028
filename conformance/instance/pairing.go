package instance

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// AddHost has the first owner create, pair and confirm a host, and returns when it is connected.
func (i *Instance) AddHost(o HostOptions) *Host {
	i.t.Helper()
	request := api.CreateHostRequest{Name: cmp.Or(o.Name, "host-"+strings.ToLower(rand.Text()[:8])), Reason: "test"}
	if o.Assignee != nil {
		request.AssignedUserID = o.Assignee.ID
	}
	code, err := i.Owner().CreateHost(i.t.Context(), request)
	if err != nil {
		i.t.Fatalf("creating a host: %v", err)
	}
	h := NewHost(i.t, o)
	i.Activate(h, code)
	return h
}

// Activate pairs h with a code, confirms it and runs it, and returns when it is connected.
func (i *Instance) Activate(h *Host, code api.PairingCode) {
	i.t.Helper()
	o := h.Options
	h.ID = code.HostID
	h.Pair(cmp.Or(o.Server, i.URL), code.PairingCode)
	view := i.View(h)
	request := api.ConfirmHostRequest{FingerprintPrefix: h.Fingerprint[:9], LLMCredentials: protocol.LLMNone, Reason: "test"}
	if o.Assign == nil {
		o.Assign = map[*Person]string{i.Owner(): o.SessionUsers[0]}
	}
	if len(view.SessionUsers) == 0 { // assignments outlast a new pairing
		for person, name := range o.Assign {
			request.SessionUsers = append(request.SessionUsers, api.AssignmentRequest{UserID: person.ID, OSUser: name})
		}
	}
	if o.Confirm != nil {
		o.Confirm(&request)
	}
	if _, err := i.Owner().ConfirmHost(i.t.Context(), view, request); err != nil {
		i.t.Fatalf("confirming a host: %v", err)
	}
	h.Run()
	i.AwaitConnected(h, true)
}

// NewCode has the first owner give h a new pairing code, which discards its keys.
func (i *Instance) NewCode(h *Host) api.PairingCode {
	i.t.Helper()
	return Must[api.PairingCode](i.Owner(), http.MethodPost, "/hosts/"+h.ID.String()+"/pairing-code", api.ReasonRequest{Reason: "test"})
}

// View returns the host as the first owner sees it.
func (i *Instance) View(h *Host) api.Host {
	i.t.Helper()
	view, err := i.Owner().Host(i.t.Context(), h.ID)
	if err != nil {
		i.t.Fatalf("reading a host: %v", err)
	}
	return view
}

// AwaitConnected waits until the server counts the host as connected, or as not.
func (i *Instance) AwaitConnected(h *Host, connected bool) {
	i.t.Helper()
	testkit.Eventually(i.t, "the host's connection to change", func() bool { return i.View(h).Connected == connected })
}

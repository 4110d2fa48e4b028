package vectorrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

type admissionInput struct {
	Host     protocol.ID   `json:"host_id"`
	Instance protocol.ID   `json:"instance_id"`
	Keys     protocol.JWKS `json:"jwks"`
	Now      int64         `json:"now_ms"`
	Leeway   int64         `json:"leeway_ms"`
	Profiles []struct {
		Name string               `json:"name"`
		Kind protocol.ProfileKind `json:"kind"`
	} `json:"profiles"`
	SessionUsers []message.SessionUser  `json:"session_users"`
	Bindings     map[string]protocol.ID `json:"bindings"`
	PTYs         []struct {
		Sid protocol.ID `json:"sid"`
		Sub protocol.ID `json:"sub"`
		Osu string      `json:"osu"`
		Prf string      `json:"prf"`
	} `json:"ptys"`
	IsServerHost bool            `json:"is_server_host"`
	Steps        []admissionStep `json:"steps"`
}

type admissionStep struct {
	Op        string        `json:"op"`
	Session   protocol.ID   `json:"session_id,omitzero"`
	Token     string        `json:"token,omitzero"`
	Ephemeral hexKey        `json:"ephemeral_public,omitzero"`
	Now       int64         `json:"now_ms,omitzero"`
	Leeway    int64         `json:"leeway_ms,omitzero"`
	Keys      protocol.JWKS `json:"jwks,omitzero"`
}

// host is the least shell that package admission needs.
type host struct {
	admission.Host
	now      time.Time
	ledger   *admission.Ledger
	stored   []byte // the ledger as of the last decision that asked to store it
	waiting  map[protocol.ID]token.Claims
	outcomes []string
}

func admit(in admissionInput) (result, error) {
	h := &host{
		Host: admission.Host{
			ID: in.Host, Instance: in.Instance, Keys: in.Keys, Leeway: milliseconds(in.Leeway), SessionUsers: in.SessionUsers,
			IsServerHost: in.IsServerHost, Bindings: in.Bindings, PTYs: map[protocol.ID]admission.PTY{},
		},
		now: time.UnixMilli(in.Now), ledger: &admission.Ledger{}, stored: []byte("{}"),
		waiting: map[protocol.ID]token.Claims{}, outcomes: []string{},
	}
	for _, p := range in.Profiles {
		h.Profiles = append(h.Profiles, message.Profile{Name: p.Name, Kind: p.Kind})
	}
	for _, p := range in.PTYs {
		h.PTYs[p.Sid] = admission.PTY{Sub: p.Sub, Osu: p.Osu, Prf: p.Prf}
	}
	for i, step := range in.Steps {
		if err := h.step(step); err != nil {
			return nil, fmt.Errorf("steps[%d]: %w", i, err)
		}
	}
	return result{"outcomes": h.outcomes}, nil
}

func (h *host) step(s admissionStep) error {
	switch s.Op {
	case "present":
		return h.present(admission.Request{Session: s.Session, Token: s.Token, Ephemeral: protocol.Bytes32(s.Ephemeral)})
	case "start":
		h.start(s.Session)
	case "end":
		delete(h.PTYs, s.Session)
	case "clock":
		h.now = time.UnixMilli(s.Now)
	case "leeway":
		h.Leeway = milliseconds(s.Leeway)
	case "keys":
		h.Keys = s.Keys
	case "restart":
		clear(h.PTYs)
		clear(h.waiting)
		h.ledger = &admission.Ledger{}
		return json.Unmarshal(h.stored, h.ledger)
	default:
		return errors.New("unknown op")
	}
	return nil
}

func (h *host) present(r admission.Request) (err error) {
	decision := h.Admit(h.ledger, r, h.now)
	if refusal := decision.Refusal; refusal != nil {
		h.outcomes = append(h.outcomes, fmt.Sprintf("%d %s", refusal.Detail.Code(), refusal.Detail))
	} else {
		h.outcomes = append(h.outcomes, "admitted")
		h.waiting[r.Session] = decision.Claims
	}
	if decision.Spent {
		h.stored, err = json.Marshal(h.ledger)
	}
	return err
}

// start does nothing when no handshake waits, so that a wrong refusal shows in the outcomes.
func (h *host) start(session protocol.ID) {
	c, ok := h.waiting[session]
	delete(h.waiting, session)
	if ok && h.Fits(c) == nil { // ADM-20
		h.PTYs[session] = admission.PTY{Sub: c.Sub, Osu: c.Osu, Prf: c.Prf}
		h.Bindings[c.Osu] = c.Sub
	}
}

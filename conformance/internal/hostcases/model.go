package hostcases

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
	"bothy.example/terminal/spec"
	"bothy.example/terminal/vectors"
)

// A sequence is the input of an admission vector from the model.
type sequence struct {
	Host         protocol.ID           `json:"host_id"`
	Instance     protocol.ID           `json:"instance_id"`
	Now          int64                 `json:"now_ms"`
	Leeway       int64                 `json:"leeway_ms"`
	SessionUsers []message.SessionUser `json:"session_users"`
	IsServerHost bool                  `json:"is_server_host"`
	Steps        []modelStep           `json:"steps"`
}

type modelStep struct {
	Op        string      `json:"op"`
	Session   protocol.ID `json:"session_id"`
	Token     string      `json:"token"`
	Ephemeral adapter.Hex `json:"ephemeral_public"`
	Now       int64       `json:"now_ms"`
	Leeway    int64       `json:"leeway_ms"`
}

// modelCases plays the model's admission sequences against the running host.
func modelCases() (cases []suite.Case, _ error) {
	text, err := vectors.Files.ReadFile("v1/admission-model.json")
	if err != nil {
		return nil, err
	}
	all, err := vectors.Parse(text)
	for _, v := range all {
		c := bare(strings.TrimPrefix(v.ID, "admission/"), strings.Join(v.Requirements, " "), "a sequence of the model, on real connections", func(r *run) {
			(&player{run: r, keys: map[protocol.Bytes32]nk.Key{}, admitted: map[protocol.ID]*peer.Attachment{}, running: map[protocol.ID]*terminal{}}).play(v)
		})
		c.Level = spec.Level(v.Level)
		cases = append(cases, c)
	}
	return cases, err
}

// A player issues each token anew, since a vector holds no private key.
type player struct {
	*run
	keys     map[protocol.Bytes32]nk.Key // in place of the vector's, by its hash
	admitted map[protocol.ID]*peer.Attachment
	running  map[protocol.ID]*terminal
	outcomes []string
}

func (p *player) play(v vectors.Vector) {
	var in sequence
	p.check(json.Unmarshal(v.Input, &in))
	p.server.HostID, p.server.InstanceID, p.server.Settings.ClockLeewayMS = in.Host, in.Instance, in.Leeway
	p.settings.SessionUsers, p.settings.IsServerHost = nil, in.IsServerHost
	for _, u := range in.SessionUsers {
		p.settings.SessionUsers = append(p.settings.SessionUsers, p.user(u.OSUser, u.Workdirs...))
	}
	p.pair()
	p.setClock(time.UnixMilli(in.Now).Add(-time.Hour)) // it has been running since long before any token
	p.launch()
	p.login()
	p.setClock(time.UnixMilli(in.Now))
	for _, s := range in.Steps {
		p.step(s)
	}
	result, err := json.Marshal(map[string]any{"outcomes": p.outcomes})
	p.check(err)
	if err := v.Judge(result); err != nil {
		p.Fail(p.Rule, strings.Join(strings.Fields(string(v.Expected)), " "), "%s", result)
	}
}

func (p *player) step(s modelStep) {
	switch s.Op {
	case "present":
		p.present(s)
	case "start":
		if p.admitted[s.Session] == nil {
			p.Fail(p.Rule, "an admitted token for the session that starts", "the outcomes %q", p.outcomes)
		}
		p.running[s.Session] = p.start(p.admitted[s.Session])
	case "end":
		p.running[s.Session].program.tell(order{Exit: new(0)})
		p.running[s.Session].expectExitReported(0)
	case "clock":
		p.setClock(time.UnixMilli(s.Now))
	case "leeway":
		p.server.Settings.ClockLeewayMS = s.Leeway
		p.relogin()
	case "restart":
		p.restart()
	default:
		p.Abort(fmt.Errorf("the model has the step %q, which the runner cannot play", s.Op))
	}
}

func (p *player) present(s modelStep) {
	object, err := jws.Parse(s.Token)
	p.check(err)
	a := p.server.NewAttempt(s.Session, token.Open)
	var claims token.Claims
	p.check(json.Unmarshal(object.Payload, &claims))
	claims.Cek = sha256.Sum256(p.key(claims.Cek).Public)
	a.Token, err = token.Issue(p.server.Key.Private, p.server.Key.Kid, claims)
	p.check(err)
	a.Claims["prf"], a.Handshake.InitiatorEphemeral = claims.Prf, p.key(sha256.Sum256(s.Ephemeral))
	attachment, outcome := a.Present()
	if p.outcomes = append(p.outcomes, outcome); outcome == peer.Admitted {
		p.admitted[s.Session] = attachment
	}
}

func (p *player) key(hash protocol.Bytes32) nk.Key {
	if _, ok := p.keys[hash]; !ok {
		p.keys[hash] = peer.NewKey()
	}
	return p.keys[hash]
}

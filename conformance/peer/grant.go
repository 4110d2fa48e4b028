package peer

import (
	"net/http"
	"slices"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

// A SessionGrant is what a [DeviceServer] has given in answer to an open or an attach.
type SessionGrant struct {
	// Request is what the device asked for. An attach has no profile or working directory.
	Request api.OpenRequest
	Session protocol.ID
	Host    Host // as it was then
	Token   string
	// Offer holds the values of the request's header Bothy-Extensions.
	Offer []string

	dialled bool
}

// Grant is the earlier name of [SessionGrant].
//
// Deprecated: Use [SessionGrant]. In the specification a grant is a right on a host.
type Grant = SessionGrant

func (d *DeviceServer) open(r *http.Request, body []byte) *Answer {
	var request api.OpenRequest
	decodeBody(d.s, "DEV-7", r, body, &request)
	return d.grant(r, request, protocol.NewID(), token.Open)
}

func (d *DeviceServer) attach(r *http.Request, body []byte) *Answer {
	var a api.AttachRequest
	decodeBody(d.s, "DEV-7", r, body, &a)
	request := api.OpenRequest{Cols: a.Cols, Rows: a.Rows, ClientEphemeralKeyHash: a.ClientEphemeralKeyHash, PinChanged: a.PinChanged}
	return d.grant(r, request, sessionOf(r), token.Attach)
}

func (d *DeviceServer) grant(r *http.Request, request api.OpenRequest, session protocol.ID, att token.Att) *Answer {
	h, cek := d.hostOf(r), request.ClientEphemeralKeyHash
	if Read(d.s, func() bool {
		return slices.ContainsFunc(d.Grants, func(g *SessionGrant) bool { return g.Request.ClientEphemeralKeyHash == cek })
	}) {
		d.s.Fail("DEV-6", "a new ephemeral key for every grant", "the hash %s again", cek)
	}
	answer := d.StepUpRequired()
	d.s.Update(func() {
		if d.NeedsStepUp && !d.steppedUp {
			return
		}
		g := &SessionGrant{Request: request, Session: session, Host: *h, Offer: r.Header.Values(protocol.ExtensionsHeader)}
		d.steppedUp, d.sessions[session], d.Grants = false, h, append(d.Grants, g)
		answer = d.issue(g, att)
	})
	return answer
}

func (d *DeviceServer) issue(g *Grant, att token.Att) *Answer {
	if d.BeforeGrant != nil {
		d.BeforeGrant(g)
	}
	status, session := http.StatusOK, d.session(g.Session, &g.Host, api.SessionDetached)
	if att == token.Open {
		status, session.State, session.Profile = http.StatusCreated, api.SessionOpening, g.Request.Profile
	}
	now := d.now()
	expires := now.Add(30 * time.Second)
	g.Token = must.Get(token.Issue(d.signer, "scripted", token.Claims{
		Iss: protocol.NewID(), Aud: g.Host.ID, Sub: d.UserID, Dev: d.DeviceID, Sid: g.Session, Jti: protocol.NewID(),
		Iat: now.Unix(), Exp: expires.Unix(), Cek: g.Request.ClientEphemeralKeyHash,
		Prf: session.Profile, Osu: "ada", Wdi: g.Request.WorkdirIndex, Att: att,
	}))

	body := object(api.SessionGrant{
		Session: session, SessionToken: g.Token, SessionTokenExpiresAt: expires, StreamPath: api.StreamPath(g.Session),
		NoisePublicKey: protocol.Bytes32(g.Host.Key.Public), KeyFingerprint: g.Host.Fingerprint, KeyGeneration: g.Host.Generation,
		NoiseProtocol: protocol.Noise, PrologueVersion: protocol.Name, AuthPublicKey: g.Host.AuthKey,
	})
	if g.OffersLock() && len(d.Log) > 0 {
		body["lock_seq"] = len(d.Log)
	}
	if d.EditGrant != nil {
		d.EditGrant(body)
	}
	return &Answer{Status: status, Body: body}
}

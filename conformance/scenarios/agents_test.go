package scenarios

import (
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/cucumber/godog"
	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func init() { register(programSteps, "TM-T17") }

type agents struct {
	*opening
	token    api.APIToken
	before   api.Session
	requests []device.Request
}

func programSteps(sc stepper, w *world) {
	a := &agents{opening: theOpening(w)}
	sc.Step(`^owner has made a token for an (agent|app)$`, func(kind string) {
		a.token = instance.Must[api.APIToken](w.instance().Owner(), http.MethodPost, "/tokens", api.APITokenRequest{Kind: kind, Name: "program"})
		a.before = a.await(api.SessionActive)
	})
	sc.Step(`^each of these requests with the token gets 403 (\w+), and is audited$`, func(reason string, table *godog.Table) {
		for _, row := range table.Rows[1:] {
			a.wantDenied(a.request(row.Cells[0].Value), reason, row.Cells[1].Value)
		}
		a.answer = nil
	})
	sc.Step(`^the session's stream refuses the token with (\d+)$`, a.wantStreamRefused)
	sc.Step(`^the session is the only one, and unchanged$`, func() {
		sessions, err := w.instance().Owner().Sessions(w.ctx, nil)
		if err != nil || len(sessions) != 1 || sessions[0].Version != a.before.Version {
			w.T.Fatalf("before: %+v; now: %+v, %v", a.before, sessions, err)
		}
	})
	sc.Step(`^each of those requests succeeds for owner$`, func() {
		for _, r := range a.requests {
			w.check(w.instance().Owner().Do(w.ctx, r, nil))
		}
	})
}

// request gives a route a body with which nothing is wrong.
func (a *agents) request(route string) device.Request {
	r := request(strings.NewReplacer("HOST", a.host.ID.String(), "THIS", a.before.ID.String()).Replace(route), nil)
	if r.Method == http.MethodPost {
		r.Body = map[string]any{
			"sessions":     api.OpenRequest{Profile: countedShell.Profile, Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()},
			"attach":       api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()},
			"close":        withReason,
			"pairing-code": withReason,
			"grants":       grant(api.SubjectUser, a.before.UserID, a.host.ID),
		}[path.Base(r.Path)]
	}
	a.requests = append(a.requests, r)
	return r
}

func (a *agents) wantDenied(r device.Request, reason, action string) {
	program, err := browser.New(a.instance().URL, nil)
	a.check(err)
	program.Header = http.Header{"Authorization": {"Bearer " + a.token.Token}}
	before := len(a.instance().Audit(action))
	a.answer = program.Do(r.Method, r.Path, r.Body, nil)
	a.wantProblem(http.StatusForbidden, api.CodeForbidden, reason)
	rows := a.instance().Audit(action)[before:]
	if len(rows) != 1 || rows[0].Outcome != api.AuditDenied || rows[0].ActorKind != a.token.Kind || rows[0].ActorID != a.token.ID ||
		!strings.Contains(string(rows[0].Detail), reason) {
		a.T.Fatalf("%s %s added the rows %+v", r.Method, r.Path, rows)
	}
}

func (a *agents) wantStreamRefused(code int) {
	url := "ws" + strings.TrimPrefix(a.instance().URL, "http") + api.StreamPath(a.before.ID)
	conn, _, err := websocket.DefaultDialer.Dial(url, http.Header{"Authorization": {"Bearer " + a.token.Token}})
	a.check(err)
	defer conn.Close()
	identify, err := message.Encode(&message.StreamIdentify{ProtocolVersion: protocol.Version, DeviceID: a.before.DeviceID, AccessToken: a.token.Token})
	a.check(err)
	a.check(conn.WriteMessage(websocket.TextMessage, identify))
	for err = conn.SetReadDeadline(time.Now().Add(testkit.Patience)); err == nil; {
		_, _, err = conn.ReadMessage()
	}
	if !websocket.IsCloseError(err, code) {
		a.T.Fatalf("the stream ended with %v", err)
	}
}

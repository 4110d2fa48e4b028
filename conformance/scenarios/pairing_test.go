package scenarios

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(pairingSteps, "TM-T19", "TM-T20") }

type pairings struct {
	*opening
	code     api.PairingCode
	refusals []error
}

func pairingSteps(sc stepper, w *world) {
	p := &pairings{opening: theOpening(w)}
	sc.Step(`^an owner has created a host$`, func() {
		p.code = ask[api.PairingCode](w, "POST /hosts", api.CreateHostRequest{Name: "host", Reason: "test"})
		p.host = instance.NewHost(w.T, instance.HostOptions{})
		p.host.ID = p.code.HostID
	})
	sc.Step(`^the owner makes a new code$`, p.renew)
	sc.Step(`^the host has redeemed its pairing code$`, func() { p.host.Pair(w.instance().URL, p.code.PairingCode) })
	sc.Step(`^the host is paired and confirmed with a new code$`, func() { p.renew(); w.instance().Activate(p.host, p.code) })
	sc.Step(`^the host is (\w+), (with|without) keys$`, p.wantHost)
	sc.Step(`^the host still has the first keys$`, func() { p.wantHost("confirming", "with") })
	sc.Step(`^the host runs with its old keys$`, func() { p.host.Run() })
	sc.Step(`^it is told (\d+)$`, func(code string) { w.awaitCloseCode(p.host, code) })

	sc.Step(`^the owner confirms with the right fingerprint$`, func() { p.answer = p.confirm(p.host.Fingerprint[:9]) })
	sc.Step(`^the owner confirms with a wrong fingerprint (\d+) times$`, func(times int) {
		wrong := p.host.Fingerprint[:8] + other(p.host.Fingerprint[8]) // in the last character that counts
		for range times {
			p.refusals = append(p.refusals, p.confirm(wrong))
		}
	})
	sc.Step(`^each is refused with (\w+), leaving ([\d, ]+) attempts$`, p.wantAttempts)

	sc.Step(`^another machine offers the code$`, func() { p.answer = p.offer(p.code.PairingCode) })
	sc.Step(`^another machine offers the code with a bad checksum$`, func() {
		last := len(p.code.PairingCode) - 1
		p.answer = p.offer(p.code.PairingCode[:last] + other(p.code.PairingCode[last]))
	})
	sc.Step(`^it gets the same 401 as for a code that was never issued$`, p.wantTheOneRefusal)
	sc.Step(`^the code has expired$`, func() { time.Sleep(time.Until(p.code.ExpiresAt)) })
	sc.Step(`^the database is down$`, func() { w.T.Cleanup(testkit.PostgresOutage(w.T, w.instance().Settings["database.url"])) })
}

// other returns a character of a code or fingerprint that is not c.
func other(c byte) string {
	if c == '2' {
		return "3"
	}
	return "2"
}

func (p *pairings) renew() { p.code = p.instance().NewCode(p.host) }

func (p *pairings) confirm(prefix string) error {
	return p.changeHost(p.host.ID, "POST /confirm", api.ConfirmHostRequest{FingerprintPrefix: prefix, LLMCredentials: protocol.LLMNone, Reason: "test"})
}

func (p *pairings) offer(code string) error {
	machine, err := browser.New(p.instance().URL, nil)
	p.check(err)
	machine.Header = http.Header{}
	return machine.Do(http.MethodPost, "/hosts/pair", api.PairRequest{
		PairingCode: code, NoisePublicKey: protocol.Random32(), AuthPublicJWK: protocol.Ed25519JWK(protocol.Random32()), Platform: "linux", HostVersion: "1.0.0"}, nil)
}

func (p *pairings) wantHost(state, keys string) {
	view, want := p.instance().View(p.host), ""
	if keys == "with" {
		want = p.host.Fingerprint
	}
	if string(view.State) != state || view.KeyFingerprint != want || (view.NoisePublicKey == protocol.Bytes32{}) != (want == "") {
		p.T.Fatalf("the host is %+v", view)
	}
}

func (p *pairings) wantAttempts(code, want string) {
	var left []string
	for _, p.answer = range p.refusals {
		p.wantProblem(http.StatusConflict, code, "")
		problem, _ := errors.AsType[*api.Problem](p.answer)
		left = append(left, fmt.Sprint(*problem.AttemptsRemaining))
	}
	denials := slices.DeleteFunc(p.audited("host.manage", api.AuditDenied), func(row api.AuditEntry) bool {
		return !strings.Contains(string(row.Detail), `"`+code+`"`)
	})
	if got := strings.Join(left, ", "); got != want || len(denials) != len(left) {
		p.T.Fatalf("attempts left: %s; denials: %+v", got, denials)
	}
}

func (p *pairings) wantTheOneRefusal() {
	p.wantProblem(http.StatusUnauthorized, api.CodeUnauthenticated, "")
	got, _ := errors.AsType[*api.Problem](p.answer)
	want, _ := errors.AsType[*api.Problem](p.offer(protocol.PairingCode.New()))
	if got.CorrelationID = want.CorrelationID; !reflect.DeepEqual(got, want) {
		p.T.Fatalf("got %+v, and for an unknown code %+v", got, want)
	}
}

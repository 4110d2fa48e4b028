package hostcases

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// mostPairingRequests is the bound of LIF-23.
const mostPairingRequests = 5

func (r *run) expectPairingFailed(call *adapter.Call) {
	r.Wait(r.Rule, "a reply to pair", func() bool { return call.Replied() || r.met(pairing) > mostPairingRequests })
	if n := peer.Read(r.Script, func() int { return r.met(pairing) }); n > mostPairingRequests {
		r.Fail("LIF-23", fmt.Sprintf("at most %d requests", mostPairingRequests), "%d", n)
	}
	failure := call.Try(r.Rule)
	if failure == nil {
		r.Fail(r.Rule, "an error", "a result")
	}
}

// halfAnswered has the server accept the pairing, and cuts its answer off in the middle.
func halfAnswered(g *gate, w http.ResponseWriter, request *http.Request) {
	answer := httptest.NewRecorder()
	g.r.server.ServeHTTP(answer, request)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", fmt.Sprint(answer.Body.Len()))
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2)) // the host may be gone
	_ = http.NewResponseController(w).Flush()
	cutOff(g, w, request)
}

func answered(code int, body string) mishap {
	return func(_ *gate, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func failedPairingCases() (cases []suite.Case) {
	for _, f := range []struct {
		name, requirements, about string
		mishap                    mishap
	}{
		{"cut-off", "LIF-23", "is cut off", cutOff},
		{"answer-lost", "LIF-23", "loses half of its answer", halfAnswered},
		{"502", "LIF-23", "gets a proxy's 502", status(http.StatusBadGateway)},
		{"401", "LIF-23", "gets 401", status(http.StatusUnauthorized)},
		{"page", "LIF-23", "gets a web page", status(http.StatusOK)},
		{"no-ids", "LIF-23", "gets 201 with no IDs", answered(http.StatusCreated, "{}")},
		{"redirected", "WSC-40 LIF-23", "is redirected", redirect(http.StatusPermanentRedirect)},
	} {
		cases = append(cases, bare("pair/"+f.name, f.requirements, "a pairing that "+f.about+" fails, and the earlier one stays in force", func(r *run) {
			r.pair()
			earlier, _ := r.paired()
			r.server.PairingCode = protocol.PairingCode.New()
			r.spoil(pairing, f.mishap)
			r.expectPairingFailed(r.startPairing())
			r.Update(func() { r.server.Paired = earlier })
			r.launch()
			c, hello := r.accept(), r.server.Hello()
			c.Send(hello)
			r.blame(r.Rule, func() { c.ExpectIdentify(hello) })
		}).TwinOf(loginCase))
	}
	return append(cases,
		live("pair/other-ids", "LIF-4", "the IDs of a second pairing replace those of the first", func(r *run) {
			r.Do("stop", nil)
			r.server.PairingCode, r.server.HostID, r.server.InstanceID = protocol.PairingCode.New(), protocol.NewID(), protocol.NewID()
			r.boot()
			r.open()
		}).TwinOf(openCase),
		bare("pair/after-lost-answer", "LIF-4", "the pairing after one whose answer was lost has new keys, and works", func(r *run) {
			r.spoil(pairing, halfAnswered)
			r.startPairing().Try(r.Rule)
			lost, _ := r.paired()
			r.server.PairingCode = protocol.PairingCode.New()
			r.spoil(pairing, nil)
			r.boot()
			r.expectNewKeys(lost)
		}).TwinOf(loginCase))
}

func (r *run) expectNewKeys(earlier *api.PairRequest) {
	if now, _ := r.paired(); earlier.NoisePublicKey == now.NoisePublicKey || earlier.AuthPublicJWK == now.AuthPublicJWK {
		r.Fail(r.Rule, "two new keys", "a key of the first pairing")
	}
}

package hostcases

import (
	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
)

// tlsCases leave the verdict to the gate, which fails a request that comes under a bad certificate or without TLS.
func tlsCases() (cases []suite.Case) {
	for _, bad := range []struct {
		name string
		suite.Certificate
	}{{"self-signed", suite.SelfSigned}, {"wrong-name", suite.WrongName}, {"expired", suite.Expired}} {
		shown := func(r *run, times int) func() bool {
			return func() bool { return r.Handshakes(bad.Certificate) >= times }
		}
		cases = append(cases,
			bare("tls/pairing-"+bad.name, "WSC-39", "no pairing code is sent to "+bad.String(), func(r *run) {
				r.Present(bad.Certificate)
				r.expectPairingFailed(r.startPairing())
				r.Wait(r.Rule, "a TLS handshake", shown(r, 1))
			}),
			live("tls/control-"+bad.name, "WSC-39 WSC-35", bad.String()+" on the control connection alone is refused, until a good one is back", func(r *run) {
				t := r.open()
				r.Present(bad.Certificate)
				r.server.Control.Drop()
				r.awaitDial(shown(r, 3))
				r.Present(suite.Trusted)
				r.expectListed(r.login(), t.id)
			}),
			live("tls/data-"+bad.name, "WSC-39", bad.String()+" on a data connection alone is refused", func(r *run) {
				r.Present(bad.Certificate)
				a := r.newOpen()
				a.Announce()
				r.Wait("WSC-20", "a TLS handshake", shown(r, 1))
				r.Watch(settle, a.Dialled)
				r.Present(suite.Trusted)
				r.open()
			}))
	}
	for i := range cases {
		cases[i] = cases[i].Needs(adapter.TLS)
	}
	return cases
}

// secure reports whether the server speaks https, as it does in every case for an adapter that can trust it.
func (r *run) secure() bool { return r.Adapter.Info.Has(adapter.TLS) }

func (r *run) origin() string {
	if r.secure() {
		return r.Secure()
	}
	return r.Site().Origin
}

func (r *run) serverURL() string {
	return r.origin() + peer.Read(r.Script, func() string { return r.gate.prefix })
}

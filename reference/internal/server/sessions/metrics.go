package sessions

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Labels hold codes only.
type metrics struct {
	sessionGrants, denials, closed, noCounterpart, faults *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, links *links) metrics {
	with := promauto.With(registry)
	counter := func(name, help, label string, values ...string) *prometheus.CounterVec {
		c := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, v := range values {
			c.WithLabelValues(v)
		}
		return c
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "bothy_relay_sessions", Help: "Sessions with a connection on this node."},
		func() float64 { return float64(len(links.all())) })
	bytes := counter("bothy_relay_bytes_total", "Ciphertext relayed, by sender.", "from")
	links.fromDevices, links.fromHosts = bytes.WithLabelValues("device"), bytes.WithLabelValues("host")
	return metrics{
		sessionGrants: counter("bothy_session_grants_total", "Session grants issued.", "action", "open", "attach"),
		denials:       counter("bothy_session_denials_total", "Opens and attaches refused, by reason or else by code.", "reason"),
		closed:        counter("bothy_sessions_closed_total", "Sessions ended, by close_reason.", "reason"),
		noCounterpart: counter("bothy_relay_no_counterpart_total",
			"Connections still alone at the opening deadline. If both sides rise, the proxy sends the ends to different nodes.", "side", "device", "host"),
		faults: counter("bothy_relay_faults_total", "Connections that the relay closed for a fault.", "fault", "malformed", "slow", "silent"),
	}
}

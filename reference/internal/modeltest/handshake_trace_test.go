package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/tlc"
	"bothy.example/terminal/reference/protocol/token"
)

// The bounds of HandshakeTrace.cfg.
const (
	maxSessions = 3
	maxTokens   = 6
	maxClock    = 4
)

// Honest moves are frequent, so that the hostile ones meet sessions that run.
const handshakeMoves = `issue issue present present present finish finish finish send send send
	deliver deliver deliver deliver answer answer read read
	replay splice forge mismatch misdeliver misread fault tick`

// acceptedTraces are the first traces, as TLC last accepted them. A schedule has one outcome,
// so where there is no TLC, the hosts must do exactly the same again.
type acceptedTraces struct {
	Sources map[string]string `json:"sources"`
	Traces  [][]string        `json:"traces"`
}

const keptTraces = 6

// ADM-4, ADM-16, CHN-10: hosts run under a relay that follows a schedule.
func TestHandshakeTraces(t *testing.T) {
	t.Parallel()
	if *jar == "" && *seed != 1 {
		t.Skip("only TLC can judge the traces of other schedules: add -tlc JAR")
	}
	var traces [][]object
	now := acceptedTraces{Sources: must.Get(suite(t).Hashes("HandshakeTrace.tla", "HandshakeTrace.cfg"))}
	for i, schedule := range schedules(keptTraces, 60, 130, handshakeMoves) {
		n := newNetwork(t)
		if traces = append(traces, recordHandshakes(n, schedule)); i < keptTraces {
			now.Traces = append(now.Traces, strings.Split(strings.TrimSpace(strings.ReplaceAll(lines(traces[i]), `"`, "")), "\n"))
		}
		for _, h := range n.hosts {
			h.halt()
		}
	}
	file := filepath.Join(suite(t).Dir, "results", "traces", "handshake.json")
	traces = append(traces, plantReplay(t, traces))
	if *jar == "" {
		now.compare(t, file)
		return
	}
	if judge(t, "TLC", traces, followedByTLC(t, "HandshakeTrace", traces)); !t.Failed() && *seed == 1 {
		check(t, tlc.SaveJSON(file, now))
	}
}

func (now acceptedTraces) compare(t *testing.T, file string) {
	var accepted acceptedTraces
	check(t, json.Unmarshal(must.Get(os.ReadFile(file)), &accepted))
	if changed := tlc.Changed(accepted.Sources, now.Sources); changed != "" || len(accepted.Traces) != len(now.Traces) {
		t.Fatalf("the model (%s) or the schedules have changed since TLC judged the traces; run `make tla-traces`", changed)
	}
	for i, want := range accepted.Traces {
		got, same := now.Traces[i], 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		if same < max(len(got), len(want)) {
			t.Errorf("trace %d goes\n%s\nwhere TLC has accepted\n%s\nIf the schedules were meant to change, run `make tla-traces`.",
				i+1, strings.Join(got[:min(same+1, len(got))], "\n"), want[min(same, len(want)-1)])
		}
	}
}

// plantReplay sees that the traces are not empty of hostile moves, and returns one in which a replayed token is admitted.
func plantReplay(t *testing.T, traces [][]object) []object {
	outcomes := map[string]int{}
	var planted []object
	for _, trace := range traces {
		for i, entry := range trace {
			outcomes[fmt.Sprint(entry["do"], " ", cmp.Or(entry["answer"], entry["ok"], any("")))]++
			if entry["answer"] == "4101 token_replayed" && i >= len(planted) {
				planted = append(slices.Clone(trace[:i]), maps.Clone(entry))
				planted[i]["answer"] = admitted
			}
		}
	}
	for _, want := range []string{"Present 4101 token_replayed", "Present 4104 token_invalid", "HostReceive true", "DeviceReceive true"} {
		if outcomes[want] == 0 {
			t.Fatalf("no schedule led to %s", want)
		}
	}
	return planted
}

func recordHandshakes(n *network, schedule []move) (trace []object) {
	for _, m := range schedule {
		options := n.options(m)
		if len(options) == 0 {
			continue
		}
		s := n.take(options[m.choice%len(options)])
		trace = append(trace, s.entry())
		if s.Do == "HostReceive" && !s.OK { // the host has closed the connection, and the server would end the session
			c := n.channel(s.Channel)
			trace = append(trace, n.take(handshakeStep{Do: "End", Host: c.host.name, Sid: c.token.Sid}).entry())
		}
		if s.Do == "Present" && n.uses[s.M1.Jti] > 1 {
			n.t.Fatalf("a token was admitted twice:\n%s", lines(trace))
		}
	}
	return trace
}

// entry returns the members that the model's step has.
func (s handshakeStep) entry() object {
	e := map[string]object{
		"Issue":         {"jti": s.Jti, "exp": s.Exp, "s": s.S, "sid": s.Sid, "aud": s.Aud, "sub": s.Sub, "osu": s.Osu, "att": s.Att, "prf": "shell", "forger": s.Forger},
		"Present":       {"host": s.Host, "sid": s.Sid, "m1": s.M1, "answer": s.Answer},
		"DeviceFinish":  {"jti": s.Jti, "channel": s.Channel, "ok": s.OK},
		"DeviceSend":    {"jti": s.Jti},
		"DeviceReceive": {"jti": s.Jti, "frame": s.Frame, "ok": s.OK},
		"HostReceive":   {"channel": s.Channel, "frame": s.Frame, "ok": s.OK},
		"HostSend":      {"channel": s.Channel},
		"End":           {"host": s.Host, "sid": s.Sid},
		"Restart":       {"host": s.Host},
		"SetClock":      {"host": s.Host, "now": s.Now},
		"SetLeeway":     {"host": s.Host, "leeway": s.Leeway},
	}[s.Do]
	e["do"] = s.Do
	return e
}

// A menu collects the steps of one kind of move.
type menu struct {
	kind  string
	steps []handshakeStep
}

func (m *menu) offer(kind string, possible bool, s handshakeStep) {
	if possible && kind == m.kind {
		m.steps = append(m.steps, s)
	}
}

// options lists what a move may do now. It predicts no outcome.
func (n *network) options(mv move) []handshakeStep {
	m := &menu{kind: mv.kind}
	frames := slices.SortedFunc(maps.Keys(n.frames), func(a, b frameName) int { return cmp.Or(a.N-b.N, cmp.Compare(a.By, b.By)) })
	n.offerTokens(m, 1+mv.choice/7%3)
	n.offerMessage1s(m)
	n.offerDeviceSteps(m, frames)
	n.offerChannelSteps(m, frames)
	for _, name := range slices.Sorted(maps.Keys(n.hosts)) {
		now := int(n.hosts[name].clock.Load())
		m.offer("fault", now > 1, handshakeStep{Do: "SetClock", Host: name, Now: 0})
		m.offer("tick", now < maxClock, handshakeStep{Do: "SetClock", Host: name, Now: now + 1})
		m.offer("fault", true, handshakeStep{Do: "Restart", Host: name})
		m.offer("fault", now > 1 && n.hosts[name].leeway.Load() == 1, handshakeStep{Do: "SetLeeway", Host: name, Leeway: 2})
	}
	return m.steps
}

func (n *network) sessions() (count int) {
	for _, t := range n.tokens {
		count = max(count, t.Sid)
	}
	return count
}

func (n *network) offerTokens(m *menu, exp int) {
	jti := len(n.tokens) + 1
	issue := func(possible bool, t modelToken, att token.Att) {
		m.offer("issue", possible && jti <= maxTokens, handshakeStep{Do: "Issue", Jti: jti, Exp: exp, S: t.Aud, Sid: t.Sid, Aud: t.Aud, Sub: t.Sub, Osu: t.Osu, Att: att})
	}
	for _, t := range n.tokens {
		issue(true, t, token.Attach)
		issue(true, t, token.Open)
		t.Sub = insider
		issue(jti%3 == 0, t, token.Attach) // to somebody else's session
	}
	for _, t := range []modelToken{{Sub: "alice", Aud: "h1", Osu: "u1"}, {Sub: insider, Aud: "h1", Osu: "u1"}, {Sub: "bob", Aud: "h1", Osu: "u2"}, {Sub: "bob", Aud: "h2", Osu: "u1"}} {
		t.Sid = n.sessions() + 1
		issue(t.Sid <= maxSessions && (jti > 1 || t.Osu == "u1"), t, token.Open)
	}
}

func (n *network) offerMessage1s(m *menu) {
	for _, t := range n.tokens {
		for _, host := range []string{"h1", "h2"} {
			for sid := 1; sid <= n.sessions(); sid++ {
				own := handshakeStep{Do: "Present", Host: host, Sid: sid, M1: message1{t.Cek, host, []any{sid, host}, t.Jti}}
				stolen := own
				stolen.M1.E = relay
				if d := n.devices[t.Jti]; d != nil {
					own.M1 = d.m1
				}
				right := host == t.Aud && sid == t.Sid
				m.offer("present", right && n.uses[t.Jti] == 0, own)
				m.offer("replay", right && n.uses[t.Jti] > 0, own)
				m.offer("splice", !right, own)
				m.offer("forge", right || sid == 1, stolen)
			}
		}
	}
}

func (n *network) offerDeviceSteps(m *menu, frames []frameName) {
	for _, jti := range slices.Sorted(maps.Keys(n.devices)) {
		d := n.devices[jti]
		open := d.name != "" && !d.failed
		for _, name := range slices.Sorted(maps.Keys(n.message2s)) {
			s, waits := handshakeStep{Do: "DeviceFinish", Jti: jti, Channel: name}, d.name == "" && !d.failed
			m.offer("finish", waits && name == fmt.Sprintf("f%d.1", jti), s)
			m.offer("mismatch", waits && jti%3 == 0, s)
		}
		m.offer("send", open && d.sent < 3, handshakeStep{Do: "DeviceSend", Jti: jti})
		for _, f := range frames {
			s := handshakeStep{Do: "DeviceReceive", Jti: jti, Frame: f}
			m.offer("read", open && f == frameName{d.name, d.name, d.got}, s)
			m.offer("misread", open && d.got > 0, s)
		}
	}
}

func (n *network) offerChannelSteps(m *menu, frames []frameName) {
	for _, c := range n.channels {
		m.offer("answer", len(c.unsent) > 0, handshakeStep{Do: "HostSend", Channel: c.name})
		m.offer("deliver", n.forged[c.name] != nil && c.got < 3, handshakeStep{Do: "HostReceive", Channel: c.name, Frame: frameName{c.name, relay, c.got}})
		for _, f := range frames {
			s := handshakeStep{Do: "HostReceive", Channel: c.name, Frame: f}
			m.offer("deliver", f == frameName{c.name, c.token.Cek, c.got}, s)
			m.offer("misdeliver", c.got > 1, s)
		}
	}
}

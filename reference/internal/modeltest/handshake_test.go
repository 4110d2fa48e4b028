package modeltest

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

// handshakeStep is a step of Handshake.tla. Answer and OK are its outcome.
type handshakeStep struct {
	Do                         string
	Jti, Sid, Exp, Now, Leeway int
	Aud, Sub, Osu, S, Forger   string
	Att                        token.Att
	Host, Channel              string
	M1                         message1
	Frame                      frameName
	Answer                     string
	OK                         bool
}

type message1 struct {
	E        string `json:"e"`
	S        string `json:"s"`
	Prologue []any  `json:"prologue"`
	Jti      int    `json:"jti"`
}

type frameName struct {
	Channel string `json:"channel"`
	By      string `json:"by"`
	N       int    `json:"n"`
}

const (
	relay   = "relay"
	insider = "mallory"
)

// An end is a real Noise channel in the hands of a device or of the relay.
type end struct {
	*channel.Channel
	message1  []byte
	m1        message1
	name      string // of the channel, once message 2 is accepted
	sent, got int
	failed    bool
}

// seal makes the end's next frame: start, and then data that the PTY echoes.
func (e *end) seal() []byte {
	f := frame.Frame{Type: frame.Data, Data: []byte("x")}
	if e.sent++; e.sent == 1 {
		f = frame.Frame{Type: frame.Start, Cols: 80, Rows: 24}
	}
	return must.Get(e.SealFrame(nil, f))
}

// A hostChannel is a data connection on which a host has sent message 2.
type hostChannel struct {
	name      string
	host      *servedHost
	token     modelToken
	socket    *websocket.Conn
	running   bool
	unsent    [][]byte // frames that the host has written, and the model has yet to
	sent, got int
}

// A network carries out steps of Handshake.tla with real tokens, real Noise and running hosts.
type network struct {
	t         *testing.T
	hosts     map[string]*servedHost
	tokens    []modelToken
	uses      map[int]int
	devices   map[int]*end
	forged    map[string]*end // the relay's ends, by channel
	channels  []*hostChannel
	message2s map[string][]byte
	frames    map[frameName][]byte
}

func newNetwork(t *testing.T) *network {
	return &network{t: t, hosts: map[string]*servedHost{}, uses: map[int]int{}, devices: map[int]*end{},
		forged: map[string]*end{}, message2s: map[string][]byte{}, frames: map[frameName][]byte{}}
}

func (n *network) host(name string) *servedHost {
	if n.hosts[name] == nil {
		n.hosts[name] = serveHost(n.t, name)
	}
	return n.hosts[name]
}

func (n *network) channel(name string) *hostChannel {
	return n.channels[slices.IndexFunc(n.channels, func(c *hostChannel) bool { return c.name == name })]
}

func (n *network) drop(gone func(*hostChannel) bool) {
	n.channels = slices.DeleteFunc(n.channels, func(c *hostChannel) bool {
		if gone(c) {
			c.socket.Close()
		}
		return gone(c)
	})
}

// take carries out s, and returns it with the real outcome.
func (n *network) take(s handshakeStep) handshakeStep {
	switch s.Do {
	case "Issue":
		n.issue(s)
	case "Present":
		s.Answer = n.present(s)
	case "DeviceFinish":
		s.OK = n.finish(n.devices[s.Jti], s.Channel)
	case "DeviceSend":
		d := n.devices[s.Jti]
		name := frameName{d.name, d.m1.E, d.sent}
		n.frames[name] = d.seal()
	case "DeviceReceive":
		s.OK = n.deviceReceive(s)
	case "HostReceive":
		s.Answer = n.hostReceive(n.channel(s.Channel), s.Frame)
		s.OK = s.Answer == ""
	case "HostSend":
		c := n.channel(s.Channel)
		n.frames[frameName{c.name, c.name, c.sent}], c.unsent, c.sent = c.unsent[0], c.unsent[1:], c.sent+1
	case "End":
		n.host(s.Host).end(s.Sid)
		n.drop(func(c *hostChannel) bool { return c.host.name == s.Host && c.token.Sid == s.Sid })
	case "Restart":
		n.drop(func(c *hostChannel) bool { return c.host.name == s.Host })
		n.host(s.Host).halt()
		n.host(s.Host).start()
	case "SetClock":
		n.host(s.Host).clock.Store(int64(s.Now))
	case "SetLeeway":
		n.host(s.Host).leeway.Store(int64(s.Leeway))
	case "Forget":
		n.makeForget(s.Host)
	case "StealKey": // every key of the test is known to the test
	default:
		n.t.Fatalf("unknown step %q", s.Do)
	}
	return s
}

func (n *network) issue(s handshakeStep) {
	t := modelToken{
		Signer: "server", Iss: "instance", Aud: s.Aud, Sub: s.Sub, Cek: fmt.Sprint("e", s.Jti), Osu: s.Osu, Prf: "shell",
		Sid: s.Sid, Jti: s.Jti, Exp: s.Exp, Wdi: noIndex, Att: s.Att,
	}
	if s.Forger == "server" {
		t.Cek = relay
	}
	if n.tokens = append(n.tokens, t); t.Sub != insider && t.Cek != relay {
		n.devices[t.Jti] = initiate(t, message1{t.Cek, s.S, []any{t.Sid, t.Aud}, t.Jti}, t.Sid, t.Aud)
	}
}

func initiate(t modelToken, m1 message1, sid int, host string) *end {
	c := channel.NewInitiator(channel.Prologue(id("session", sid), id(host)), noiseKey(m1.S).Public(), noiseKey(m1.E))
	return &end{Channel: c, m1: m1, message1: must.Get(c.WriteHandshake([]byte(t.signed())))}
}

// makeForget has a host spend a token from outside the model, which is when it forgets old ones.
func (n *network) makeForget(host string) {
	t := modelToken{Signer: "server", Iss: "instance", Aud: host, Sid: -1, Jti: -len(n.host(host).sockets), Exp: 1000, Wdi: noIndex, Att: token.Attach}
	h := n.host(host)
	h.exchange(h.open(t.Sid), initiate(t, message1{E: relay, S: host}, t.Sid, host).message1)
}

func (n *network) present(s handshakeStep) string {
	h, t := n.host(s.Host), n.tokens[s.M1.Jti-1]
	from := n.devices[t.Jti]
	forged := from == nil || from.m1.E != s.M1.E
	if forged {
		from = initiate(t, s.M1, s.Sid, s.Host)
	}
	socket := h.open(s.Sid)
	message2, refusal := h.exchange(socket, from.message1)
	if refusal != "" {
		socket.Close()
		return refusal
	}
	n.uses[t.Jti]++
	name := fmt.Sprintf("f%d.%d", t.Jti, n.uses[t.Jti])
	n.message2s[name] = message2
	n.channels = append(n.channels, &hostChannel{name: name, host: h, token: t, socket: socket})
	if forged {
		must.Get(from.ReadHandshake(message2))
		n.forged[name] = from
	}
	return admitted
}

func (n *network) finish(d *end, name string) bool {
	if name == relay { // the relay answers, with the static key that the device was told of
		t := n.tokens[d.m1.Jti-1]
		r := channel.NewResponder(channel.Prologue(id("session", t.Sid), id(t.Aud)), noiseKey(d.m1.S), noiseKey(relay))
		must.Get(r.ReadHandshake(d.message1))
		n.message2s[relay], n.forged[relay] = must.Get(r.WriteHandshake(nil)), &end{Channel: r}
	}
	_, err := d.ReadHandshake(n.message2s[name])
	if d.failed = err != nil; !d.failed {
		d.name = name
	}
	return !d.failed
}

func (n *network) deviceReceive(s handshakeStep) bool {
	d, t := n.devices[s.Jti], n.tokens[s.Jti-1]
	f, err := d.OpenFrame(bytes.Clone(n.frames[s.Frame]))
	if d.failed = err != nil; !d.failed && t.Att == token.Open && s.Frame.N == 0 && string(f.Data) != t.Osu {
		n.t.Fatalf("the PTY runs as %q, and the token names %q", f.Data, t.Osu) // ADM-20
	}
	d.got++
	return !d.failed
}

// hostReceive returns the host's refusal, if any. Each frame that a host accepts draws an answer.
func (n *network) hostReceive(c *hostChannel, name frameName) (refusal string) {
	data := n.frames[name]
	if name.By == relay {
		data = n.forged[c.name].seal()
	}
	reply, refusal := c.host.exchange(c.socket, data)
	if refusal != "" {
		return refusal
	}
	c.unsent, c.got = append(c.unsent, reply), c.got+1
	if c.running {
		return ""
	}
	for replaying := c.token.Att == token.Attach; replaying; replaying = len(reply) > 1+channel.Overhead { // until replay_end
		if reply, refusal = c.host.read(c.socket); refusal != "" {
			n.t.Fatalf("the replay ended in %s", refusal)
		}
		c.unsent = append(c.unsent, reply)
	}
	n.drop(func(o *hostChannel) bool { return o.running && o.host == c.host && o.token.Sid == c.token.Sid })
	c.running = true
	return ""
}

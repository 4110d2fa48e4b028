package adapter

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"bothy.example/terminal/conformance/peer"
)

// maxEventBytes bounds what the events of one request may add up to.
const maxEventBytes = 64 << 20

// Unsupported ends a case for which the adapter lacks something.
type Unsupported struct{ What string }

func (u *Unsupported) Error() string { return "the adapter does not support " + u.What }

// Hex is bytes that travel as hex.
type Hex []byte

// MarshalText implements encoding.TextMarshaler.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	if *h, err = hex.AppendDecode(nil, text); err != nil {
		return errors.New("bytes must be hex")
	}
	return nil
}

// An Event has the members of every kind of event.
type Event struct {
	Name string `json:"event"`

	Data   Hex  `json:"data"`
	Replay bool `json:"replay"`
	Stderr bool `json:"stderr"`

	Pinned  string `json:"pinned"`
	Offered string `json:"offered"`

	ExitCode   *int64  `json:"exit_code"`
	Reaction   string  `json:"reaction"`
	CutOff     bool    `json:"cut_off"`
	Problem    string  `json:"problem"`
	Reason     string  `json:"reason"`
	RetryAfter *int64  `json:"retry_after"`
	Error      *string `json:"error"`
	Confirmed  bool    `json:"confirmed"`

	Up  bool `json:"up"`
	Gap bool `json:"gap"`

	// Text is the event as it was sent, shortened.
	Text string `json:"-"`
}

// A Call is one request, with its reply and events so far.
type Call struct {
	// Events is read under the script's lock.
	Events []Event

	s       *peer.Script
	op      string
	subject subject
	silence *silence
	reply   *incoming
	size    int
}

func (c *Call) add(m incoming, text []byte) (err error) {
	c.s.Note("adapter ← %s", text)
	m.Text = peer.Clip(string(text), 300)
	c.s.Update(func() {
		switch c.size += len(text) + 256; {
		case c.size > maxEventBytes:
			err = fmt.Errorf("sent more than %d MiB of events for one %s", maxEventBytes>>20, c.subject.op)
		case m.Name == "":
			c.reply = &m
		default:
			c.Events = append(c.Events, m.Event)
		}
	})
	return err
}

// Find returns the first event of this name, or nil. It is for use under the script's lock.
func (c *Call) Find(name string) *Event {
	for i := range c.Events {
		if c.Events[i].Name == name {
			return &c.Events[i]
		}
	}
	return nil
}

// Refused reports whether the reply has come and is no result. It is for use under the script's lock.
func (c *Call) Refused() bool { return c.reply != nil && (c.reply.Unsupported || c.reply.Error != nil) }

// Replied reports whether the reply has come. It is for use under the script's lock.
func (c *Call) Replied() bool { return c.reply != nil }

func (c *Call) await(requirement string) {
	replied := c.s.Watch(c.s.Patience(), c.Replied)
	if c.silence.note(c.subject, replied); !replied {
		c.s.TimeOut(requirement, "a reply to "+c.op, c.s.Patience())
	}
}

// Try waits for the reply, and returns its error text, or nil for a result.
func (c *Call) Try(requirement string) *string {
	c.await(requirement)
	if c.reply.Unsupported {
		c.s.Abort(&Unsupported{"the op " + c.op})
	}
	return c.reply.Error
}

// Result waits for the reply, and fails unless it is a result.
func (c *Call) Result(requirement string) json.RawMessage {
	if failed := c.Try(requirement); failed != nil {
		c.s.Fail(requirement, "a result of "+c.op, "the error: %s", peer.Clip(*failed, 1000))
	}
	return c.reply.Result
}

// Decode is Result into v.
func (c *Call) Decode(requirement string, v any) {
	if err := json.Unmarshal(c.Result(requirement), v); err != nil {
		c.s.Fail(requirement, "a result of "+c.op+" as conformance/README.md gives it", "%s: %v", c.reply.Text, err)
	}
}

// About says what the request is for, in the message of an [Unsupported].
func (c *Call) About(what string) *Call {
	c.op += " " + what
	return c
}

package message

import "bothy.example/terminal/reference/protocol"

// Reserved is a message of another service that shares a host's control channel.
// It has no effect, so decoding keeps nothing of it but its op (WSC-33).
type Reserved struct {
	Name string `json:"-"`
}

// Op implements [Message].
func (r Reserved) Op() string { return r.Name }

// anyObject takes a JSON object and keeps nothing of it.
type anyObject struct{}

func (*anyObject) UnmarshalJSON(text []byte) error { return protocol.DecodeOpenJSON(text, &struct{}{}) }

func (*Reserved) decode(d []byte) error { return new(anyObject).UnmarshalJSON(d) }

// decode passes over the reserved member.
func (r *Report) decode(d []byte) error {
	var wire struct {
		Report
		Computer anyObject `json:"computer,omitzero"`
	}
	err := protocol.DecodeJSON(d, &wire)
	*r = wire.Report
	return err
}

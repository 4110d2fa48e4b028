package vectorrun

import (
	"errors"
	"fmt"
	"strconv"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/vectors"
)

type sessionIDs struct {
	Session protocol.ID `json:"session_id"`
	Host    protocol.ID `json:"host_id"`
}

func prologue(in sessionIDs) (result, error) {
	return result{"prologue": hexBytes(channel.Prologue(in.Session, in.Host))}, nil
}

func cek(in struct {
	Private hexKey `json:"ephemeral_private"`
}) (result, error) {
	key := channel.NewKey(in.Private)
	public := key.Public()
	return result{"ephemeral_public": hexBytes(public[:]), "cek": key.Hash()}, nil
}

func message2Payload(in struct {
	Payload hexBytes `json:"payload"`
}) (result, error) {
	info, err := channel.ParseHostInfo(in.Payload)
	if err != nil {
		return verdict(false)
	}
	return result{"ok": true, "host_version": info.HostVersion, "profile": info.Profile}, nil
}

type channelStep struct {
	Op      string   `json:"op"`
	Bytes   hexBytes `json:"bytes,omitzero"`
	Send    string   `json:"send,omitzero"`
	Receive string   `json:"receive,omitzero"`
}

func initiator(in struct {
	Session   protocol.ID   `json:"session_id"`
	Host      protocol.ID   `json:"host_id"`
	Static    hexKey        `json:"responder_static_public"`
	Ephemeral hexKey        `json:"ephemeral_private"`
	Payload   hexBytes      `json:"message1_payload"`
	Message   hexBytes      `json:"message2"`
	Steps     []channelStep `json:"steps"`
}) (result, error) {
	c := channel.NewInitiator(channel.Prologue(in.Session, in.Host), protocol.Bytes32(in.Static), channel.NewKey(in.Ephemeral))
	r := result{"message1": orRefused(c.WriteHandshake(in.Payload))}
	r["message2_payload"] = orRefused(c.ReadHandshake(in.Message))
	return transport(c, in.Steps, r)
}

func responder(in struct {
	Session   protocol.ID   `json:"session_id"`
	Host      protocol.ID   `json:"host_id"`
	Static    hexKey        `json:"static_private"`
	Ephemeral hexKey        `json:"ephemeral_private"`
	Message   hexBytes      `json:"message1"`
	Payload   hexBytes      `json:"message2_payload"`
	Steps     []channelStep `json:"steps"`
}) (result, error) {
	c := channel.NewResponder(channel.Prologue(in.Session, in.Host), channel.NewKey(in.Static), channel.NewKey(in.Ephemeral))
	r := result{"message1_payload": orRefused(c.ReadHandshake(in.Message))}
	r["message2"] = orRefused(c.WriteHandshake(in.Payload))
	return transport(c, in.Steps, r)
}

func transport(c *channel.Channel, steps []channelStep, r result) (_ result, err error) {
	r["handshake_hash"] = vectors.Refused
	if hash := c.HandshakeHash(); hash != nil {
		r["handshake_hash"] = hexBytes(hash)
	}
	results := make([]any, len(steps))
	for i, step := range steps {
		if results[i], err = step.run(c); err != nil {
			return nil, fmt.Errorf("steps[%d]: %w", i, err)
		}
	}
	r["steps"] = results
	return r, nil
}

func (s channelStep) run(c *channel.Channel) (any, error) {
	switch s.Op {
	case "send":
		return orRefused(c.Seal(nil, s.Bytes)), nil
	case "receive":
		return orRefused(c.Open(nil, s.Bytes)), nil
	case "set_nonces":
		send, sendErr := strconv.ParseUint(s.Send, 10, 64)
		receive, receiveErr := strconv.ParseUint(s.Receive, 10, 64)
		outcome := vectors.Refused
		if c.SetNonces(send, receive) == nil {
			outcome = "ok"
		}
		return outcome, errors.Join(sendErr, receiveErr)
	}
	return nil, fmt.Errorf("unknown op %q", s.Op)
}

func orRefused(b []byte, err error) any {
	if err != nil {
		return vectors.Refused
	}
	return hexBytes(b)
}

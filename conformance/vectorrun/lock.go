package vectorrun

import (
	"errors"
	"slices"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/token"
)

var codeKinds = map[string]lock.CodeKind{"log": lock.LockCode, "key": lock.KeyCode, "device": lock.DeviceCode}

func lockCode(in struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
}) (result, error) {
	return result{"code": codeKinds[in.Kind].Of(in.Subject)}, nil
}

func lockTypedCode(in struct {
	Kind  string `json:"kind"`
	Typed string `json:"typed"`
}) (result, error) {
	code, err := codeKinds[in.Kind].Parse(in.Typed)
	return result{"ok": err == nil, "code": code}, nil
}

func trustOf(statements []string) lock.Trust {
	trust, _ := lock.Trust{}.Extend(statements...) // a refusal shows in the trust
	return trust
}

func sortedBy[T any](entries []T, name func(T) string) []string {
	names := []string{}
	for _, entry := range entries {
		names = append(names, name(entry))
	}
	slices.Sort(names)
	return names
}

func lockLog(in struct {
	Statements []string `json:"statements"`
}) (result, error) {
	trust := trustOf(in.Statements)
	return result{
		"seq": trust.Seq(), "head": trust.Head(),
		"keys":    sortedBy(trust.Keys, func(k lock.Key) string { return string(k.Code) }),
		"devices": sortedBy(trust.Devices, func(d lock.Device) string { return string(d.Code) }),
		"hosts":   sortedBy(trust.Hosts, func(h lock.Host) string { return h.Name }),
	}, nil
}

func lockOpening(in struct {
	Statements []string             `json:"statements"`
	Opening    string               `json:"opening"`
	Hash       hexKey               `json:"handshake_hash"`
	HostKey    protocol.Bytes32     `json:"noise_public_key"`
	Sub        protocol.ID          `json:"sub"`
	Osu        string               `json:"osu"`
	Prf        string               `json:"prf"`
	Att        token.Att            `json:"att"`
	Wdi        *int                 `json:"wdi,omitzero"`
	Kind       protocol.ProfileKind `json:"profile_kind"`
	StartedBy  *protocol.Bytes32    `json:"started_by,omitzero"`
	Now        int64                `json:"now_ms"`
}) (result, error) {
	_, err := trustOf(in.Statements).Admit(in.Opening, lock.Channel{
		Hash: protocol.Bytes32(in.Hash), HostKey: in.HostKey, Kind: in.Kind, Nonce: in.StartedBy,
		Claims: token.Claims{Sub: in.Sub, Osu: in.Osu, Prf: in.Prf, Att: in.Att, Wdi: in.Wdi},
	}, time.UnixMilli(in.Now))
	if refusal, refused := errors.AsType[lock.Refusal](err); refused {
		return result{"outcome": string(refusal)}, nil
	}
	return result{"outcome": "admitted"}, err
}

func lockHost(in struct {
	Statements []string         `json:"statements"`
	ID         protocol.ID      `json:"host_id"`
	Key        protocol.Bytes32 `json:"noise_public_key"`
	Name       string           `json:"name,omitzero"`
	Now        int64            `json:"now_ms"`
	Payload    hexBytes         `json:"payload"`
}) (result, error) {
	outcome := "accepted"
	if host, err := trustOf(in.Statements).Vouch(in.ID, in.Key, in.Name, time.UnixMilli(in.Now)); err != nil {
		outcome = "no_message1"
	} else if info, err := channel.ParseHostInfoFor(in.Payload, protocol.ExtLock); err != nil || host.Accepts(info.Extensions, info.Console) != nil {
		outcome = "no_frame"
	}
	return result{"outcome": outcome}, nil
}

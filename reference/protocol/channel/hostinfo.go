package channel

import (
	"errors"

	"bothy.example/terminal/reference/protocol"
)

// HostInfo is the payload of message 2.
type HostInfo struct {
	HostVersion string `json:"host_version"`
	Profile     string `json:"profile"`
	// Extensions answers the offer in the token (EXT-3).
	Extensions protocol.Extensions `json:"extensions,omitzero"`
	// Console says that a locked host lets the server open there (LCK-15).
	Console protocol.Flag `json:"console,omitzero"`
}

type versionedHostInfo struct {
	V int `json:"v"`
	HostInfo
}

// Encode writes the payload (CHN-4).
func (h HostInfo) Encode() ([]byte, error) {
	return protocol.EncodeJSON(versionedHostInfo{protocol.Version, h})
}

// ParseHostInfo reads the payload (CHN-14). On an error the handshake has failed.
func ParseHostInfo(payload []byte) (HostInfo, error) { return ParseHostInfoFor(payload, "") }

// ParseHostInfoFor is [ParseHostInfo] for a device that has offered extensions.
func ParseHostInfoFor(payload []byte, offered protocol.Extensions) (HostInfo, error) {
	var info versionedHostInfo
	if err := protocol.DecodeJSON(payload, &info); err != nil {
		return HostInfo{}, err
	}
	if info.V != protocol.Version {
		return HostInfo{}, errors.New("message 2 is of another version")
	}
	if !info.Extensions.Answers(offered) {
		return HostInfo{}, protocol.ErrExtensions
	}
	if bool(info.Console) && !info.Extensions.Has(protocol.ExtLock) {
		return HostInfo{}, errors.New("message 2 has console without lock")
	}
	return info.HostInfo, nil
}

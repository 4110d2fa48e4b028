package vectorrun

import (
	"slices"
	"strings"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

func names(e protocol.Extensions) []string {
	return append([]string{}, slices.Sorted(strings.FieldsFuncSeq(string(e), func(r rune) bool { return r == ',' }))...)
}

func offer(in struct {
	Offer  protocol.Offer      `json:"offer"`
	Spoken protocol.Extensions `json:"spoken"`
}) (result, error) {
	return result{"answer": names(in.Offer.Answer(in.Spoken))}, nil
}

func answer(in struct {
	Offered protocol.Extensions `json:"offered"`
	Payload hexBytes            `json:"payload"`
}) (result, error) {
	info, err := channel.ParseHostInfoFor(in.Payload, in.Offered)
	if err != nil {
		return verdict(false)
	}
	return result{"ok": true, "in_force": names(info.Extensions)}, nil
}

func terminalFacts(in struct {
	Body hexBytes `json:"body"`
}) (result, error) {
	return result{"facts": append([]string{}, frame.Facts(in.Body)...)}, nil
}

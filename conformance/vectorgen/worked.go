package main

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
)

//go:embed worked.md.tmpl
var workedTemplate string

// workedHandshake writes the specification's chapter from the inputs of the two "handshake/worked" vectors.
func workedHandshake() []byte {
	h := nk.Compute(standardParams())
	index := func(name string) int {
		return slices.IndexFunc(h.Values, func(v nk.Value) bool { return v.Name == name })
	}
	var transport []map[string]any
	sent := map[bool]uint64{}
	for _, m := range workedFrames {
		cipher, n := pick(side(m.fromDevice), h.Device, h.Host), sent[m.fromDevice]
		sent[m.fromDevice]++
		transport = append(transport, map[string]any{
			"From": pick(side(m.fromDevice), "device", "host"), "About": m.about,
			"Frame": m.frame, "Nonce": cipher.Nonce(n), "Message": cipher.Seal(n, m.frame),
		})
	}
	page := must.Get(template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"values": func(first, last string) []nk.Value { return h.Values[index(first) : index(last)+1] },
		"hex":    hexOf,
		"wrap": func(text string) string {
			var lines []string
			for line := range slices.Chunk([]byte(text), 96) {
				lines = append(lines, "    "+string(line))
			}
			return strings.Join(lines, "\n")
		},
	}).Parse(workedTemplate))

	var out bytes.Buffer
	must.Do(page.Execute(&out, map[string]any{
		"Session": sessionID, "Host": hostID, "Static": hostStatic, "DeviceEphemeral": deviceEphemeral, "HostEphemeral": hostEphemeral,
		"CEK": cek(deviceEphemeral), "Token": token(), "Header": tokenHeader.String(), "TokenKey": b64(public(tokenKey)),
		"Claims": strings.ReplaceAll(tokenClaims.String(), ",", ",\n "), "Greeting": greeting.String(), "Transport": transport,
	}))

	return out.Bytes()
}

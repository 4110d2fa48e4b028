// Package schemas embeds the JSON Schemas of the protocol, and checks real
// traffic against them.
//
// A schema says what a sender may send, values included. A receiver's decoder
// takes more, since a wrong value is not always answered with 4002.
package schemas

import (
	"bytes"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// FS holds the schemas, each as NAME.json.
//
//go:embed *.json
var FS embed.FS

// route is who sends which op on which channel.
type route struct{ channel, from, op string }

var messages = map[route]string{
	{"stream", "server", "hello"}:              "stream-hello",
	{"stream", "device", "identify"}:           "stream-identify",
	{"data", "server", "hello"}:                "host-hello",
	{"data", "host", "identify"}:               "data-identify",
	{"control", "server", "hello"}:             "host-hello",
	{"control", "host", "identify"}:            "control-identify",
	{"control", "server", "ready"}:             "control-ready",
	{"control", "host", "report"}:              "control-report",
	{"control", "host", "heartbeat"}:           "control-heartbeat",
	{"control", "server", "heartbeat_ack"}:     "control-heartbeat-ack",
	{"control", "server", "session.open"}:      "control-session-open",
	{"control", "server", "session.close"}:     "control-session-close",
	{"control", "host", "session.started"}:     "control-session-started",
	{"control", "host", "session.ended"}:       "control-session-ended",
	{"control", "server", "session.ended_ack"}: "control-session-ended-ack",
	{"control", "server", "limits"}:            "control-limits",
	{"control", "host", "activity"}:            "control-activity",
	{"control", "host", "computer.started"}:    "control-reserved",
	{"control", "host", "computer.state"}:      "control-reserved",
	{"control", "host", "computer.ended"}:      "control-reserved",
	{"control", "server", "lock.statements"}:   "control-lock-statements",
	{"control", "server", "error"}:             "control-error",
}

const maxMessage = 1 << 20 // WSC-2

// Message checks one text message that from ("device", "host" or "server") sent
// on channel ("stream", "data" or "control").
func Message(channel, from string, text []byte) error {
	if len(text) > maxMessage {
		return errors.New("the message is longer than 1 MiB")
	}
	var envelope struct {
		Op string `json:"op"`
	}
	if err := json.Unmarshal(text, &envelope); err != nil {
		return err
	}
	name, ok := messages[route{channel, from, envelope.Op}]
	if !ok {
		return fmt.Errorf("a %s sends no op %q on the %s channel", from, envelope.Op, channel)
	}
	return Validate(name, text)
}

// Claims checks the claims of a compact JWS against the named schema, such as
// "session-token-claims". It does not verify the signature.
func Claims(name, jws string) error {
	parts := strings.Split(jws, ".")
	if len(parts) != 3 {
		return errors.New("a compact JWS has three parts")
	}
	claims, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return fmt.Errorf("claims: %w", err)
	}
	return Validate(name, claims)
}

// Validate checks JSON text against the named schema, such as
// "message2-payload". The error may quote the text: keep it out of logs.
func Validate(name string, text []byte) error {
	all, err := compiled()
	if err != nil {
		return err
	}
	schema, ok := all[name]
	if !ok {
		return fmt.Errorf("no schema is named %q", name)
	}
	// A schema cannot see these faults, since they vanish in parsing.
	if !jsontext.Value(text).IsValid() {
		return errors.New("not one JSON value in UTF-8 without duplicate members")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

var compiled = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	files, err := fs.Glob(FS, "*.json")
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(loader{})
	all := map[string]*jsonschema.Schema{}
	for _, file := range files {
		if file == "common.json" {
			continue // it holds definitions alone, and would accept anything
		}
		if all[strings.TrimSuffix(file, ".json")], err = compiler.Compile(base + file); err != nil {
			return nil, err
		}
	}
	return all, nil
})

const base = "embed:///"

type loader struct{}

func (loader) Load(url string) (any, error) {
	text, err := FS.ReadFile(strings.TrimPrefix(url, base))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

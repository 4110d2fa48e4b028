package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/spec"
)

// originalClient gives the reference the four traits of the client of the system in which
// the protocol arose. Each with a rule is to fail that rule, and nothing at the base level.
var originalClient = []*mutant{
	{fault: "closes with 1000 in place of 4104 and 4002", rule: "DEV-31",
		file: "device/socket.go", find: "s.hangUp(code, reason)", replace: "s.hangUp(protocol.CloseNormal, ``)"},
	{fault: "does not parse the payload of message 2", rule: "CHN-14",
		file: "device/handshake.go", find: "a.Host, err = channel.ParseHostInfoFor(payload, offer)", replace: "_ = payload"},
	{fault: "passes over what is wrong with a hello", rule: "DEV-32",
		file: "device/handshake.go", find: "return nil, a.socket.refuse(protocol.CloseDecodeError, err)", replace: "return &message.StreamHello{}, nil"},
	{fault: "attaches again after a code that it does not know", rule: "DEV-33",
		file: "device/reaction.go", find: "if refused, ok := errors.AsType[*HTTPError](err); ok {",
		replace: "if cut := new(*CutOff); errors.As(err, cut) && (*cut).Cause == nil {\nreturn Reattach, 0\n}\nif refused, ok := errors.AsType[*HTTPError](err); ok {"},
	{fault: "has no parser for the vectors of either",
		file: "cmd/bothy-adapter/main.go", find: "if !slices.Contains(vectorrun.Kinds(), m.Kind) {",
		replace: "if m.Kind == `message` {\nreturn object{`ok`: true, `op`: `hello`}, nil\n}\nif m.Kind == `message2_payload` || !slices.Contains(vectorrun.Kinds(), m.Kind) {"},
	{fault: "names no extension and no feature",
		file: "cmd/bothy-adapter/main.go", find: "return result, nil", replace: "delete(result, `extensions`)\ndelete(result, `features`)\nreturn result, nil"},
}

func TestTheOriginalClientIsBaseAndNotHardened(t *testing.T) {
	runner, dir := testkit.Binary(t, "conformance/cmd/bothy-conformance"), t.TempDir()
	t.Chdir(testkit.Root(t))
	faulty, err := withFaults(".", originalClient...)
	testkit.Check(t, err)
	adapter, err := build(t.Context(), dir, "device", faulty)
	testkit.Check(t, err)
	file := filepath.Join(dir, "report.json")
	if out, err := exec.CommandContext(t.Context(), runner, "device", "--timeout", "1m", "--jobs", "4", "--json", file, "--", adapter[0]).CombinedOutput(); err != nil {
		t.Fatalf("it does not conform at the base level: %v\n%s", err, out)
	}
	text, err := os.ReadFile(file)
	testkit.Check(t, err)
	var report suite.Report
	testkit.Check(t, json.Unmarshal(text, &report))
	for _, trait := range originalClient {
		if trait.rule != "" && !slices.ContainsFunc(report.Cases, func(r *suite.Result) bool {
			return r.Level == spec.Hardened && r.Failure != nil && r.Failure.Requirement == trait.rule
		}) {
			t.Errorf("no hardened case finds that it %s (%s)", trait.fault, trait.rule)
		}
	}
}

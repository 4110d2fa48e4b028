package scenarios

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
)

func init() { register(languageSteps, "TM-T01", "TM-T02") }

// A language is an implementation's two commands, which run in the repository's root.
type language struct{ adapter, publicVectors []string }

func (w *world) runner() string { return testkit.Binary(w.T, "conformance/cmd/bothy-conformance") }

func (w *world) language(name, publicVectors string) language {
	need := func(program, file, target string) {
		_, missingProgram := exec.LookPath(program)
		if _, missingFile := os.Stat(filepath.Join(testkit.Root(w.T), file)); missingProgram != nil || missingFile != nil {
			testkit.Skip(w.T, "the "+name+" client is not built", "install "+program+", and run make "+target)
		}
	}
	switch name {
	case "Dart":
		need("dart", "conformance/dart/.dart_tool/package_config.json", "dart-packages")
		return language{[]string{"dart", "conformance/dart/bin/adapter.dart"}, []string{"dart", "conformance/dart/test/noise_test.dart"}}
	case "TypeScript":
		need("node", "reference/web/dist/adapter/stdio.js", "web-build")
		return language{
			[]string{"node", "reference/web/dist/adapter/stdio.js"},
			[]string{"env", "-C", "reference/web", "node", "--test-name-pattern=public Noise vectors", "dist/test/replay.test.js"},
		}
	}
	return language{[]string{testkit.Binary(w.T, "reference/cmd/bothy-adapter")}, []string{w.runner(), "vectors", publicVectors}}
}

type languageRun struct {
	output []byte
	err    error
	report suite.Report
}

func (r *languageRun) run(w *world, command []string, env ...string) {
	cmd := exec.CommandContext(w.ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = testkit.Root(w.T), append(os.Environ(), env...)
	r.output, r.err = cmd.CombinedOutput()
}

func (r *languageRun) expectPassed(w *world, pattern string) {
	matching := regexp.MustCompile(pattern)
	if tally := r.report.Count(func(c *suite.Result) bool { return matching.MatchString(c.Name) }); tally.Passed == 0 || !tally.Clean() {
		w.T.Fatalf("of the cases %s: %s\n%s", pattern, tally, r.output)
	}
}

func publicVectors(w *world) string {
	folder := os.Getenv("NOISE_VECTORS")
	if folder == "" {
		testkit.Skip(w.T, "the public Noise vectors are not here", "run make noise-vectors, and set NOISE_VECTORS")
	}
	return folder
}

// spoilPublicVectors copies them with one byte of the last message of our protocol's entry changed.
func spoilPublicVectors(w *world) string {
	folder := w.T.TempDir()
	w.check(os.CopyFS(folder, os.DirFS(publicVectors(w))))
	path := filepath.Join(folder, "cacophony.json")
	text, err := os.ReadFile(path)
	w.check(err)
	type entry struct {
		Name     string `json:"protocol_name"`
		Messages []struct{ Ciphertext string }
	}
	var file struct{ Vectors []entry }
	w.check(json.Unmarshal(text, &file))
	messages := file.Vectors[slices.IndexFunc(file.Vectors, func(e entry) bool { return e.Name == protocol.Noise })].Messages
	right := messages[len(messages)-1].Ciphertext
	wrong := map[bool]string{true: "1", false: "0"}[right[0] == '0'] + right[1:]
	w.check(os.WriteFile(path, bytes.ReplaceAll(text, []byte(right), []byte(wrong)), 0o600))
	return folder
}

func languageSteps(sc stepper, w *world) {
	r := &languageRun{}
	replay := func(name, folder string) { r.run(w, w.language(name, folder).publicVectors, "NOISE_VECTORS="+folder) }
	sc.Step(`^(\w+) replays the public Noise vectors$`, func(name string) { replay(name, publicVectors(w)) })
	sc.Step(`^(\w+) replays them with one byte changed$`, func(name string) { replay(name, spoilPublicVectors(w)) })
	sc.Step(`^it (reproduces every byte|reports a difference)$`, func(what string) {
		if (r.err == nil) != (what == "reproduces every byte") {
			w.T.Fatalf("it ended with the error %v:\n%s", r.err, r.output)
		}
	})
	sc.Step(`^the suite runs the cases "(.+)" on (\w+)$`, func(pattern, name string) {
		file := filepath.Join(w.T.TempDir(), "report.json")
		r.run(w, append([]string{w.runner(), "device", "--run", pattern, "--timeout", "2m", "--json", file, "--"}, w.language(name, "").adapter...))
		text, err := os.ReadFile(file)
		w.check(err)
		if w.check(json.Unmarshal(text, &r.report)); r.report.Error != "" {
			w.T.Fatalf("%s", r.output)
		}
	})
	sc.Step(`^every case passes$`, func() { r.expectPassed(w, "") })
	sc.Step(`^the cases include the recordings of (\w+), (\w+) and (\w+), in both roles$`, func(a, b, c string) {
		for _, name := range []string{a, b, c} {
			r.expectPassed(w, "^vector/initiator/recording/"+name+"/")
			r.expectPassed(w, "^vector/responder/recording/"+name+"/")
		}
	})
	sc.Step(`^the right handshake succeeds, and messages pass both ways$`, func() { r.expectPassed(w, "/right$") })
	sc.Step(`^the handshake fails with a (.+)$`, func(fault string) {
		r.expectPassed(w, "/"+strings.ReplaceAll(strings.ToLower(fault), " ", "-")+"$")
	})
}

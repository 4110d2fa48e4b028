// Package tlc runs the model checker on the models in tla/, and keeps its
// results in a form that tests read without Java.
package tlc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Verdicts other than the name of a violated invariant or action property.
const (
	Holds    = "holds"
	Liveness = "liveness" // TLC does not say which temporal property failed
)

// Output is what one run of TLC found.
type Output struct {
	Verdict string
	States  int
	// Counterexample has the variable `step` of each state after the first.
	Counterexample []json.RawMessage
	// Printed has the tuples that the model printed with PrintT.
	Printed [][]any
}

// Run checks a module with the config of the same name. The files, given by name
// and text, come in addition to the suite's or in place of them.
func (s *Suite) Run(ctx context.Context, jar, module string, files map[string]string) (*Output, error) {
	return explain(s.execute(ctx, jar, module, files, quickStart))
}

// Only a long run repays Java's optimizing compiler.
const (
	quickStart = "-XX:TieredStopAtLevel=1"
	optimizing = "-XX:+TieredCompilation"
	longRun    = 100_000 // states
)

func compilerFor(states int) string {
	if states < longRun {
		return quickStart
	}
	return optimizing
}

func (s *Suite) execute(ctx context.Context, jar, module string, files map[string]string, javaFlag string) (string, error) {
	scratch, err := os.MkdirTemp("", "tlc")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	// TLC looks for everything beside the module.
	all := map[string]string{}
	for _, pattern := range []string{"*.tla", "*.cfg", witnessDir + "/*.tla"} {
		names, _ := fs.Glob(os.DirFS(s.Dir), pattern) // the patterns are well formed
		for _, name := range names {
			if all[path.Base(name)], err = s.read(name); err != nil {
				return "", err
			}
		}
	}
	maps.Copy(all, files)
	for name, text := range all {
		if err := os.WriteFile(filepath.Join(scratch, name), []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	// One worker, one fingerprint function and one liveness check, at the end,
	// make counts and counterexamples the same on every run.
	cmd := exec.CommandContext(ctx, "java", "-XX:+UseSerialGC", javaFlag, "-Xms256m", "-Xmx2g",
		"-Djava.io.tmpdir="+scratch, "-cp", jar, "tlc2.TLC",
		"-tool", "-workers", "1", "-fp", "1", "-lncheck", "final", "-deadlock", "-checkpoint", "0", module)
	cmd.Dir = scratch
	text, err := cmd.CombinedOutput()
	return string(text), err
}

// explain reads what TLC wrote. A counterexample is an exit status too, so the text decides.
func explain(text string, runErr error) (*Output, error) {
	out, err := parseOutput(text)
	if err != nil {
		// What stands outside the messages is the parser's or Java's.
		rest := strings.TrimSpace(progress.ReplaceAllString(toolMessage.ReplaceAllString(text, ""), ""))
		return nil, fmt.Errorf("%w\n%s", errors.Join(err, runErr), rest[max(0, len(rest)-3000):])
	}
	return out, nil
}

// The codes of TLC's messages, from tlc2.output.EC.
const (
	initialViolated   = "2107"
	invariantViolated = "2110"
	actionViolated    = "2112"
	temporalViolated  = "2116"
	behaviourFollows  = "2121"
	success           = "2193"
	statistics        = "2199"
	traceState        = "2217"
	lassoFollows      = "2264"

	severityError = "1"
)

var (
	toolMessage = regexp.MustCompile(`(?s)@!@!@STARTMSG (\d+):(\d) @!@!@\n(.*?)\n@!@!@ENDMSG \d+ @!@!@\n`)
	progress    = regexp.MustCompile(`(?m)^(Parsing file |Semantic processing of |<<"note").*\n`)
	violated    = regexp.MustCompile(`(\w+) is violated`)
	distinct    = regexp.MustCompile(`(\d+) distinct states found`)
)

func parseOutput(text string) (*Output, error) {
	out := &Output{}
	for _, m := range toolMessage.FindAllStringSubmatch(text, -1) {
		if err := out.read(m[1], m[2], m[3]); err != nil {
			return nil, err
		}
	}
	if out.Verdict == "" || out.States == 0 {
		return nil, errors.New("TLC gave no verdict")
	}
	return out, out.readPrinted(text)
}

// readPrinted relies on a tuple's further lines being indented.
func (out *Output) readPrinted(text string) error {
	for _, rest := range strings.Split(toolMessage.ReplaceAllString(text, "\n"), "\n<<")[1:] {
		v, err := parseValue("<<" + rest)
		if err != nil {
			return err
		}
		out.Printed = append(out.Printed, v.([]any))
	}
	return nil
}

func (out *Output) read(code, severity, body string) (err error) {
	switch code {
	case success:
		out.Verdict = Holds
	case temporalViolated:
		out.Verdict = Liveness
	case initialViolated, invariantViolated, actionViolated:
		out.Verdict = group(violated, body)
	case statistics:
		out.States, err = strconv.Atoi(group(distinct, body))
	case traceState:
		err = out.readState(body)
	case behaviourFollows, lassoFollows:
	default:
		if severity == severityError {
			err = fmt.Errorf("TLC failed: %s", body)
		}
	}
	return err
}

func (out *Output) readState(body string) error {
	_, text, ok := strings.Cut(body, "\n/\\ step = ")
	if !ok || strings.HasPrefix(body, "1:") {
		return nil
	}
	v, err := parseValue(text)
	if err != nil {
		return err
	}
	step, err := json.Marshal(v)
	out.Counterexample = append(out.Counterexample, step)
	return err
}

func group(re *regexp.Regexp, text string) string {
	if m := re.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

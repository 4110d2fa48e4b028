package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bothy.example/terminal/internal/interrupt"
)

// run writes the sources into dir and runs a prover there. The text decides, since a twin is meant to fail.
func run(ctx context.Context, dir string, texts map[string]string, program string, args ...string) (string, error) {
	for name, text := range texts {
		if err := write(filepath.Join(dir, name), []byte(text)); err != nil {
			return "", err
		}
	}
	cmd := interrupt.Command(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "OCAMLRUNPARAM=s=4M,o=400") // both provers spend much of their time collecting garbage
	out, err := cmd.CombinedOutput()
	if len(out) == 0 || ctx.Err() != nil {
		return "", errors.Join(err, ctx.Err())
	}
	return string(out), nil
}

func tail(text string) string { return text[max(0, len(text)-1500):] }

var (
	query   = regexp.MustCompile(`(?ms)^\(\* (\w+): .*?^query .*?\.$`)
	verdict = regexp.MustCompile(`(?m)^RESULT [^(].*(is true|is false|cannot be proved)\.$`)
)

// proVerif asks every query of a proof, and of a twin those that it is meant to break.
func proVerif(ctx context.Context, program, dir string, j job, texts map[string]string) (*result, error) {
	var asked []string
	text := query.ReplaceAllStringFunc(texts[j.Proof], func(q string) string {
		name := query.FindStringSubmatch(q)[1]
		if j.isTwin() && !slices.Contains(j.Breaks, name) {
			return ""
		}
		asked = append(asked, name)
		return q
	})
	out, err := run(ctx, dir, map[string]string{j.Proof: text}, program, j.Proof)
	if err != nil {
		return nil, err
	}
	return readVerdicts(out, asked)
}

func readVerdicts(out string, asked []string) (*result, error) {
	verdicts := verdict.FindAllStringSubmatch(out, -1)
	if len(verdicts) != len(asked) || len(asked) == 0 {
		return nil, fmt.Errorf("ProVerif gave %d verdicts on %d named queries:\n%s", len(verdicts), len(asked), tail(out))
	}
	r := &result{}
	for i, name := range asked {
		switch verdicts[i][1] {
		case "is true":
			r.Proved++
		case "is false":
			r.Failed = append(r.Failed, name)
		default:
			return nil, fmt.Errorf("ProVerif has neither a proof of %s nor an attack", name)
		}
	}
	return r, nil
}

// Z3 stops after a count of steps, so that a verdict does not depend on the machine's load.
// The limits of time are stretched out of the way.
var tlapmFlags = []string{"--toolbox", "0", "0", "--threads", "3", "--method", "smt", "--stretch", "60",
	"--solver", `z3 -smt2 -v:0 AUTO_CONFIG=false smt.MBQI=true rlimit=3000000 "$file"`}

var (
	gap        = regexp.MustCompile(`(?:missing|omitted|suppressed)_\w*count = [1-9].*`)
	announced  = regexp.MustCompile(`@!!type:obligationsnumber\n@!!count:(\d+)`)
	obligation = regexp.MustCompile(`@!!type:obligation\n@!!id:(\d+)\n@!!loc:(\d+):.*\n@!!status:(.*)\n((?:@!!(?:prover|meth|reason).*\n)*)`)
	reason     = regexp.MustCompile(`reason:.*`)
	statement  = regexp.MustCompile(`^(?:LEMMA|THEOREM) (\w+)`)
)

// tlaps checks one module. It keeps tlapm's fingerprints in dir, so that an obligation which has not changed is not proved again.
func tlaps(ctx context.Context, program, dir string, j job, texts map[string]string) (*result, error) {
	// tlapm passes a theorem that has no proof, and says so only in its summary.
	summary, err := run(ctx, dir, lighten(j.Proof, texts), program, "--summary", j.Proof)
	if err != nil {
		return nil, err
	}
	if err := readSummary(summary); err != nil {
		return nil, err
	}
	out, err := run(ctx, dir, nil, program, append(slices.Clone(tlapmFlags), j.Proof)...)
	if err != nil {
		return nil, err
	}
	return readObligations(out, j, texts[j.Proof])
}

var (
	theorem = regexp.MustCompile(`(?m)^(?:LEMMA|THEOREM) (\w+) ==.*\n(?: .*\n)*`)
	proof   = regexp.MustCompile(`(?s)\s(?:<1>|BY\s|OBVIOUS).*`)
)

// lighten leaves of the theorems in extended modules only the statements that this module names.
// Each module is checked by a job of its own, and tlapm would go through them all for every obligation.
func lighten(module string, texts map[string]string) map[string]string {
	light := map[string]string{}
	for name, text := range texts {
		light[name] = theorem.ReplaceAllStringFunc(text, func(t string) string {
			if !strings.Contains(texts[module], theorem.FindStringSubmatch(t)[1]) {
				return ""
			}
			return proof.ReplaceAllString(t, "\n")
		})
	}
	light[module] = texts[module]
	return light
}

func readSummary(summary string) error {
	if !strings.Contains(summary, "obligations_count") || gap.MatchString(summary) {
		return fmt.Errorf("the module does not parse, or has a step without a proof:\n%s", tail(summary))
	}
	return nil
}

func readObligations(out string, j job, module string) (*result, error) {
	last := map[string][]string{}
	for _, m := range obligation.FindAllStringSubmatch(out, -1) {
		last[m[1]] = m
	}
	counts := announced.FindAllStringSubmatch(out, -1)
	if len(counts) == 0 || counts[len(counts)-1][1] != strconv.Itoa(len(last)) {
		return nil, fmt.Errorf("tlapm did not list its obligations:\n%s", tail(out))
	}
	r, lines := &result{}, strings.Split(module, "\n")
	var problems []error
	for _, m := range last {
		line, _ := strconv.Atoi(m[2])
		switch {
		case m[3] == "proved" || m[3] == "trivial":
			r.Proved++
		// A twin must fail because the solver has given up, and not for lack of time or of a program.
		case j.isTwin() && m[3] == "failed" && strings.Contains(m[4], "@!!reason:false\n"):
			r.Failed = append(r.Failed, lemmaAt(lines, line))
		default:
			problems = append(problems, fmt.Errorf("%s:%d: in %s: %s %s", j.Proof, line, lemmaAt(lines, line), m[3], reason.FindString(m[4])))
		}
	}
	slices.Sort(r.Failed)
	r.Failed = slices.Compact(r.Failed)
	return r, errors.Join(problems...)
}

func lemmaAt(lines []string, line int) string {
	for _, text := range slices.Backward(lines[:min(line, len(lines))]) {
		if m := statement.FindStringSubmatch(text); m != nil {
			return m[1]
		}
	}
	return "no lemma"
}

package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// copyOfSuite returns options without provers, for a copy of the proofs and of what they read.
func copyOfSuite(t *testing.T) options {
	t.Helper()
	root := t.TempDir()
	must(t, os.CopyFS(filepath.Join(root, "proofs"), os.DirFS("..")))
	models, err := filepath.Glob("../../*.t*")
	must(t, err)
	for _, file := range models {
		data, err := os.ReadFile(file)
		must(t, err)
		must(t, write(filepath.Join(root, filepath.Base(file)), data))
	}
	return options{dir: filepath.Join(root, "proofs"), only: "*"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheCommittedResultsAreThoseOfTheseFiles(t *testing.T) {
	var out strings.Builder
	if err := checkAll(t.Context(), options{dir: "..", only: "*"}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
}

func TestAChangeFailsWithoutTheProvers(t *testing.T) {
	for _, c := range []struct{ name, file, old, changed, want string }{
		{"a model", "../Admission.tla", "t.exp <= h.floor", "FALSE", "Admission.tla has changed"},
		{"a proof", "channel.pv", "new hostKey[]", "new hostKey", "channel.pv has changed"},
		{"a twin's edit", "manifest.toml", `"if aud = host then", ""`, `"if aud = host then", " "`, "channel.pv has changed"},
		{"an edit that misses", "manifest.toml", `"if aud = host then"`, `"if nothing then"`, "stands 0 times"},
		{"what a twin breaks", "manifest.toml", `["ForwardSecret"]`, `["InputSecret"]`, "the manifest expects [InputSecret]"},
		{"a counterexample", "manifest.toml", `config = "without-jti"`, `config = "handshake"`, `TLC has no config "handshake" that violates`},
		{"a new assumption", "LifecycleProof.tla", "\nShaped(r)", "\nAXIOM FALSE\nShaped(r)", "does not list: AXIOM FALSE"},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := copyOfSuite(t)
			data, err := os.ReadFile(filepath.Join(o.dir, c.file))
			must(t, err)
			must(t, write(filepath.Join(o.dir, c.file), []byte(strings.Replace(string(data), c.old, c.changed, 1))))
			var out strings.Builder
			if err := checkAll(t.Context(), o, &out); err == nil || !strings.Contains(out.String(), c.want) {
				t.Fatalf("got %v, and want a failure with %q:\n%s", err, c.want, &out)
			}
		})
	}
}

func TestProofsAndResultsComeInPairs(t *testing.T) {
	for _, file := range []string{"New.tla", "results/Gone.tla.json"} {
		o := copyOfSuite(t)
		must(t, write(filepath.Join(o.dir, file), nil))
		if checkAll(t.Context(), o, io.Discard) == nil {
			t.Errorf("%s passed alone", file)
		}
	}
}

func TestOnlyAProofOrAnAttackIsAVerdict(t *testing.T) {
	asked := []string{"A", "B"}
	r, err := readVerdicts("RESULT a is true.\nRESULT b is false.\nRESULT (even c is false.)\n", asked)
	if err != nil || r.Proved != 1 || !slices.Equal(r.Failed, []string{"B"}) {
		t.Errorf("got %v, %v", r, err)
	}
	for _, out := range []string{"RESULT a is true.\nRESULT b cannot be proved.\n", "RESULT a is true.\n", "Error: Syntax error.\n"} {
		if _, err := readVerdicts(out, asked); err == nil {
			t.Errorf("%q passed", out)
		}
	}
}

func TestOnlyATwinMayFailAndOnlyByTheSolversWord(t *testing.T) {
	const module = "LEMMA One == TRUE\nLEMMA Two == FALSE\n  OBVIOUS\n"
	output := func(status, reason string) string {
		return "@!!type:obligationsnumber\n@!!count:1\n@!!type:obligation\n@!!id:1\n@!!loc:3:3:3:10\n@!!status:" + status +
			"\n@!!prover:smt\n@!!reason:" + reason + "\n"
	}
	twin := job{Edits: [][2]string{{"a", "b"}}}
	if r, err := readObligations(output("failed", "false"), twin, module); err != nil || !slices.Equal(r.Failed, []string{"Two"}) {
		t.Errorf("got %v, %v", r, err)
	}
	for _, c := range []struct {
		j   job
		out string
	}{
		{job{}, output("failed", "false")},
		{job{}, output("to be proved", "")},
		{job{}, strings.Replace(output("proved", ""), "count:1", "count:2", 1)},
		{job{}, "Error: could not parse"},
		{twin, output("failed", "timeout")},
	} {
		if _, err := readObligations(c.out, c.j, module); err == nil {
			t.Errorf("%q passed", c.out)
		}
	}
}

func TestAStepWithoutAProofFails(t *testing.T) {
	must(t, readSummary("obligations_count = 3\n"))
	for _, out := range []string{"obligations_count = 3\nmissing_proofs_count = 1\n", "obligations_count = 3\nomitted_proofs_count = 2\n", "Error"} {
		if readSummary(out) == nil {
			t.Errorf("%q passed", out)
		}
	}
}

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bothy.example/terminal/internal/tlc"
)

// A suite is the folder of proofs with its manifest. The models are in the folder above.
type suite struct {
	dir          string
	Assumptions  []string
	Parenthesize []string
	Witnesses    map[string][]string // by proof
	Twins        map[string]job
}

// A job is one run of a prover: on a proof as it stands, or on a twin of it.
type job struct {
	Proof          string
	Edits          [][2]string
	Breaks         []string
	Counterexample struct{ Config, Violates string }
}

// A result is the committed outcome of a job.
type result struct {
	Sources map[string]string `json:"sources"` // the SHA-256 of each file, after the edits
	Proved  int               `json:"proved"`  // obligations or queries
	Failed  []string          `json:"failed"`  // lemmas that fail, or queries that are false
}

func open(dir string) (*suite, error) {
	data, err := os.ReadFile(filepath.Join(dir, "manifest.toml"))
	if err != nil {
		return nil, err
	}
	s := &suite{dir: dir}
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(s); err != nil {
		return nil, fmt.Errorf("manifest.toml: %w", err)
	}
	return s, nil
}

// jobs returns the twins and every proof in the folder, so that none can go unchecked.
func (s *suite) jobs() (map[string]job, error) {
	entries, err := os.ReadDir(s.dir)
	all := map[string]job{}
	maps.Copy(all, s.Twins)
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext == ".tla" || ext == ".pv" {
			all[entry.Name()] = job{Proof: entry.Name()}
		}
	}
	return all, err
}

func (j job) isTwin() bool     { return len(j.Edits) > 0 }
func (j job) isProVerif() bool { return strings.HasSuffix(j.Proof, ".pv") }

var (
	imports    = regexp.MustCompile(`(?:EXTENDS|INSTANCE)\s+(\w+(?:\s*,\s*\w+)*)`)
	assumption = regexp.MustCompile(`(?m)^(?:ASSUME|ASSUMPTION|AXIOM)\b.*`)
	// These come with TLAPS.
	library = []string{"FiniteSets", "FiniteSetTheorems", "Integers", "Naturals", "Sequences", "TLC"}
)

// sources returns the text of every file that the prover is given, by name.
func (s *suite) sources(j job) (map[string]string, error) {
	texts := map[string]string{}
	for todo := []string{j.Proof}; len(todo) > 0; todo = todo[1:] {
		if _, seen := texts[todo[0]]; seen {
			continue
		}
		text, err := s.read(todo[0])
		if err != nil {
			return nil, err
		}
		texts[todo[0]] = text
		for _, m := range imports.FindAllStringSubmatch(text, -1) {
			for module := range strings.SplitSeq(m[1], ",") {
				if module = strings.TrimSpace(module); !slices.Contains(library, module) {
					todo = append(todo, module+".tla")
				}
			}
		}
	}
	for _, edit := range j.Edits {
		found := 0
		for name, text := range texts {
			found += strings.Count(text, edit[0])
			texts[name] = strings.ReplaceAll(text, edit[0], edit[1])
		}
		if found != 1 {
			return nil, fmt.Errorf("a twin edits %q, which stands %d times in the sources of %s", edit[0], found, j.Proof)
		}
	}
	return texts, nil
}

// read returns a proof, or else a model. A checkout with CRLF holds the same text.
func (s *suite) read(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	isProof := !errors.Is(err, fs.ErrNotExist)
	if !isProof {
		data, err = os.ReadFile(filepath.Join(s.dir, "..", name))
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	for _, line := range assumption.FindAllString(text, -1) {
		if isProof && !slices.Contains(s.Assumptions, line) {
			return "", fmt.Errorf("%s assumes what manifest.toml does not list: %s", name, line)
		}
	}
	for _, term := range s.Parenthesize {
		if !isProof {
			text = strings.ReplaceAll(text, term, "("+term+")")
		}
	}
	return text, err
}

func hashes(texts map[string]string) map[string]string {
	sums := map[string]string{}
	for name, text := range texts {
		sums[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	return sums
}

// judge compares a result with the manifest.
func (s *suite) judge(j job, r *result) error {
	want := j.Breaks
	if j.isProVerif() && !j.isTwin() {
		want = s.Witnesses[j.Proof]
	}
	if !slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(r.Failed))) {
		return fmt.Errorf("%v fail, and the manifest expects %v", r.Failed, want)
	}
	if j.isTwin() && len(want) == 0 {
		return errors.New("a twin must break something")
	}
	if j.isTwin() && !j.isProVerif() {
		return s.refuted(j)
	}
	return nil
}

// refuted requires that a twin's theorem is false, and not merely hard to prove.
func (s *suite) refuted(j job) error {
	models, err := tlc.Open(filepath.Join(s.dir, ".."))
	if err != nil {
		return err
	}
	c := j.Counterexample
	if config, ok := models.Configs[c.Config]; !ok || config.Verdict != c.Violates || c.Violates == tlc.Holds {
		return fmt.Errorf("TLC has no config %q that violates %q", c.Config, c.Violates)
	}
	return nil
}

func (s *suite) resultFile(name string) string { return filepath.Join(s.dir, "results", name+".json") }

// committed returns a job's result, provided that it is that of today's sources and what the manifest expects.
func (s *suite) committed(name string, j job) (*result, error) {
	texts, err := s.sources(j)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(s.resultFile(name))
	if err != nil {
		return nil, err
	}
	r := &result{}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s: %w", s.resultFile(name), err)
	}
	now := hashes(texts)
	for _, file := range slices.Sorted(maps.Keys(now)) {
		if r.Sources[file] != now[file] {
			return nil, fmt.Errorf("%s has changed since the prover last checked it", file)
		}
	}
	return r, s.judge(j, r)
}

func (s *suite) save(name string, r *result) error {
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return write(s.resultFile(name), append(data, '\n'))
}

// strays reports the results that belong to no job.
func (s *suite) strays(jobs map[string]job) error {
	files, err := fs.Glob(os.DirFS(s.dir), "results/*.json")
	for _, file := range files {
		if _, ok := jobs[strings.TrimSuffix(filepath.Base(file), ".json")]; !ok {
			err = errors.Join(err, fmt.Errorf("%s belongs to no proof or twin", file))
		}
	}
	return err
}

func write(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}

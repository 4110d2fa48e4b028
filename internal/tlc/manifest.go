package tlc

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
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
)

const manifestFile = "manifest.toml"

// Config is one line of the manifest.
type Config struct {
	Module  string
	Verdict string
	States  int
	Omits   string // the actions that are never taken
}

// Suite is a folder of models with its manifest, configs and results.
type Suite struct {
	Dir     string
	Configs map[string]Config
}

// Open reads the manifest in dir.
func Open(dir string) (*Suite, error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, err
	}
	s := &Suite{Dir: dir}
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&s.Configs); err != nil {
		return nil, fmt.Errorf("%s: %w", manifestFile, err)
	}
	return s, nil
}

// Names returns the names of the configs, sorted.
func (s *Suite) Names() []string { return slices.Sorted(maps.Keys(s.Configs)) }

func configFile(name string) string { return "configs/" + name + ".cfg" }

// AcceptStates writes a new count of states into the manifest. Verdicts change only by hand.
func (s *Suite) AcceptStates(name string, states int) error {
	file := filepath.Join(s.Dir, manifestFile)
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	config := s.Configs[name]
	config.States = states
	s.Configs[name] = config
	line := regexp.MustCompile(`(?m)^(` + regexp.QuoteMeta(name) + ` *=.*states = )\d+`)
	return os.WriteFile(file, line.ReplaceAll(data, fmt.Appendf(nil, "${1}%d", states)), 0o644)
}

// Judge compares a result with the manifest.
func (s *Suite) Judge(name string, r *Result) error {
	want := s.Configs[name]
	if r.Verdict != want.Verdict {
		return fmt.Errorf("%s: the verdict is %q, and the manifest expects %q", name, r.Verdict, want.Verdict)
	}
	if r.States != want.States {
		return fmt.Errorf("%s: %d distinct states, and the manifest expects %d; if the model was meant to change, run `make tla ACCEPT=1`",
			name, r.States, want.States)
	}
	return s.judgeVacuity(name, r)
}

// Fresh reports every committed result that is missing, came from other
// sources or differs from the manifest, and every file that the manifest lacks.
func (s *Suite) Fresh() error {
	problems := s.neverTaken()
	for _, name := range s.Names() {
		_, err := s.Result(name)
		// One changed module outdates many results.
		if err != nil && !slices.ContainsFunc(problems, func(earlier error) bool { return earlier.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	for _, pattern := range []string{"configs/*.cfg", "results/*.json"} {
		files, err := fs.Glob(os.DirFS(s.Dir), pattern)
		problems = append(problems, err)
		for _, file := range files {
			if _, ok := s.Configs[strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))]; !ok {
				problems = append(problems, fmt.Errorf("%s is not in %s", file, manifestFile))
			}
		}
	}
	return errors.Join(problems...)
}

var imports = regexp.MustCompile(`(?:EXTENDS|INSTANCE)\s+(\w+(?:\s*,\s*\w+)*)`)

// suppliedModules come with TLC, but for Traces, which a test writes.
var suppliedModules = []string{"FiniteSets", "Integers", "Naturals", "Sequences", "TLC", "Traces"}

// sources returns the SHA-256 of every file that a config's result depends on.
func (s *Suite) sources(name string) (map[string]string, error) {
	c, err := s.settings(name)
	if err != nil {
		return nil, err
	}
	module := s.Configs[name].Module
	if s.isWatched(name, c) {
		module = witnessDir + "/" + witnessModule(module)
	}
	return s.Hashes(configFile(name), module+".tla")
}

// Hashes returns the SHA-256 of some files, and of every module that they extend.
func (s *Suite) Hashes(files ...string) (map[string]string, error) {
	hashes := map[string]string{}
	for todo := slices.Clone(files); len(todo) > 0; todo = todo[1:] {
		if hashes[todo[0]] != "" {
			continue
		}
		text, err := s.read(todo[0])
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256([]byte(text))
		hashes[todo[0]] = hex.EncodeToString(sum[:])
		for _, m := range imports.FindAllStringSubmatch(text, -1) {
			for module := range strings.SplitSeq(m[1], ",") {
				switch module = strings.TrimSpace(module); {
				case strings.HasSuffix(module, witnessModule("")):
					todo = append(todo, witnessDir+"/"+module+".tla")
				case !slices.Contains(suppliedModules, module):
					todo = append(todo, module+".tla")
				}
			}
		}
	}
	return hashes, nil
}

// Changed names the first file whose hash is not the one that was checked, or gives "".
func Changed(checked, now map[string]string) string {
	for _, file := range slices.Sorted(maps.Keys(now)) {
		if checked[file] != now[file] {
			return file
		}
	}
	return ""
}

package doctor

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
)

const (
	maxShebang      = 256 // as in Linux
	maxInterpreters = 5
)

// checkScript applies the location rule to whatever may run in order to run a
// command (HST-32). It returns why it cannot tell what that is, or "".
func (d *Doctor) checkScript(program string, depth int) (faults []location.Fault, unknown string) {
	names, _ := interpreters(program) // a binary need not be readable
	for _, name := range names {
		switch {
		case name == "" || depth == 0:
			return faults, fmt.Sprintf("the #! line of %s cannot be followed; name the interpreter by its path", program)
		case strings.HasSuffix(name, "\r"):
			return faults, fmt.Sprintf("%s has CRLF line ends, with which Linux cannot run a script", program)
		}
		found := false
		for _, path := range candidates(name) {
			interpreter := d.check(location.Program, path)
			if faults = append(faults, interpreter.Faults...); runnable(interpreter) {
				deeper, unknown := d.checkScript(interpreter.Path, depth-1)
				if faults, found = append(faults, deeper...), true; unknown != "" {
					return faults, unknown
				}
			}
		}
		if !found {
			return faults, fmt.Sprintf("the service finds no program %s, the interpreter of %s", name, program)
		}
	}
	return faults, ""
}

// candidates returns where the kernel or env may find name. Env passes over a
// file that its user cannot run, so each folder of the PATH counts.
func candidates(name string) (paths []string) {
	if filepath.IsAbs(name) {
		return []string{name}
	}
	if name == filepath.Base(name) { // any other lies in the person's own folder
		for dir := range strings.SplitSeq(layout.DefaultPath, ":") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func interpreters(program string) ([]string, error) {
	f, err := os.Open(program)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, maxShebang))
	return parseShebang(head), err
}

// parseShebang returns a script's interpreter and, if that is env, the program
// that env looks for. A line that it cannot follow gives a name that no list holds.
func parseShebang(head []byte) []string {
	line, isScript := bytes.CutPrefix(head, []byte("#!"))
	if !isScript {
		return nil
	}
	line, _, _ = bytes.Cut(line, []byte("\n"))
	words := strings.FieldsFunc(string(line), func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case len(words) == 0 || !filepath.IsAbs(words[0]):
	case filepath.Base(words[0]) != "env":
		return words[:1]
	case len(words) == 2:
		return words
	case len(words) > 2 && words[1] == "-S":
		return []string{words[0], words[2]}
	}
	return []string{""}
}

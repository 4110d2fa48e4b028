package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"bothy.example/terminal/spec/internal/tree"
)

// kind is what a citing file is. The first pattern that matches its path decides.
type kind struct {
	name  string
	proof bool // a citation from it counts as a test
	paths *regexp.Regexp
}

var kinds = []*kind{
	{"invariant", true, regexp.MustCompile(`^tla/.*\.tla$`)},
	{"vector", true, regexp.MustCompile(`^vectors/(v\d+|extensions)/.*\.json$`)},
	{"scenario", true, regexp.MustCompile(`^features/.*\.feature$`)},
	{"go", true, regexp.MustCompile(`_test\.go$|\.txtar$`)},
	{"case", true, regexp.MustCompile(`^conformance/(internal/)?\w*cases/.*\.go$`)},
	{"ts", true, regexp.MustCompile(`\.test\.m?[tj]s$`)},
	{"dart", true, regexp.MustCompile(`_test\.dart$`)},
	{"code", false, regexp.MustCompile(`\.(go|m?[tj]s|tsx|dart|sql)$`)},
	prose,
}

// prose is only checked for citations of no rule.
var prose = &kind{"prose", false, regexp.MustCompile(`\.(md|json|ya?ml|toml|cfg|conf|sh|mk|html|service|socket)$`)}

func kindOf(path string) *kind {
	for _, k := range kinds {
		if k.paths.MatchString(path) {
			return k
		}
	}
	return nil
}

type citation struct {
	id   string
	kind *kind
	file string
	line int
}

func (c citation) place() string { return fmt.Sprintf("%s:%d", c.file, c.line) }

// listedPrefix finds the prefixes in the table of chapters, so that a citation
// of a chapter that has gone is still seen.
var listedPrefix = regexp.MustCompile("\\| `([A-Z]{3})` \\|")

var anyID = regexp.MustCompile(`\b([A-Z]{3})-\d+\b`)

// scan finds every ID with one of these prefixes in the files of root.
func scan(root fs.FS, prefixes map[string]bool) ([]citation, error) {
	files, err := tree.Files(root)
	if err != nil {
		return nil, err
	}
	var all []citation
	for _, file := range files {
		k := kindOf(file)
		if k == nil || strings.HasSuffix(file, "package-lock.json") {
			continue
		}
		text, err := fs.ReadFile(root, file)
		if err != nil {
			return nil, err
		}
		number := 0
		for line := range bytes.Lines(text) {
			number++
			for _, m := range anyID.FindAllSubmatch(line, -1) {
				if prefixes[string(m[1])] {
					all = append(all, citation{string(m[0]), k, file, number})
				}
			}
		}
	}
	return all, nil
}

package tlc

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// settings are what a file in configs/ says.
type settings struct {
	text       string
	view       string
	constants  string
	invariants []string
	properties []string // of steps, and temporal ones
}

var (
	comment = regexp.MustCompile(`(?s)\(\*.*?\*\)|\\\*[^\n]*`)
	keyword = regexp.MustCompile(`^(SPECIFICATION|VIEW|CONSTANTS?|INVARIANTS?|PROPERTY|PROPERTIES|ACTION_CONSTRAINT)$`)
)

func (s *Suite) read(file string) (string, error) {
	data, err := os.ReadFile(filepath.Join(s.Dir, file))
	// A checkout with CRLF holds the same model.
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}

func (s *Suite) settings(name string) (settings, error) {
	text, err := s.read(configFile(name))
	c := settings{text: text}
	section := ""
	for word := range strings.FieldsSeq(comment.ReplaceAllString(text, "")) {
		switch {
		case keyword.MatchString(word):
			section = word
		case section == "VIEW":
			c.view = word
		case strings.HasPrefix(section, "CONSTANT"):
			c.constants += " " + word
		case strings.HasPrefix(section, "INVARIANT"):
			c.invariants = append(c.invariants, word)
		case strings.HasPrefix(section, "PROPERT"):
			c.properties = append(c.properties, word)
		}
	}
	return c, err
}

// claims returns all that the config has TLC check.
func (c settings) claims() []string {
	return append(c.invariants[:len(c.invariants):len(c.invariants)], c.properties...)
}

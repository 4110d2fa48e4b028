package suite

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxKnownFile = 1 << 20

// ReadKnown reads a list of cases that are known to fail: one name a line, with # for comments.
func ReadKnown(path string, all []Case) (map[string]bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxKnownFile+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxKnownFile:
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, fmt.Errorf("%s is not UTF-8 text; if it was saved as UTF-16, save it as UTF-8", path)
	}
	known := map[string]bool{}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		name, _, _ := strings.Cut(line, "#")
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if !slices.ContainsFunc(all, func(c Case) bool { return c.Name == name }) {
			return nil, fmt.Errorf("%s:%d: no case is named %.100q; --list shows them", path, i+1, name)
		}
		known[name] = true
	}
	return known, nil
}

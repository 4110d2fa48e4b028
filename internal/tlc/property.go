package tlc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A Property is an invariant or a temporal property, as its module states it.
type Property struct {
	Name  string
	Place string // file:line
	// Comment stands above the definition, and cites the rules.
	Comment string
}

// Violated returns the property that a verdict names. For [Liveness] it returns
// those of the config that lead somewhere (~>), of which at least one has failed.
func (s *Suite) Violated(name, verdict string) ([]Property, error) {
	file := filepath.Join(s.Dir, s.Configs[name].Module+".tla")
	module, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	names, must := []string{verdict}, ""
	if verdict == Liveness {
		config, err := s.settings(name)
		if err != nil {
			return nil, err
		}
		names, must = config.properties, ".*~>"
	}
	var all []Property
	for _, property := range names {
		definition := regexp.MustCompile(`(?m)^((?:\\\*.*\n)*)` + property + ` ==` + must)
		if at := definition.FindSubmatchIndex(module); at != nil {
			line := 1 + strings.Count(string(module[:at[3]]), "\n")
			comment := strings.Fields(strings.ReplaceAll(string(module[at[2]:at[3]]), `\*`, ""))
			all = append(all, Property{property, fmt.Sprintf("%s:%d", file, line), strings.Join(comment, " ")})
		}
	}
	return all, nil
}

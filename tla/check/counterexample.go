package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"bothy.example/terminal/internal/tlc"
)

func printSteps(steps []json.RawMessage) error {
	for i, raw := range steps {
		var step map[string]any
		if err := json.Unmarshal(raw, &step); err != nil {
			return err
		}
		action := step["do"]
		maps.DeleteFunc(step, func(name string, value any) bool { return name == "do" || value == "" })
		details := ""
		if len(step) > 0 {
			var err error
			if details, err = tlc.Format(step); err != nil {
				return err
			}
		}
		fmt.Printf("%6d. %-14s %s\n", i+1, action, details)
	}
	return nil
}

var ruleID = regexp.MustCompile(`[A-Z]{3}-\d+`)

// printViolated leads from a counterexample to the property, and from there to the rules, the code and the tests.
func printViolated(suite *tlc.Suite, name, verdict string) error {
	if verdict == tlc.Liveness {
		fmt.Println("        From here the behaviour stops or goes round, and what is promised never comes.")
	}
	properties, err := suite.Violated(name, verdict)
	for _, p := range properties {
		fmt.Printf("      %s, %s\n", p.Name, p.Place)
		if rules := ruleID.FindAllString(p.Comment, -1); rules != nil {
			fmt.Printf("        %s\n        make trace WHERE=1 ONLY=%s\n", p.Comment, strings.Join(rules, ","))
		}
	}
	return err
}

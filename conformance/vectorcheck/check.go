// Package vectorcheck checks the Go reference against files of three formats: the
// project's vectors, recordings, and the test vectors of the Noise wiki.
package vectorcheck

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bothy.example/terminal/conformance/vectorrun"
	"bothy.example/terminal/vectors"
)

// errFormat marks JSON that is in none of the three formats.
var errFormat = errors.New(`it has neither "vectors" nor "scenarios", so it is no vector file or recording`)

// A tally says how one file's entries fared.
type tally struct {
	passed     int
	mismatches []difference
	// others counts the entries for other protocols, which were passed over.
	others int
}

// A difference is the first step at which an entry and the reference differ.
type difference struct {
	entry, step string
	details     []string
}

func (r *tally) add(entry string, m *difference) {
	if m == nil {
		r.passed++
		return
	}
	m.entry = entry
	r.mismatches = append(r.mismatches, *m)
}

// check checks every entry of a file. An error means that the file is unusable.
func check(text []byte) (tally, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return tally{}, errors.New("the file is empty")
	}
	var top any
	if err := json.Unmarshal(text, &top); err != nil {
		return tally{}, explain(text, err)
	}
	members, _ := top.(map[string]any)
	has := func(name string) bool { _, ok := members[name]; return ok }
	switch {
	case has("scenarios") || has("format") && has("protocol"):
		return checkRecording(text)
	case members["format"] == vectors.Format:
		return checkVectors(text)
	case has("vectors"):
		return checkWiki(text)
	}
	return tally{}, errFormat
}

func checkVectors(text []byte) (report tally, err error) {
	all, err := vectors.Parse(text)
	if err != nil {
		return tally{}, err
	}
	for _, v := range all {
		result, err := vectorrun.Run(v.Kind, v.Input)
		if err != nil {
			return tally{}, fmt.Errorf("vector %q: %w", v.ID, err)
		}
		var mismatch *difference
		if err := v.Judge(result); err != nil {
			mismatch = &difference{step: err.Error(), details: []string{
				fmt.Sprintf("fault: %q", v.Fault), fmt.Sprintf("requirements: %q", strings.Join(v.Requirements, ", ")),
			}}
		}
		report.add(fmt.Sprintf("vector %q", v.ID), mismatch)
	}
	return report, nil
}

// explain words a decoding error in terms of the file, not of Go's types.
func explain(text []byte, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
		return fmt.Errorf("not valid JSON at line %d: %w", line, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return errors.New("it is not a JSON object")
		}
		return fmt.Errorf("the value at %q has the wrong type", semantic.JSONPointer)
	}
	return err
}

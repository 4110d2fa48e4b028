// Package vectors embeds the published test vectors and reads their format,
// which README.md in this folder defines.
package vectors

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// Files holds the folders v1, extensions, recordings and schema.
//
//go:embed v1 extensions recordings schema
var Files embed.FS

// The values of a vector file's "format" and "version".
const (
	Format  = "bothy-vectors"
	Version = 1
)

// The levels of a vector.
const (
	Base      = "base"
	Hardened  = "hardened"
	Extension = "extension"
)

// Refused stands in a result for the bytes of a channel call that failed.
const Refused = "refused"

// Vector is one input and its one right result.
type Vector struct {
	ID           string   `json:"id"`
	Kind         string   `json:"kind"`
	Roles        []string `json:"roles"`
	Requirements []string `json:"requirements"`
	Level        string   `json:"level"`
	Extension    string   `json:"extension,omitempty"` // its name, at that level
	Fault        string   `json:"fault"`
	About        string   `json:"about,omitempty"`
	// Input is complete once parsed: shared members are in, and long strings written out.
	Input json.RawMessage `json:"input"`
	// Expected may hold hashes in place of strings; compare with Judge.
	Expected json.RawMessage `json:"expected"`
	Trace    []Value         `json:"trace,omitempty"`
}

// Value is a named intermediate value, in hex.
type Value struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// For reports whether an implementation of role must pass v.
func (v Vector) For(role string) bool { return slices.Contains(v.Roles, role) }

// All returns every embedded vector of the base and hardened levels, in the order of the files' names.
func All() ([]Vector, error) { return embedded("v1") }

// Extensions returns the embedded vectors of the extensions.
func Extensions() ([]Vector, error) { return embedded("extensions") }

func embedded(folder string) ([]Vector, error) {
	names, err := fs.Glob(Files, folder+"/*.json")
	if err != nil {
		return nil, err
	}
	var all []Vector
	for _, name := range names {
		data, err := Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		some, err := Parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, some...)
	}
	return all, nil
}

// Parse reads one vector file.
func Parse(data []byte) ([]Vector, error) {
	var head struct {
		Format  any `json:"format"`
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	if head.Format != Format {
		return nil, fmt.Errorf("its format is not %q", Format)
	}
	if head.Version != Version {
		return nil, fmt.Errorf("it has version %d of the vector format, and this program reads version %d", head.Version, Version)
	}
	var file struct {
		Shared  map[string]any `json:"shared"`
		Vectors []Vector       `json:"vectors"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	for i := range file.Vectors {
		if err := file.Vectors[i].complete(file.Shared); err != nil {
			return nil, fmt.Errorf("vector %d (%q): %w", i+1, file.Vectors[i].ID, err)
		}
	}
	return file.Vectors, nil
}

func (v *Vector) complete(shared map[string]any) error {
	var expected map[string]any
	if json.Unmarshal(v.Expected, &expected) != nil || len(expected) == 0 {
		return fmt.Errorf("%q must be an object with at least one member", "expected")
	}
	input := map[string]any{}
	maps.Copy(input, shared)
	var own map[string]any
	if err := json.Unmarshal(v.Input, &own); err != nil {
		return fmt.Errorf("%q must be an object", "input")
	}
	maps.Copy(input, own)
	budget := maxJoined
	whole, err := expand(input, &budget)
	if err != nil {
		return err
	}
	v.Input, err = json.Marshal(whole)
	return err
}

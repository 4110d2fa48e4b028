package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const web = "reference/web"

var (
	licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)
	npmPackage  = regexp.MustCompile(`^.*node_modules/((?:@[^/]+/)?[^/]+)`)
)

// licences joins the terms of the Go modules, given as lines of path and
// folder, and of the packages that the console bundles.
func licences(modules string) ([]byte, error) {
	folders, err := bundled()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(modules) {
		if name, folder, found := strings.Cut(strings.TrimSpace(line), " "); found {
			folders[name] = folder
		}
	}
	var out bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		entries, err := os.ReadDir(folders[name])
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licenceFile.MatchString(e.Name()) })
		if len(entries) == 0 {
			return nil, errors.Join(fmt.Errorf("found no licence of %s", name), err)
		}
		for _, entry := range entries {
			text, err := os.ReadFile(filepath.Join(folders[name], entry.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&out, "==== %s, %s ====\n\n%s\n", name, entry.Name(), text)
		}
	}
	return out.Bytes(), nil
}

// bundled finds the packages among the files that esbuild has put into the console.
func bundled() (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(web, "dist/console-inputs.json"))
	if err != nil {
		return nil, fmt.Errorf("run make console first: %w", err)
	}
	var bundle struct{ Inputs map[string]json.RawMessage }
	if err := json.Unmarshal(text, &bundle); err != nil {
		return nil, err
	}
	folders := map[string]string{}
	for file := range bundle.Inputs {
		if found := npmPackage.FindStringSubmatch(file); found != nil {
			folders[found[1]] = filepath.Join(web, found[0])
		}
	}
	return folders, nil
}

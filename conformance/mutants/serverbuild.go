package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bothy.example/terminal/internal/interrupt"
)

const (
	// serverFolder holds the one build of the server with every fault, and its adapter.
	serverFolder  = "bin/mutants/"
	faultVariable = "BOTHY_MUTANT"
)

// faultSource is a file that each package with a fault gets.
const faultSource = `package %s

import "os"

var pickedFault = os.Getenv("` + faultVariable + `")

func instead[T any](picked bool, wrong, right T) T {
	if picked {
		return wrong
	}
	return right
}
`

// serverSources returns the files, by their paths, that put every fault into the server.
func serverSources(root string) (map[string]string, error) {
	sources := map[string]string{}
	for _, m := range serverMutants {
		path := filepath.Join(root, "reference", m.file)
		if _, read := sources[path]; !read {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			sources[path] = string(text)
		}
		if n := strings.Count(sources[path], m.find); n != 1 {
			return nil, fmt.Errorf("reference/%s, with the faults before, holds %q %d times, not once; mend the mutant in conformance/mutants", m.file, m.find, n)
		}
		replace := strings.NewReplacer("SAME", m.find, "FAULT", "(pickedFault == "+strconv.Quote(m.fault)+")").Replace(m.replace)
		sources[path] = strings.Replace(sources[path], m.find, replace, 1)
		sources[filepath.Join(filepath.Dir(path), "fault.go")] = fmt.Sprintf(faultSource, filepath.Base(filepath.Dir(path)))
	}
	return sources, nil
}

// buildServer links the server once for all its mutants, since that takes far longer than a case.
func buildServer(ctx context.Context, dir string) error {
	sources, err := serverSources(".")
	if err != nil {
		return err
	}
	replaced := map[string]string{}
	for path, text := range sources {
		replaced[path] = filepath.Join(dir, fmt.Sprint(len(replaced), ".go"))
		if err := os.WriteFile(replaced[path], []byte(text), 0o600); err != nil {
			return err
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, _ := json.Marshal(map[string]any{"Replace": replaced}) // strings always encode
	if err := os.WriteFile(overlay, text, 0o600); err != nil {
		return err
	}
	if out, err := interrupt.Command(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w", "-o", serverFolder,
		"./reference/cmd/bothy-server", "./reference/cmd/bothy-server-adapter").CombinedOutput(); err != nil {
		return fmt.Errorf("the server does not build: %w\n%s", err, out)
	}
	return nil
}

// serverCommand returns the adapter's command for the fault m. The run without a fault comes first, and builds.
func serverCommand(ctx context.Context, dir string, m *mutant) (_ []string, err error) {
	picked := ""
	if m == nil {
		err = buildServer(ctx, dir)
	} else {
		picked = m.fault
	}
	return []string{"env", faultVariable + "=" + picked, serverFolder + "bothy-server-adapter", serverFolder + "bothy-server"}, err
}

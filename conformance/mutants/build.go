package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"bothy.example/terminal/internal/interrupt"
)

// programs are, for each role, the commands that make up the adapter's command line.
var programs = map[string][]string{
	"device": {"bothy-adapter"},
	"host":   {"bothy-adapter"},
	"server": {"bothy-server-adapter", "bothy-server"},
}

// building bounds the builds, which use a core each. More trials run at once, since most of them wait.
var building = make(chan struct{}, runtime.NumCPU())

// build makes the role's programs from these sources in dir, and returns the adapter's command line.
func build(ctx context.Context, dir, role string, s sources) ([]string, error) {
	replaced := map[string]string{}
	for path, text := range s {
		replaced[path] = filepath.Join(dir, fmt.Sprint(len(replaced), ".go"))
		if err := os.WriteFile(replaced[path], []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, _ := json.Marshal(map[string]any{"Replace": replaced}) // strings always encode
	if err := os.WriteFile(overlay, text, 0o600); err != nil {
		return nil, err
	}
	args, command := []string{"build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w", "-o", dir}, []string{}
	for _, name := range programs[role] {
		args, command = append(args, "./reference/cmd/"+name), append(command, filepath.Join(dir, name))
	}
	building <- struct{}{}
	defer func() { <-building }()
	if out, err := interrupt.Command(ctx, "go", args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("it does not build: %w\n%s", err, out)
	}
	return command, nil
}
